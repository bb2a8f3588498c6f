"""The names of the network surfaces, apart from the server so that naming one loads nothing."""

SURFACES = ("cli", "rest", "mcp", "web")
