"""The options of `run` that say who plays."""

import json
import math
import secrets
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.agents.limits import Limits
from arc_crm.agents.providers.endpoint import APIS, REQUEST_TIMEOUT, RETRIES, Endpoint, default_api
from arc_crm.agents.providers.prices import GivenPrice, Price, list_price
from arc_crm.cli.options import OptionGroup, Selection, one_of
from arc_crm.core.canonical import Record, digest, printable, sha256
from arc_crm.core.errors import InputError
from arc_crm.core.redaction import redact, redact_setting
from arc_crm.surfaces import SURFACES

if TYPE_CHECKING:
    from arc_crm.agents.kinds import Agent
    from arc_crm.runs.folder import RunFolder
    from arc_crm.runs.records import Settings


@dataclass(frozen=True)
class ModelOptions:
    """The model that plays, as the options have it."""

    endpoint: Endpoint
    names_api: bool
    """Whether --api was given. If not, a run that is resumed keeps its own."""


@dataclass(frozen=True)
class AgentOptions:
    """Who plays, as the options have it. Exactly one of `function`, `command` and `model` is set."""

    function: str | None
    """A baseline's name, or `module:callable`."""
    command: str | None
    model: ModelOptions | None
    surface: str
    limits: Limits
    given_price: GivenPrice | None
    prompt: str | None = None
    """A model's system prompt, if it isn't this release's."""
    memory: str | None = None
    """What a model keeps between shifts, if it was given."""

    @property
    def name(self) -> str:
        if self.model:
            return "model"
        return self.function or redact_setting(self.command or "")

    @property
    def price(self) -> Price | None:
        """The price that was given, or else the model's list price, if that is known."""
        if self.given_price or self.model is None:
            return self.given_price
        return list_price(self.model.endpoint.model, self.model.endpoint.url)

    def resuming(self, begun: "RunFolder") -> "AgentOptions":
        """This entry, for resuming a run.

        The run's own settings take the place of the defaults, which may have changed since it was begun.
        """
        from arc_crm.runs.resuming import stored_prompt

        stored, model = begun.settings, self.model
        if model and stored.api and not model.names_api:
            model = replace(model, endpoint=replace(model.endpoint, api=stored.api))
        prompt = stored_prompt(begun) if stored.prompt_sha256 else None
        limits, memory = self.limits.resuming(stored.limits), self.memory or stored.memory
        return replace(self, model=model, limits=limits, prompt=prompt, memory=memory)

    def agent(self) -> "Agent":
        """The agent that the options describe. Raises InputError if it couldn't play any episode."""
        from arc_crm.agents.kinds import BASELINES, Function, Model, Program, find_function
        from arc_crm.agents.providers.asking import open_client

        if self.model:
            self.model.endpoint.check()
            open_client(self.model.endpoint).close()
            return Model(
                self.model.endpoint, self.limits, self.surface, self.price, self.prompt, self.memory or "notebook"
            )
        if self.command is not None:
            return Program(self.command, self.limits)
        if self.name in BASELINES:
            return BASELINES[self.name]
        find_function(self.name)
        return Function(self.name)

    def settings(self, chosen: Selection, attempts: int, label: str | None) -> "Settings":
        """What a run records about itself: who plays which tasks, how often, and under which limits and versions."""
        from arc_crm.agents.chat import system_prompt
        from arc_crm.agents.toolkits import toolkit_kind
        from arc_crm.catalog.suites import is_a_week
        from arc_crm.runs.records import Settings
        from arc_crm.tasks.verdict import GRADER_VERSION

        endpoint = self.model.endpoint if self.model else None
        return Settings(
            agent=self.name,
            surface=self.surface,
            attempts=attempts,
            tasks=chosen.task_ids,
            tasks_version=chosen.catalog.version_of(chosen.task_ids),
            grader_version=GRADER_VERSION,
            limits=self.limits,
            isolated=endpoint is not None,
            model=endpoint.model if endpoint else None,
            model_args=redact_setting(endpoint.arguments) if endpoint else {},
            prompt_sha256=sha256(self.prompt or system_prompt(toolkit_kind(self.surface))) if endpoint else None,
            workflow_files_sha256=tuple(sha256(source) for _, source in chosen.catalog.files),
            api=endpoint.api if endpoint else None,
            agent_files_sha256=self._own_files(),
            label=printable(redact(label.strip())) or None if label else None,
            run_id=secrets.token_hex(16),
            memory=(self.memory or "notebook") if endpoint and any(map(is_a_week, chosen.task_ids)) else None,
        )

    def _own_files(self) -> tuple[tuple[str, str], ...]:
        from arc_crm.agents import own_code
        from arc_crm.agents.kinds import BASELINES

        if self.command is not None:
            return own_code.of_command(self.command)
        return own_code.of_function(self.function) if self.function and self.function not in BASELINES else ()


