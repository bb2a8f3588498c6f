"""Freezing a suite into Harbor packages, checking a freeze, and admitting a run of it as evidence."""
