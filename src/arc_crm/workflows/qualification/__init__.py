"""Qualifying one task of a workflow: controls, variations, shortcuts and groundedness."""