def finite(value: float | None) -> float | None:
    """An option's callback that refuses `inf` and `nan`, which a range lets through."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter(f"{value} is not a finite number.")
    return value


def _json_object(text: str) -> Record:
    """Reads the value of --model-args."""
    try:
        value = json.loads(text.removeprefix("\ufeff").strip() or "{}")
        # Hashed only as a check: Python reads some values that JSON lacks, such as NaN.
        digest(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--model-args is not JSON: {error}.") from error
    if not isinstance(value, dict):
        raise InputError('--model-args takes an object, such as {"temperature": 0}.')
    return value


def _model(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A model, as its provider names it.")] = None,
    api: Annotated[
        str | None, typer.Option(help=f"{', '.join(APIS)}. Default: responses, or what suits the base URL.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="The server. Default: OPENAI_BASE_URL, or the maker's.")] = None,
    model_args: Annotated[
        str, typer.Option(metavar="JSON", help="Added to each request. Each attempt derives its own seed.")
    ] = "{}",
    api_key_env: Annotated[
        str | None, typer.Option(help="The variable that holds the key. Default: the API's, such as OPENAI_API_KEY.")
    ] = None,
    request_timeout: Annotated[
        float, typer.Option(min=0.01, callback=finite, help="Seconds for the whole of one request.")
    ] = REQUEST_TIMEOUT,
    retries: Annotated[int, typer.Option(min=0, max=50, help="After a 429, a 5xx or no reply.")] = RETRIES,
) -> ModelOptions | None:
    """The group of options that describe a model. Gives None without --model."""
    if model is None:
        if api or base_url or model_args != "{}":
            raise InputError("--api, --base-url and --model-args need --model.")
        return None
    chosen = default_api(base_url) if api is None else one_of("--api", api, tuple(APIS))
    endpoint = Endpoint(
        model.strip(), chosen, base_url, _json_object(model_args), api_key_env, request_timeout, retries
    )
    return ModelOptions(endpoint, names_api=api is not None)


def _entry(
    *,
    agent: Annotated[
        str | None, typer.Option(help="oracle, idle, naive, careful, apprentice, or your module:callable.")
    ] = None,
    agent_command: Annotated[
        str | None, typer.Option(metavar="CMD", help="A shell command to run for each episode.")
    ] = None,
    model: Annotated[ModelOptions | None, OptionGroup(_model)],
    surface: Annotated[str, typer.Option(help=f"python, {', '.join(SURFACES)}.")] = "python",
    memory: Annotated[
        str | None,
        typer.Option(help="What a model keeps between a week's shifts: notebook (the default), context or none."),
    ] = None,
    max_turns: Annotated[
        int | None,
        typer.Option(min=1, help=f"A model's replies in an episode. Default: {Limits.turns}, or its tier's."),
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(min=1, help=f"Its tokens in an episode, in and out. Default: {Limits.tokens:,}, likewise."),
    ] = None,
    max_seconds: Annotated[
        float | None,
        typer.Option(
            min=0.01, callback=finite, help=f"Its or a command's time in one. Default: {Limits.seconds}, likewise."
        ),
    ] = None,
    price: Annotated[
        str | None,
        typer.Option(
            metavar="IN,CACHED,OUT",
            help="Dollars for a million tokens, where a reply states no cost. Default: the model's list price.",
        ),
    ] = None,
) -> AgentOptions:
    """The group of options that say who plays, on which surface and within which limits."""
    from arc_crm.agents.chat import MEMORIES
    from arc_crm.agents.kinds import BASELINES

    players = [player for player in (agent, agent_command, model) if player is not None]
    if len(players) != 1:
        raise InputError("Give exactly one of --agent, --agent-command and --model.")
    surface = one_of("--surface", surface, ("python", *SURFACES))
    if agent_command is not None and surface == "python":
        # Another process can't come in through Python, so it gets every other surface.
        surface = "any"
    if memory is not None:
        memory = one_of("--memory", memory, MEMORIES)
        if model is None:
            raise InputError("--memory needs --model. Any other agent keeps whatever it likes.")
        if memory == "none" and surface in ("cli", "web"):
            raise InputError(f"--memory none needs another surface: on {surface}, a model can open its notebook.")
    if agent is not None:
        agent = agent.strip()
        if agent.lower() in BASELINES:
            agent = agent.lower()
    # From here on, a key in either is hidden wherever it is repeated.
    redact_setting([agent_command, *((model.endpoint.url, model.endpoint.arguments) if model else ())])
    given_price = None if price is None else GivenPrice.read(price)
    limits = Limits.given(max_turns, max_tokens, max_seconds)
    return AgentOptions(agent, agent_command, model, surface, limits, given_price, memory=memory)


WhoPlays = Annotated[AgentOptions, OptionGroup(_entry)]
