"""A taskset for `verifiers`, whose id is `arc-crm-verifiers`.

A rollout's state is its task's id and its calls. The default harness plays them through `Chat`, and any other harness
through the tool server, which is a process apart. The scorer plays them again, which gives the same episode.
"""

import asyncio
import ssl
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, Self

import openai
import verifiers.v1 as vf
from mcp.types import CallToolResult, TextContent, Tool
from pydantic import Field, model_validator

from arc_crm.agents.chat import Chat
from arc_crm.agents.limits import Limits
from arc_crm.agents.providers.endpoint import RETRIES
from arc_crm.agents.providers.faults import RequestFailed, seconds_to_wait
from arc_crm.agents.toolkits import Functions
from arc_crm.catalog.suites import FILTERS
from arc_crm.core.canonical import Record
from arc_crm.core.errors import InputError
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._rulings import is_temporary, play_refusal, play_reply
from arc_crm.integrations._tasks import TrainingTasks
from arc_crm.tasks.verdict import reward_of
from arc_crm.world.result import Result

__all__ = ["ArcCrmEnv", "ArcCrmHarness", "ArcCrmTaskset"]

_MOST_EPISODES_KEPT = 1024
# Reading the certificates takes longer than all the rest of starting a rollout.
_authorities = cache(ssl.create_default_context)


# One rollout's state: all that another process needs to replay its episode.
class ArcCrmState(vf.State):
    rollout: str = ""
    task_id: str = ""
    workflows: str | None = None
    calls: list[tuple[str, Any]] = Field(default_factory=list)
    max_turns: int = 0
    is_over: bool = False


class ArcCrmTaskConfig(vf.TaskConfig):
    reward: Literal["strict", "dense", "shaped", "net"] = "strict"
    workflows: str | None = None
    """The absolute path of a Python file with workflows or jobs of your own."""


class ArcCrmConfig(vf.TasksetConfig):
    suite: str | None = None
    count: int | None = None
    workflow: str | list[str] = ""
    without_workflow: str | list[str] = ""
    tier: str | list[str] = ""
    twist: str | list[str] = ""
    tools: vf.SharedToolsetConfig = vf.SharedToolsetConfig()
    task: ArcCrmTaskConfig = ArcCrmTaskConfig()


@cache
def _tasks_of(workflows: str | None) -> TrainingTasks:
    return TrainingTasks(workflows=workflows)


def _replayed(state: ArcCrmState) -> Episode:
    """A fresh episode of the rollout's task, with its calls so far played again."""
    episode = Episode(_tasks_of(state.workflows).load(state.task_id))
    for name, arguments in state.calls:
        episode.call(name, arguments)
    return episode


class ArcCrmToolset(vf.Toolset[vf.SharedToolsetConfig, ArcCrmState]):
    """The tool server, which all rollouts share.

    It isn't told when a rollout ends, so it keeps the latest episodes and replays any other.
    """

    TOOL_PREFIX = None

    def register(self, mcp: Any) -> None:
        self._episodes: OrderedDict[str, tuple[Episode, int]] = OrderedDict()
        # The tools differ from task to task, so they can't be registered one by one.
        mcp.list_tools, mcp.call_tool = self._with_state(self._list_tools), self._with_state(self._call_tool)

    def _episode(self) -> Episode:
        """The current rollout's episode: the kept one if it is up to date, or else a replay."""
        state = self.state
        episode, played = self._episodes.pop(state.rollout, (None, 0))
        if episode is None or played != len(state.calls):
            if episode:
                episode.close()
            episode = _replayed(state)
        self._episodes[state.rollout] = episode, len(state.calls)
        if len(self._episodes) > _MOST_EPISODES_KEPT:
            _, (oldest, _) = self._episodes.popitem(last=False)
            oldest.close()
        return episode

    def _list_tools(self) -> list[Tool]:
        functions = (tool["function"] for tool in Functions(self._episode()).tools())
        return [
            Tool(name=function["name"], description=function["description"], input_schema=function["parameters"])
            for function in functions
        ]

    def _call_tool(self, name: str, arguments: Record, context: object = None) -> CallToolResult:
        state, episode = self.state, self._episode()
        text = Functions(episode).run(name, arguments)
        state.calls.append((name, arguments))
        state.is_over = episode.done
        self._episodes[state.rollout] = episode, len(state.calls)
        return CallToolResult(content=[TextContent(type="text", text=text)])


