"""The ways into a world over the network. Each turns a request into the same `World.call`."""

SURFACES = ("cli", "rest", "mcp", "web")
