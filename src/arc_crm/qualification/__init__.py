"""Qualifying a set of tasks, and judging the set as a whole."""
