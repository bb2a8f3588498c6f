"""What happened at a company, as typed facts. These are the facts that every job builds on."""
