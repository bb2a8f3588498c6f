"""Task generators: one file for each workflow, and the kit that they share."""
