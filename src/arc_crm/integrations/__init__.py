"""Adapters for Harbor, Inspect and Gymnasium. Each needs its own framework to be installed."""
