"""An Inspect task: `inspect eval arc_crm/arc_crm --model MODEL -T suite=core`."""

import os

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageTool, ChatMessageUser, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from arc_crm.agents.chat import Chat
from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.suites import Filters, select
from arc_crm.hosting.episode import Episode

__all__ = ["arc_crm"]


def _catalog(workflows: str | None) -> Catalog:
    # The secret is never an argument, since Inspect logs those.
    return Catalog.of([workflows] if workflows else [], os.environ.get("ARC_SECRET"))


@solver
def _play(max_turns: int | None, workflows: str | None) -> Solver:
    """The solver, which lets Inspect's model play a sample's episode, and stores the verdict.

    Calls go to the chat and not through Inspect's own tool runner, which reads arguments more strictly.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        with Episode(_catalog(workflows).load(str(state.sample_id))) as episode:
            chat = Chat(episode, max_turns=max_turns)
            system, brief = (message["content"] for message in chat.messages)
            state.messages = [ChatMessageSystem(content=system), ChatMessageUser(content=brief)]
            tools = [ToolInfo.model_validate(each["function"]) for each in chat.tools]
            try:
                while not chat.done:
                    state.output = await get_model().generate(state.messages, tools)
                    state.messages.append(state.output.message)
                    calls = state.output.message.tool_calls or []
                    sent = [
                        {
                            "id": call.id,
                            "function": {"name": call.function, "arguments": call.parse_error or call.arguments},
                        }
                        for call in calls
                    ]
                    for call, reply in zip(calls, chat.step({"tool_calls": sent}), strict=True):
                        state.messages.append(
                            ChatMessageTool(content=reply["content"], tool_call_id=call.id, function=call.function)
                        )
            finally:
                # Also when one of Inspect's limits cuts the sample short.
                state.store.set("verdict", episode.grade().to_dict())
        return state

    return solve


@scorer(metrics={"strict_pass": [mean(), stderr(cluster="cluster")], "score": [mean()]})
def hubscore() -> Scorer:
    """The scorer for tasks of either family. It reports the verdict that the solver stored."""

    async def score(state: TaskState, target: Target) -> Score:
        verdict = state.store.get("verdict")
        failures = [check["message"] for each in verdict["milestones"] for check in each["checks"] if check["message"]]
        failures += [item["message"] for item in verdict.get("items", ()) if item["message"]]
        value = {"strict_pass": verdict["reward"], "score": verdict["score"]}
        return Score(value=value, explanation="\n".join(failures), metadata=verdict)

    return score


@task
def arc_crm(
    suite: str = "core",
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
