"""An Inspect task: `inspect eval arc_crm/arc_crm --model MODEL -T suite=core`."""

import json
import os
from collections import defaultdict

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    get_model,
)
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, mean, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo
from inspect_ai.util import sample_limits

from arc_crm.agents.chat import Chat, known_memory
from arc_crm.agents.limits import Limits
from arc_crm.agents.providers.faults import RequestFailed
from arc_crm.catalog.catalog import Catalog, load_shared
from arc_crm.catalog.suites import Filters, kind_of, select
from arc_crm.core.canonical import Record
from arc_crm.core.statistics import Tries, mean_net, pass_rate
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._inspect_wire import as_failure, as_sent, offering
from arc_crm.integrations._rulings import play_refusal, play_reply
from arc_crm.tasks.verdict import WRONG_SIGN_OFF

__all__ = ["arc_crm"]


def _catalog(workflows: str | None) -> Catalog:
    # The secret is never an argument, since Inspect logs those.
    return Catalog.of([workflows] if workflows else [], os.environ.get("ARC_SECRET"))


@solver
def _play(max_turns: int | None, workflows: str | None, memory: str) -> Solver:
    """The solver, which lets Inspect's model play a sample's episode, and stores the verdict and the end.

    Calls go to the chat and not through Inspect's own tool runner, which reads arguments more strictly.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        made = load_shared(_catalog(workflows), str(state.sample_id))
        limits = Limits.given(turns=max_turns).fitted(made.id, made.budget, made.shifts)
        with Episode(made) as episode:
            chat = Chat(episode, max_turns=limits.turns, memory=memory)
            try:
                with offering(get_model(), chat.tools, episode):
                    while not chat.done:
                        if len(chat.messages) == 2:
                            # The episode begins, or a shift does afresh. Inspect's log keeps the earlier turns.
                            system, brief = (message["content"] for message in chat.messages)
                            state.messages = [ChatMessageSystem(content=system), ChatMessageUser(content=brief)]
                        await _take_turn(chat, state)
                        _end_at_limits(chat, limits)
            finally:
                # Also when one of Inspect's limits cuts the sample short.
                state.store.set("verdict", episode.grade().to_dict())
                state.store.set("end", chat.end)
        return state

    return solve


async def _take_turn(chat: Chat, state: TaskState) -> None:
    """Asks the model for a turn, plays it in the chat, and adds it and its results to Inspect's messages."""
    known, tools = len(chat.messages), [ToolInfo.model_validate(tool["function"]) for tool in chat.tools]
    try:
        state.output = await get_model().generate(state.messages, tools)
    except Exception as error:
        # Inspect knows only a few servers' words for a full context or a filter, and raises at the others'.
        if (failure := as_failure(error)) is None:
            raise
        play_refusal(chat, failure)
        message = ChatMessageAssistant(content="")
    else:
        message, finish = state.output.message.model_copy(deep=True), state.output.stop_reason
        if finish == "model_length" and not message.tool_calls:
            # Inspect gives a refusal that it does know as a reply.
            play_refusal(chat, RequestFailed(f"{finish}: {message.text}"))
        else:
            play_reply(chat, as_sent(message), finish)
    if added := chat.messages[known:]:
        state.messages += _as_history(message, *added)


def _as_history(message: ChatMessageAssistant, said: Record, *replies: Record) -> list[ChatMessage]:
    """A turn and its replies as the chat has them, which a server that checks the history will take.

    Inspect's own message is kept, for what only it can send back, such as signed reasoning.
    """
    if not (played := said.get("tool_calls")):
        message.tool_calls = None
        if message.text != said["content"]:
            message.text = said["content"]
        return [message, *(ChatMessageUser(content=reply["content"]) for reply in replies)]
    history: list[ChatMessage] = [message]
    for call, valid, reply in zip(message.tool_calls or (), played, replies, strict=True):
        call.id, call.function = valid["id"], valid["function"]["name"]
        call.arguments, call.parse_error = json.loads(valid["function"]["arguments"]), None
        history.append(ChatMessageTool(content=reply["content"], tool_call_id=call.id, function=call.function))
    return history


