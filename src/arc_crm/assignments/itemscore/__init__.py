"""ItemScore, the metric of the assignments: its key, its grading, and what a report says of a verdict."""
