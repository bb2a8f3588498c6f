"""A Harbor agent that runs the model loop on the host, so that the container needs no way out.

harbor run -p DIR/harbor/tasks -a arc_crm.integrations.harbor:ModelAgent -m MODEL --ak api_base=URL
"""

import asyncio
import base64
import json
import shlex
from dataclasses import asdict
from typing import Any

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from arc_crm._version import __version__
from arc_crm.agents.connection import as_json, result_of
from arc_crm.agents.limits import Limits
from arc_crm.agents.meter import Meter
from arc_crm.agents.model import converse
from arc_crm.agents.providers.apis import RETRIES
from arc_crm.agents.providers.asking import open_client
from arc_crm.agents.providers.endpoint import Endpoint, default_api
from arc_crm.agents.providers.prices import GivenPrice, list_price
from arc_crm.agents.toolkits import Functions
from arc_crm.agents.transcript import Transcript, as_atif
from arc_crm.agents.usage import total
from arc_crm.canonical import Record, excerpt
from arc_crm.errors import EpisodeError, InputError, ToolError
from arc_crm.world.result import Result
from arc_crm.world.tools import SUBMIT_ANSWER, wire_name

__all__ = ["ModelAgent"]

_MOST_BYTES = 90_000
"""The largest call. Encoded, it fits in one argument of a command, and it is more than any tool accepts."""
_PATIENCE = 300
"""The seconds that a trial may lose to failed requests. They run on Harbor's clock, and its time-out is scored."""


# Harbor sorts a trial's failure by the name of its class, and scores one whose name it doesn't know as a 0.
class ApiError(EpisodeError):
    """A fault of the infrastructure. Harbor leaves the trial out of its mean, and may retry it."""


class AgentAuthenticationError(InputError):
    """A fault of the settings. Harbor leaves the trial out of its mean, and doesn't retry it."""


class _Container:
    """The CRM as the `tool` client in the agent's container shows it. Used from a thread beside Harbor's loop."""

    def __init__(self, environment: BaseEnvironment, loop: asyncio.AbstractEventLoop) -> None:
        self._environment = environment
        self._loop = loop
        self.task_name: str = environment.environment_name
        self.abandoned = False
        self.answered = False
        self.done = False

    def _json(self, command: str) -> Record:
        """Runs a command in the container, and gives the JSON that it prints."""
        if self.abandoned:
            raise EpisodeError("Harbor has ended the trial.")
        finished = asyncio.run_coroutine_threadsafe(
            self._environment.exec(command, timeout_sec=130), self._loop
        ).result()
        try:
            body: Record = json.loads(finished.stdout or "")
        except ValueError as error:
            raise EpisodeError(f"The tool client failed: {finished.stdout} {finished.stderr}") from error
        return body

    @property
    def brief(self) -> str:
        return str(self._json("tool brief --json")["brief"])

    @property
    def reads_left(self) -> int | None:
        return self._json("tool brief --json").get("reads_left")

    def tools(self) -> list[Record]:
        """The tools on offer. It also notes their names for `call`, so it must be called first."""
        tools: list[Record] = self._json("cat /opt/task/tools.json")["tools"]
        self._names = {spelling: each["name"] for each in tools for spelling in (each["name"], wire_name(each["name"]))}
        return tools

    def call(self, name: str, arguments: Any = None) -> Result:
        tool, sent = self._names.get(name.strip().lower()), as_json(arguments)
        if tool is None:
            raise ToolError("not_found", f"There is no tool {excerpt(name)} here.")
        if len(sent) > _MOST_BYTES:
            raise ToolError("limit", f"A call may be {_MOST_BYTES:,} bytes at most.")
        result = result_of(
            self._json(f"echo {base64.b64encode(sent).decode()} | base64 -d | tool {shlex.quote(tool)} -")
        )
        self.answered = self.answered or (result.ok and tool == SUBMIT_ANSWER)
        self.done = self.answered
        return result


class ModelAgent(BaseAgent):  # type: ignore[misc]
    """The model loop of `arc-crm run`. Its keyword arguments are Harbor's agent arguments, given with `--ak`."""

    if hasattr(BaseAgent, "capabilities"):
        # Newer Harbors refuse an agent that would miss a task's MCP servers. This one has their tools through `tool`.
        capabilities = BaseAgent.capabilities.model_copy(update={"mcp_servers": True, "atif": True})

    def __init__(
        self,
        *arguments: Any,
        api_base: str | None = None,
        model_args: Record | None = None,
        api_key_env: str | None = None,
        max_turns: int | None = None,
        max_tokens: int | None = None,
        api: str | None = None,
        price: str | None = None,
        retries: int = RETRIES,
        **others: Any,
    ) -> None:
        super().__init__(*arguments, **others)
        if not self.model_name:
            raise InputError("Name the model with -m, as its endpoint knows it.")
        api = default_api(api_base) if api is None else api.strip().lower()
        self._endpoint = Endpoint(self.model_name, api, api_base, model_args or {}, api_key_env, retries=int(retries))
        self._endpoint.check()
        open_client(self._endpoint).close()
        self._price = GivenPrice.read(price) if price else list_price(self.model_name, self._endpoint.url)
        self._limits = Limits.given(
            turns=None if max_turns is None else int(max_turns),
            tokens=None if max_tokens is None else int(max_tokens),
        )

    @staticmethod
    def name() -> str:
        return "arc-crm"

    def version(self) -> str:
        return __version__

    async def setup(self, environment: BaseEnvironment) -> None:
        """Nothing is installed in the container."""

    def _converse(self, crm: _Container, transcript: Transcript) -> None:
        # Nothing has been read yet, so what is left is the whole budget.
        limits = self._limits.fitted(crm.task_name, crm.reads_left)
        converse(self._endpoint, Functions(crm), limits, Meter(transcript), self._price, _PATIENCE)

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        crm, transcript = _Container(environment, asyncio.get_running_loop()), Transcript()
        try:
            await asyncio.to_thread(self._converse, crm, transcript)
        except InputError as error:
            raise AgentAuthenticationError(str(error)) from error
        except Exception as error:
            raise ApiError(str(error)) from error
        finally:
            crm.abandoned = True
            used = total(transcript.usage)
            context.n_input_tokens, context.n_cache_tokens = used.input_tokens, used.cached_tokens
            context.n_output_tokens, context.cost_usd = used.output_tokens, used.cost
            context.metadata = {
                "end": transcript.end,
                "served_models": transcript.served_models,
                "reasoning_tokens": used.reasoning_tokens,
                "incidents": [asdict(each) for each in transcript.incidents],
            }
            if transcript.messages:
                (self.logs_dir / "trajectory.json").write_bytes(
                    as_atif(transcript, self.logs_dir.parent.name, self.name())
                )
