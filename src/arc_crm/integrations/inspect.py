"""An Inspect task: `inspect eval arc_crm/arc_crm --model MODEL -T suite=core`."""

import json
import os
from collections import defaultdict

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageTool, ChatMessageUser, Model, get_model
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, mean, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from arc_crm.agents.chat import Chat, End
from arc_crm.agents.limits import Limits
from arc_crm.catalog.catalog import Catalog, load_shared
from arc_crm.catalog.suites import Filters, select
from arc_crm.errors import InputError
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._inspect_calls import as_sent, offering
from arc_crm.integrations._refusals import play_refusal
from arc_crm.runs.statistics import Tries, pass_rate

__all__ = ["arc_crm"]

_CUT_SHORT: dict[str, End] = {"max_tokens": "output_limit", "model_length": "context", "content_filter": "filtered"}


def _catalog(workflows: str | None) -> Catalog:
    # The secret is never an argument, since Inspect logs those.
    return Catalog.of([workflows] if workflows else [], os.environ.get("ARC_SECRET"))


@solver
def _play(max_turns: int | None, workflows: str | None) -> Solver:
    """The solver, which lets Inspect's model play a sample's episode, and stores the verdict and the end.

    Calls go to the chat and not through Inspect's own tool runner, which reads arguments more strictly.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        made = load_shared(_catalog(workflows), str(state.sample_id))
        limits = Limits.given(turns=max_turns).fitted(made.id, made.budget)
        with Episode(made) as episode:
            chat = Chat(episode, max_turns=limits.turns)
            system, brief = (message["content"] for message in chat.messages)
            state.messages = [ChatMessageSystem(content=system), ChatMessageUser(content=brief)]
            model = offering(get_model(), chat.tools, [each["name"] for each in episode.tools()])
            try:
                while not chat.done:
                    await _take_turn(model, chat, state)
                    # A limit that the user gave Inspect takes the default's place.
                    if not chat.done and state.token_limit is None and state.token_usage >= limits.tokens:
                        chat.end = "tokens"
            finally:
                # Also when one of Inspect's limits cuts the sample short.
                state.store.set("verdict", episode.grade().to_dict())
                state.store.set("end", chat.end)
        return state

    return solve


async def _take_turn(model: Model, chat: Chat, state: TaskState) -> None:
    """Asks the model for a turn, plays it in the chat, and adds it and its results to Inspect's messages."""
    tools = [ToolInfo.model_validate(each["function"]) for each in chat.tools]
    try:
        state.output = await model.generate(state.messages, tools)
    except RuntimeError as error:
        # Inspect knows only a few servers' words for a full context or a filter, and raises at the others'.
        if (words := getattr(error, "provider_message", None)) is None:
            raise
        play_refusal(chat, words, getattr(error, "status_code", None))
        if not chat.done:
            said, told = (each["content"] for each in chat.messages[-2:])
            state.messages += [ChatMessageAssistant(content=said), ChatMessageUser(content=told)]
        return
    message, end = state.output.message, _CUT_SHORT.get(state.output.stop_reason)
    if end == "context" and chat.turns == 0:
        raise InputError(f"The model's context is too short for the opening request: {message.text}")
    state.messages.append(message)
    calls = message.tool_calls or []
    if end and (end == "filtered" or not calls):
        chat.end = end
        return
    replies = chat.step({"tool_calls": [as_sent(call) for call in calls]})
    played = chat.messages[-len(replies) - 1].get("tool_calls", ())
    for call, valid, reply in zip(calls, played, replies, strict=True):
        # The history that goes back is the chat's, which a server that checks it will take.
        call.id, call.function = valid["id"], valid["function"]["name"]
        call.arguments, call.parse_error = json.loads(valid["function"]["arguments"]), None
        state.messages.append(ChatMessageTool(content=reply["content"], tool_call_id=call.id, function=call.function))


@metric(scores="unreduced")
def interval() -> Metric:
    """The pass rate's 95% interval, as `arc-crm run` gives it. A sample's epochs are the attempts at its task."""

    def bounds(scores: list[SampleScore]) -> dict[str, float]:
        passes: dict[tuple[object, str], list[bool]] = defaultdict(list)
        for each in scores:
            passes[each.sample_id, (each.sample_metadata or {})["cluster"]].append(each.score.as_float() == 1)
        rate = pass_rate([Tries(cluster, len(tries), sum(tries)) for (_, cluster), tries in passes.items()])
        return {"low": rate.low, "high": rate.high}

    return bounds


@scorer(metrics={"strict_pass": [mean(), interval()], "score": [mean()]})
def hubscore() -> Scorer:
    """The scorer for tasks of either family. It reports the verdict that the solver stored."""

    async def score(state: TaskState, target: Target) -> Score:
        verdict = state.store.get("verdict")
        failures = [check["message"] for each in verdict["milestones"] for check in each["checks"] if check["message"]]
        failures += [item["message"] for item in verdict.get("items", ()) if item["message"]]
        value = {"strict_pass": verdict["reward"], "score": verdict["score"]}
        return Score(value=value, explanation="\n".join(failures), metadata=verdict | {"end": state.store.get("end")})

    return score


@task
def arc_crm(
    suite: str | None = None,
    count: int | None = None,
    tier: str | list[str] | None = None,
    workflow: str | list[str] | None = None,
    workflows: str | None = None,
    max_turns: int | None = None,
) -> Task:
    """A suite as an Inspect task, with a sample for each of its tasks. `workflows` is a Python file of your own."""
    catalog = _catalog(workflows)
    task_ids = select(catalog, suite, count, Filters(workflows=workflow or (), tiers=tier or ()))
    chosen = map(catalog.instance, task_ids)
    samples = [
        Sample(each.task_id, id=each.task_id, metadata={"workflow": each.workflow.name, "cluster": each.cluster})
        for each in chosen
    ]
    return Task(samples, solver=_play(max_turns, workflows), scorer=hubscore(), version=catalog.version_of(task_ids))
