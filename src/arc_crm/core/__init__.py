"""What every package may use, and that knows nothing of tasks: errors, text, files, dice, statistics and workers."""
