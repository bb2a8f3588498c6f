"""Proving that a task is solvable and fair, and that its grader is hard to fool."""
