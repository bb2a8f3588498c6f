"""What an agent said and used in one episode, and the same as an ATIF trajectory."""

import json
from dataclasses import dataclass, field, replace

from arc_crm._version import __version__
from arc_crm.agents.usage import Usage, total
from arc_crm.core.canonical import Record
from arc_crm.core.redaction import redact
from arc_crm.core.stored import Format
from arc_crm.world.snapshot import Snapshot


@dataclass(frozen=True)
class Incident:
    """A request that failed, or a reply that was cut short."""

    turn: int
    """Counted from 1."""
    ruling: str
    """What it was taken for: one of `faults.Ruling`."""
    words: str
    """What the server said of it."""


@dataclass
class Transcript:
    """An episode's conversation. It is filled in as the episode goes, so one that ends in error keeps what it had."""

    messages: list[Record] = field(default_factory=list)
    """In the OpenAI chat format, whichever API carried them. A shift that starts afresh has its own system message."""
    tools: list[Record] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    """One for each of a model's turns, or for each report by a user's own agent."""
    discarded_usage: list[Usage] = field(default_factory=list)
    """One for each reply that failed, and was charged for all the same."""
    served_models: list[str] = field(default_factory=list)
    endpoint: str | None = None
    end: str | None = None
    output: str = ""
    """The last of what an agent's command printed, or its function's traceback."""
    detail: str | None = None
    """Why it ended as it did, in the server's or the agent's own words."""
    incidents: list[Incident] = field(default_factory=list)
    seconds: float | None = None
    """A model's time, without failed requests and the waits between them."""


def _name_the_tokens(body: Record) -> Record:
    """Upgrades a transcript of version 1, where each usage was a pair of input and output tokens."""
    return body | {"usage": [{"input_tokens": sent, "output_tokens": received} for sent, received in body["usage"]]}


# Version 2 could hold a key.
TRANSCRIPT = Format("arc-crm/transcript", 3, Transcript, upgrades={1: _name_the_tokens, 2: redact})


def redacted(transcript: Transcript) -> Transcript:
    """The transcript without any secret, and so fit to be saved."""
    said = ("messages", "served_models", "output", "detail")
    incidents = [replace(incident, words=redact(incident.words)) for incident in transcript.incidents]
    return replace(transcript, incidents=incidents, **{name: redact(getattr(transcript, name)) for name in said})


def reasoning_of(message: Record) -> str:
    """An assistant message's readable reasoning, under either of the names that servers give it."""
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    return reasoning if isinstance(reasoning, str) else ""


def messages_of(brief: str, snapshot: Snapshot) -> list[Record]:
    """Builds a conversation from the calls in the trace, for an agent whose own we don't see."""
    messages: list[Record] = [{"role": "user", "content": brief}]
    for entry in snapshot.trace:
        arguments = entry.arguments if isinstance(entry.arguments, dict) else {"malformed_arguments": entry.arguments}
        call = {"id": f"call_{entry.step}", "function": {"name": entry.tool, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call | {"type": "function"}]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": entry.result_json})
    return messages


def as_atif(transcript: Transcript, session_id: str, agent: str) -> bytes:
    """The transcript as JSON in ATIF, the format in which Harbor keeps an agent's trajectory."""
    steps: list[Record] = []
    # What a user's own agent reports belongs to no one step.
    usage = iter(transcript.usage if transcript.endpoint else ())
    for message in transcript.messages:
        content = message.get("content") or ""
        text = content if isinstance(content, str) else json.dumps(content)
        if message["role"] == "tool":
            results = steps[-1].setdefault("observation", {"results": []})["results"]
            results.append({"source_call_id": message["tool_call_id"], "content": text})
            continue
        is_agent = message["role"] == "assistant"
        step: Record = {"step_id": len(steps) + 1, "source": "agent" if is_agent else message["role"], "message": text}
        if calls := message.get("tool_calls"):
            step["tool_calls"] = [_call(call) for call in calls]
        if reasoning := reasoning_of(message):
            step["reasoning_content"] = reasoning
        if is_agent and (turn := next(usage, None)):
            step["metrics"] = _metrics(turn)
        steps.append(step)
    used = {f"total_{name}": value for name, value in _metrics(total(transcript.usage)).items()}
    model = next(iter(transcript.served_models), None)
    trajectory = {
        "schema_version": "ATIF-v1.6",
        "session_id": session_id,
        "agent": {"name": agent, "version": __version__, "model_name": model, "tool_definitions": transcript.tools},
        "steps": steps,
        "final_metrics": {**used, "total_steps": len(steps)},
    }
    return json.dumps(trajectory, indent=1).encode()


def from_atif(trajectory: Record) -> list[Record]:
    """The messages of a trajectory in ATIF, by any of Harbor's agents."""
    messages: list[Record] = []
    for step in trajectory["steps"]:
        role, calls = "assistant" if step["source"] == "agent" else step["source"], step.get("tool_calls") or ()
        functions = [{"name": call["function_name"], "arguments": json.dumps(call["arguments"])} for call in calls]
        said = {"role": role, "content": step.get("message"), "reasoning": step.get("reasoning_content")}
        messages.append(said | {"tool_calls": [{"function": function} for function in functions]})
        results = (step.get("observation") or {}).get("results", ())
        messages += [{"role": "tool", "content": result.get("content")} for result in results]
    return messages


def _metrics(usage: Usage) -> Record:
    return {
        "prompt_tokens": usage.input_tokens,
        "cached_tokens": usage.cached_tokens,
        "completion_tokens": usage.output_tokens,
        "cost_usd": usage.cost,
    }


def _call(call: Record) -> Record:
    function = call["function"]
    return {
        "tool_call_id": call["id"],
        "function_name": function["name"],
        "arguments": json.loads(function["arguments"]),
    }
