"""LangChain's MCP adapter can't be installed beside arc-crm, so the docs run it from an environment of its own."""

from integrations.plans import ASSIGNMENT, calls, says
from tests.scripted import ScriptedEndpoint
from tests.support import ROOT, cli_json


def test_the_example_passes_a_task_and_outlives_a_failed_call():
    with ScriptedEndpoint() as endpoint:
        failing = ("crm_clients_get", {"client_id": "CL-1"})
        endpoint.script = [*map(says, [failing, *calls(ASSIGNMENT)]), says()]
        command = "uv run --quiet examples/langchain_agent.py scripted"
        local = {"OPENAI_BASE_URL": endpoint.url, "OPENAI_API_KEY": "none", "LANGSMITH_TRACING": "false"}
        (result,) = cli_json("run", ASSIGNMENT, "--agent-command", command, cwd=ROOT, **local)["results"]
    assert (result["reward"], result["end"], endpoint.script) == (1, "answered", [])
    assert "not_found" in str(endpoint.requests[1]["messages"][-1])
