"""The agent's command-line client."""
