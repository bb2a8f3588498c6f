"""From ids and suites to tasks."""
