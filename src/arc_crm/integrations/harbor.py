"""A Harbor agent that runs the model loop on the host, so that the container needs no way out.

harbor run -p DIR/harbor/tasks -a arc_crm.integrations.harbor:ModelAgent -m MODEL --ak api_base=URL
"""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import asdict
from typing import Any

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from arc_crm._version import __version__
from arc_crm.agents.limits import Limits
from arc_crm.agents.meter import Meter
from arc_crm.agents.model import converse
from arc_crm.agents.providers.asking import open_client
from arc_crm.agents.providers.prices import GivenPrice, list_price
from arc_crm.agents.toolkits import Functions
from arc_crm.agents.transcript import Transcript, as_atif, redacted
from arc_crm.agents.usage import total
from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.core.redaction import redact, remember, remember_environment
from arc_crm.integrations._harbor_container import Container
from arc_crm.integrations._harbor_options import Options, endpoint_for
from arc_crm.integrations._rulings import THE_MODELS

__all__ = ["ModelAgent"]

_HARBORS_OWN = {*inspect.signature(BaseAgent).parameters, "override_setup_timeout_sec", "disable_web_search"}
"""What Harbor hands to every agent, mixed in with the user's `--ak`."""


# Harbor sorts a trial's failure by the name of its class, and scores one whose name it doesn't know as a 0.
class ApiError(EpisodeError):
    """A fault of the infrastructure. Harbor leaves the trial out of its mean, and may retry it."""


class AgentAuthenticationError(InputError):
    """A fault of the settings. Harbor leaves the trial out of its mean, and doesn't retry it."""


class ModelAgent(BaseAgent):  # type: ignore[misc]
    """The model loop of `arc-crm run`. Its keyword arguments are the `Options`, given with `--ak`."""

    if hasattr(BaseAgent, "capabilities"):
        # Newer Harbors refuse an agent that would miss a task's MCP servers. This one has their tools through `tool`.
        capabilities = BaseAgent.capabilities.model_copy(update={"mcp_servers": True, "atif": True})

    def __init__(self, *arguments: Any, **given: Any) -> None:
        super().__init__(*arguments, **{name: value for name, value in given.items() if name in _HARBORS_OWN})
        remember_environment()
        try:
            self._configure(given)
        except InputError as error:
            raise InputError(redact(str(error))) from None

    def _configure(self, given: dict[str, Any]) -> None:
        """Reads the settings. Raises InputError for any that can't be honoured."""
        options = _options(given)
        if not self.model_name:
            raise InputError("Name the model with -m.")
        if others := [server.name for server in self.mcp_servers if not (server.url or "").startswith("http://world:")]:
            raise InputError(f"This agent offers only the CRM's tools, and not those of the MCP server {others[0]}.")
        is_verbatim = bool(given.get("skip_model_parsing"))
        self._endpoint = endpoint_for(self.model_name, options, given.get("extra_env") or {}, is_verbatim)
        remember([self._endpoint.key])
        self._endpoint.check()
        open_client(self._endpoint).close()
        model, url = self._endpoint.model, self._endpoint.url
        self._price = GivenPrice.read(options.price) if options.price else list_price(model, url)
        self._limits = Limits.given(options.max_turns, options.max_tokens, options.max_seconds)

    @classmethod
    def preflight(cls, kwargs: dict[str, Any] | None = None, env: Any = None) -> None:
        """Lets a Harbor that asks refuse a wrong `--ak` in one line, before it makes a job."""
        try:
            _options(kwargs or {})
        except InputError as error:
            raise ValueError(redact(str(error))) from None
        super().preflight(kwargs, env)

    @staticmethod
    def name() -> str:
        return "arc-crm"

    def version(self) -> str:
        return __version__

    async def setup(self, environment: BaseEnvironment) -> None:
        """Nothing is installed in the container."""

    def _converse(self, crm: Container, transcript: Transcript) -> None:
        limits = self._limits.fitted(crm.task_name, *crm.budget_and_shifts())
        meter = Meter(transcript, lambda *_: not crm.abandoned)
        converse(self._endpoint, Functions(crm), limits, meter, self._price)

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        crm, transcript = Container(environment, instruction), Transcript()
        try:
            await _in_own_thread(lambda: self._converse(crm, transcript))
        except asyncio.CancelledError:
            if not _is_job_stopping():
                _end_at_time_out(transcript)
            raise
        except Exception as error:
            # Harbor saves the traceback, in which a cause would show its words as they were.
            kind = AgentAuthenticationError if isinstance(error, InputError) else ApiError
            raise kind(redact(str(error) or repr(error))).with_traceback(error.__traceback__) from None
        finally:
            # Copied first, since a thread that is still playing marks its transcript when it is abandoned.
            kept, crm.abandoned = redacted(transcript), True
            self._report(kept, context)

    def _report(self, transcript: Transcript, context: AgentContext) -> None:
        """Tells Harbor what the trial used and how it ended, and saves its trajectory."""
        used = total([*transcript.usage, *transcript.discarded_usage])
        context.n_input_tokens, context.n_cache_tokens = used.input_tokens, used.cached_tokens
        context.n_output_tokens, context.cost_usd = used.output_tokens, used.cost
        context.metadata = {
            "end": transcript.end,
            "served_models": transcript.served_models,
            "reasoning_tokens": used.reasoning_tokens,
            "incidents": [asdict(incident) for incident in transcript.incidents],
        }
        if transcript.messages:
            (self.logs_dir / "trajectory.json").write_bytes(as_atif(transcript, self.logs_dir.parent.name, self.name()))


def _options(given: dict[str, Any]) -> Options:
    return Options.read({name: value for name, value in given.items() if name not in _HARBORS_OWN})


async def _in_own_thread(work: Callable[[], None]) -> None:
    """Waits for blocking work, and leaves it behind if cancelled.

    In a pool a trial would wait for a thread on Harbor's clock, and Harbor couldn't exit while a request hangs.
    """
    outcome: Future[None] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            work()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    await asyncio.wrap_future(outcome)


def _is_job_stopping() -> bool:
    """Whether more than this trial is being cancelled, as by Ctrl-C. A time-out cancels the trial alone."""
    return any(task.cancelling() for task in asyncio.all_tasks() - {asyncio.current_task()})


def _end_at_time_out(transcript: Transcript) -> None:
    """Ends a trial at Harbor's time-out, which Harbor scores. Raises ApiError if failed requests took some time."""
    if failed := [incident for incident in transcript.incidents if incident.ruling not in THE_MODELS]:
        words = redact(failed[-1].words)
        raise ApiError(f"The trial ran out of time after losing some to failed requests, the last: {words}")
    transcript.end = "time"