class ArcCrmTask(vf.Task[vf.TaskData, ArcCrmState, ArcCrmTaskConfig]):
    """One task, whose rollouts are rewarded by replaying their calls and grading the episode."""

    @property
    def key(self) -> str:
        return str(self.data.id)

    async def setup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        state = trace.state
        state.rollout, state.task_id, state.workflows = uuid.uuid4().hex, self.data.id, self.config.workflows
        task = _tasks_of(state.workflows).load(state.task_id, self.config.reward)
        limits = Limits.given(turns=trace.agent.config.max_turns)
        state.max_turns = limits.fitted(task.id, task.budget, task.shifts).turns

    @vf.stop
    async def max_turns(self, trace: vf.Trace) -> bool:
        """`verifiers` has no limit of its own by default. Under this name, it counts the rollout as truncated."""
        return bool(trace.num_turns >= trace.state.max_turns and not trace.state.is_over)

    @vf.stop
    async def episode_is_over(self, trace: vf.Trace) -> bool:
        return bool(trace.state.is_over)

    @vf.reward
    async def arc_crm(self, trace: vf.Trace) -> float:
        with _replayed(trace.state) as episode:
            verdict = episode.grade()
        trace.record_metrics({"strict_pass": verdict.reward, "score": verdict.score, "progress": verdict.progress})
        if verdict.cases:
            trace.record_metrics({name: getattr(verdict, name) for name in ("net", "cases_right", "signed_off")})
        return reward_of(verdict, self.config.reward)


class ArcCrmTaskset(vf.Taskset[ArcCrmTask, ArcCrmConfig]):
    """The tasks of the configured suite, and the tool server that they share."""

    @classmethod
    def toolsets(cls, config: ArcCrmConfig) -> list[vf.Toolset]:
        return [ArcCrmToolset(config.tools)]

    def load(self) -> Iterator[ArcCrmTask]:
        config = self.config
        tasks = TrainingTasks(config.suite, config.task.workflows, **{name: getattr(config, name) for name in FILTERS})
        tasks.known_reward(config.task.reward)
        for task_id in tasks.ids(config.count):
            with Episode(tasks.load(task_id)) as episode:
                system, user = (message["content"] for message in Chat(episode).messages)
            yield ArcCrmTask(vf.TaskData(id=task_id, name=task_id, system_prompt=system, prompt=user), config.task)


class _Recorded(Episode):
    """A rollout's episode, which keeps its calls in the rollout's state."""

    def __init__(self, state: ArcCrmState) -> None:
        super().__init__(_tasks_of(state.workflows).load(state.task_id))
        self._state = state

    def call(self, name: str, arguments: Any = None) -> Result:
        self._state.calls.append((name, arguments))
        return super().call(name, arguments)


class ArcCrmHarness(vf.Harness[vf.HarnessConfig]):
    """The default harness: `Chat`, in the evaluator's own process. The model gets our tools, and no shell."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_MCP = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        if not isinstance(trace.agent.config.runtime, vf.SubprocessConfig):
            raise InputError("This harness uses no sandbox. Set the runtime to subprocess, or choose another harness.")
        # The endpoint is verifiers' own, on this machine, and makes the real request under its own time-outs.
        http = openai.DefaultAsyncHttpxClient(trust_env=False, verify=_authorities())
        client = openai.AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None, max_retries=0, http_client=http)
        async with client:
            with _Recorded(trace.state) as episode:
                chat = Chat(episode, max_turns=trace.state.max_turns, memory="context")
                # A user may have replaced either prompt.
                for message, prompt in zip(chat.messages, self.resolve_text_prompt(data), strict=True):
                    message["content"] = prompt or message["content"]
                while not chat.done:
                    await _take_turn(client, ctx.model, chat)
        trace.stop("max_turns" if chat.end == "turns" else chat.end)
        return vf.ProgramResult(0, "", "")


async def _take_turn(client: Any, model: str, chat: Chat) -> None:
    """Asks the model for a turn, with the retries of `run`, and plays it."""
    for failures in range(RETRIES + 1):
        try:
            reply = await client.chat.completions.create(model=model, messages=chat.messages, tools=chat.tools)
        except openai.APIStatusError as error:
            failure = RequestFailed(error.response.text, error.status_code, error.response.headers)
        else:
            choice = reply.choices[0]
            return play_reply(chat, choice.message.model_dump(exclude_none=True), choice.finish_reason or "")
        if failures == RETRIES or not is_temporary(failure):
            break
        await asyncio.sleep(seconds_to_wait(failure, failures))
    return play_refusal(chat, failure)


class ArcCrmEnvConfig(vf.SingleAgentEnvConfig):
    @model_validator(mode="after")
    def _without_a_sandbox(self) -> Self:
        """The stock runtime is a sandbox in the cloud. Another harness keeps it, since it may run the model's code."""
        if self.agent.harness is None or self.agent.harness.id == self.taskset.id:
            self.agent.runtime = vf.SubprocessConfig()
        return self


class ArcCrmEnv(vf.SingleAgentEnv, vf.Env[ArcCrmEnvConfig]):
    """The stock environment of one agent, with no sandbox for the default harness."""


if __name__ == "__main__":
    ArcCrmToolset.run()