def _end_at_limits(chat: Chat, limits: Limits) -> None:
    """Ends the chat at `run`'s limit on tokens or time. One that the user gave Inspect takes its place."""
    own = sample_limits()
    if not chat.done and own.token.limit is None and own.token.usage >= limits.tokens:
        chat.end = "tokens"
    if not chat.done and own.working.limit is None and own.time.limit is None and own.working.usage >= limits.seconds:
        chat.end = "time"


@metric(scores="unreduced")
def interval() -> Metric:
    """The pass rate's 95% interval, as `arc-crm run` gives it. A sample's epochs are the attempts at its task."""

    def bounds(scores: list[SampleScore]) -> dict[str, float]:
        passes: dict[tuple[object, str], list[bool]] = defaultdict(list)
        for sample in scores:
            passes[sample.sample_id, (sample.sample_metadata or {})["cluster"]].append(sample.score.as_float() == 1)
        rate = pass_rate([Tries(cluster, len(tries), sum(tries)) for (_, cluster), tries in passes.items()])
        return {"low": rate.low, "high": rate.high}

    return bounds


@scorer(metrics={"strict_pass": [mean(), interval()], "score": [mean()]})
def hubscore() -> Scorer:
    """The scorer for tasks of either family. It reports the verdict that the solver stored."""

    async def score(state: TaskState, target: Target) -> Score:
        verdict = state.store.get("verdict")
        checks = [check for milestone in verdict["milestones"] for check in milestone["checks"]]
        parts = (*checks, *verdict.get("items", ()), *verdict.get("remarks", ()))
        failures = [judged["message"] for judged in parts if judged["message"]]
        value = {"strict_pass": verdict["reward"], "score": verdict["score"]}
        return Score(value=value, explanation="\n".join(failures), metadata=verdict | {"end": state.store.get("end")})

    return score


@metric(scores="unreduced")
def net_interval() -> Metric:
    """The net's 95% interval, as `arc-crm run` gives it."""

    def bounds(scores: list[SampleScore]) -> dict[str, float]:
        nets: dict[tuple[object, str], list[float]] = defaultdict(list)
        for sample in scores:
            nets[sample.sample_id, (sample.sample_metadata or {})["cluster"]].append(sample.score.as_float())
        cases = min((sample.score.metadata or {}).get("cases", 1) for sample in scores)
        tries = [Tries(cluster, len(each), sum(each), cases) for (_, cluster), each in nets.items()]
        found = mean_net(tries, WRONG_SIGN_OFF)
        return {"low": found.low, "high": found.high}

    return bounds


@scorer(metrics={"net": [mean(), net_interval()], "cases_right": [mean()], "signed_off": [mean()]})
def sign_off() -> Scorer:
    """The further scorer for a task whose samples are all assignments."""

    async def score(state: TaskState, target: Target) -> Score:
        verdict = state.store.get("verdict")
        value = {name: verdict[name] for name in ("net", "cases_right", "signed_off")}
        return Score(value=value, metadata={"cases": len(verdict["cases"])})

    return score


@task
def arc_crm(
    suite: str | None = None,
    count: int | None = None,
    tier: str | list[str] | None = None,
    workflow: str | list[str] | None = None,
    workflows: str | None = None,
    max_turns: int | None = None,
    memory: str = "notebook",
) -> Task:
    """A suite as an Inspect task, with a sample for each of its tasks. `workflows` is a Python file of your own."""
    catalog = _catalog(workflows)
    task_ids = select(catalog, suite, count, Filters(workflows=workflow or (), tiers=tier or ()))
    chosen = map(catalog.instance, task_ids)
    samples = [
        Sample(
            instance.task_id,
            id=instance.task_id,
            metadata={"workflow": instance.workflow.name, "cluster": instance.cluster},
        )
        for instance in chosen
    ]
    has_net = all(kind_of(task_id)[2] for task_id in task_ids)
    scorers = [hubscore(), sign_off()] if has_net else [hubscore()]
    play = _play(max_turns, workflows, known_memory(memory))
    return Task(samples, solver=play, scorer=scorers, version=catalog.version_of(task_ids))
