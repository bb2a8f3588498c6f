"""Qualifying one assignment: that it can be solved by reading, and that its grader can be trusted."""
