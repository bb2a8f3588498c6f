"""The options of `run` that say who plays."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.canonical import Record, digest, sha256
from arc_crm.cli.options import Group, Selection, one_of
from arc_crm.errors import InputError

if TYPE_CHECKING:
    from arc_crm.agents.endpoint import Endpoint
    from arc_crm.agents.kinds import Agent
    from arc_crm.agents.model import Limits
    from arc_crm.runs.records import Settings


@dataclass(frozen=True)
class Entry:
    agent: "Agent"
    name: str
    surface: str
    limits: "Limits"
    model: "Endpoint | None" = None
    is_baseline: bool = False

    def settings(self, chosen: Selection, attempts: int) -> "Settings":
        from arc_crm.agents.chat import system_prompt
        from arc_crm.agents.toolkits import toolkit_kind
        from arc_crm.grading.verdict import GRADER_VERSION
        from arc_crm.runs.records import Settings
        from arc_crm.workflows.catalog import TASKS_VERSION

        return Settings(
            *(self.name, self.surface, attempts, chosen.task_ids, TASKS_VERSION, GRADER_VERSION, self.limits),
            isolated=self.model is not None,
            model=self.model.model if self.model else None,
            model_args=self.model.arguments if self.model else {},
            prompt_sha256=sha256(system_prompt(toolkit_kind(self.surface))) if self.model else None,
            workflow_files_sha256=tuple(sha256(source) for _, source in chosen.catalog.files),
        )


def _json_object(text: str) -> Record:
    try:
        value = json.loads(text.removeprefix("\ufeff").strip() or "{}")
        digest(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--model-args is not JSON: {error}.") from error
    if not isinstance(value, dict):
        raise InputError('--model-args takes an object, such as {"temperature": 0}.')
    return value


def _endpoint(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A model behind an OpenAI-compatible API.")] = None,
    base_url: Annotated[str | None, typer.Option(help="That API. Default: OPENAI_BASE_URL, or OpenAI's.")] = None,
    model_args: Annotated[str, typer.Option(metavar="JSON", help="Added to each request.")] = "{}",
    api_key_env: Annotated[str, typer.Option(help="The variable that holds the key.")] = "OPENAI_API_KEY",
    request_timeout: Annotated[float, typer.Option(min=0.01, help="Seconds to wait for one reply.")] = 600,
    retries: Annotated[int, typer.Option(min=0, max=50, help="After a 429, a 5xx or no reply.")] = 4,
) -> "Endpoint | None":
    from arc_crm.agents.endpoint import Endpoint

    if model is None:
        if base_url or model_args != "{}":
            raise InputError("--base-url and --model-args need --model.")
        return None
    endpoint = Endpoint(model.strip(), base_url, _json_object(model_args), api_key_env, request_timeout, retries)
    endpoint.check()
    return endpoint


def _entry(
    *,
    agent: Annotated[str | None, typer.Option(help="oracle, idle, or your own module:callable.")] = None,
    agent_command: Annotated[
        str | None, typer.Option(metavar="CMD", help="A shell command to run for each episode.")
    ] = None,
    endpoint: Annotated["Endpoint | None", Group(_endpoint)],
    surface: Annotated[str, typer.Option(help="python, cli, rest, mcp or web.")] = "python",
    max_turns: Annotated[int, typer.Option(min=1, help="A model's replies in an episode.")] = 150,
    max_tokens: Annotated[int, typer.Option(min=1, help="Its tokens in an episode, in and out.")] = 5_000_000,
    max_seconds: Annotated[float, typer.Option(min=0.01, help="A model's or a command's time in an episode.")] = 1200,
) -> Entry:
    from arc_crm.agents.kinds import BASELINES, Function, Model, Program, find_function
    from arc_crm.agents.model import Limits

    if sum(each is not None for each in (agent, agent_command, endpoint)) != 1:
        raise InputError("Give exactly one of --agent, --agent-command and --model.")
    surface = one_of("--surface", surface, ("python", "cli", "rest", "mcp", "web"))
    limits = Limits(max_turns, max_tokens, max_seconds)
    if endpoint:
        return Entry(Model(endpoint, limits, surface), "model", surface, limits, endpoint)
    if agent is None:
        # Another process can't come in through Python, so it gets every other surface.
        return Entry(
            Program(str(agent_command), max_seconds), str(agent_command), surface.replace("python", "any"), limits
        )
    if (name := agent.strip().lower()) in BASELINES:
        return Entry(BASELINES[name], name, surface, limits, is_baseline=True)
    find_function(agent.strip())
    return Entry(Function(agent.strip()), agent.strip(), surface, limits)


Contestant = Annotated[Entry, Group(_entry)]
