"""A file for each job: its request, its rules, and its reader."""
