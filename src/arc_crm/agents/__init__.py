"""Agents, and the connections through which they reach an episode."""
