"""The right way through a staged world, and how it becomes the brief and the key."""
