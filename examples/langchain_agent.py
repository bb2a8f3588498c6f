# /// script
# requires-python = ">=3.11"
# dependencies = ["langchain>=1", "langchain-mcp-adapters>=0.3.2", "langchain-openai"]
# ///
"""arc-crm run arc-crm-001 --agent-command 'uv run examples/langchain_agent.py MODEL'

A LangChain agent over MCP. `langchain-mcp-adapters` needs an older `mcp` than arc-crm does, so this runs in an
environment of its own, which `uv run` makes from the header above.
"""

import asyncio
import os
import sys

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient


async def main(model: str) -> None:
    crm = MultiServerMCPClient({"crm": {"transport": "streamable_http", "url": f"{os.environ['ARC_URL']}/mcp"}})
    agent = create_agent(f"openai:{model}", await crm.get_tools())
    messages = [("system", "Do the task with the tools."), ("user", os.environ["ARC_BRIEF"])]
    await agent.ainvoke({"messages": messages})


asyncio.run(main(sys.argv[1]))
