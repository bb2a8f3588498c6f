"""Episodes, in memory and in folders: where a world and its key meet."""
