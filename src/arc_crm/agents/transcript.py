"""What an agent said and used in one episode, and the same as an ATIF trajectory."""

import json
from dataclasses import dataclass, field

from arc_crm._version import __version__
from arc_crm.canonical import Record
from arc_crm.stored import Format
from arc_crm.world.snapshot import Snapshot


@dataclass
class Transcript:
    """Filled in as the episode goes, so that one that ends in error keeps what it had."""

    messages: list[Record] = field(default_factory=list)
    tools: list[Record] = field(default_factory=list)
    usage: list[tuple[int, int]] = field(default_factory=list)
    """Input and output tokens, for each turn."""
    served_models: list[str] = field(default_factory=list)
    endpoint: str | None = None
    end: str | None = None
    output: str = ""
    """The last of what an agent's command printed."""

    @property
    def tokens(self) -> tuple[int, int]:
        return sum(each for each, _ in self.usage), sum(each for _, each in self.usage)


TRANSCRIPT = Format("arc-crm/transcript", 1, Transcript)


def messages_of(brief: str, snapshot: Snapshot) -> list[Record]:
    """For an agent whose conversation we don't see: its calls, from the trace."""
    messages: list[Record] = [{"role": "user", "content": brief}]
    for entry in snapshot.trace:
        arguments = entry.arguments if isinstance(entry.arguments, dict) else {"malformed_arguments": entry.arguments}
        call = {"id": f"call_{entry.step}", "function": {"name": entry.tool, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call | {"type": "function"}]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": entry.result_json})
    return messages


def as_atif(transcript: Transcript, session_id: str, agent: str) -> bytes:
    steps: list[Record] = []
    usage = iter(transcript.usage)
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
        if isinstance(reasoning := message.get("reasoning_content") or message.get("reasoning"), str):
            step["reasoning_content"] = reasoning
        if is_agent and (tokens := next(usage, None)):
            step["metrics"] = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
        steps.append(step)
    used = dict(zip(("total_prompt_tokens", "total_completion_tokens"), transcript.tokens, strict=True))
    model = next(iter(transcript.served_models), None)
    trajectory = {
        "schema_version": "ATIF-v1.6",
        "session_id": session_id,
        "agent": {"name": agent, "version": __version__, "model_name": model, "tool_definitions": transcript.tools},
        "steps": steps,
        "final_metrics": {**used, "total_steps": len(steps)},
    }
    return json.dumps(trajectory, indent=1).encode()


def _call(call: Record) -> Record:
    function = call["function"]
    return {
        "tool_call_id": call["id"],
        "function_name": function["name"],
        "arguments": json.loads(function["arguments"]),
    }
