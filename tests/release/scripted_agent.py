"""The base of the tests' Harbor agents. Harbor's own Python imports it."""

from harbor.agents.nop import NopAgent


class ScriptedAgent(NopAgent):
    """It claims to speak MCP, since Harbor won't otherwise give it a task that has MCP servers."""

    if hasattr(NopAgent, "capabilities"):
        capabilities = NopAgent.capabilities.model_copy(update={"mcp_servers": True})
