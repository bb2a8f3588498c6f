"""What workflows are written with: a seeded desk of records, a thread, and a plan that becomes the key."""
