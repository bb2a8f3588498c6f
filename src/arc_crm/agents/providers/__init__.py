"""Asking a model for its next turn, over any of four APIs, and what that costs."""
