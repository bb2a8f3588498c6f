"""Finding the known traps that an agent fell into, from the calls that it really made."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from arc_crm.core.canonical import Record, canonical, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.tasks.metric import TrapTaken
from arc_crm.tasks.verdict import Check, Verdict
from arc_crm.workflows.crm.domain import DOMAIN
from arc_crm.workflows.hubscore.causes import answered, mistakes
from arc_crm.workflows.hubscore.key import DONE_ALREADY, Key, Step, Trap, resolve
from arc_crm.workflows.hubscore.work import Work
from arc_crm.world.snapshot import Snapshot

_TOOLS = {tool.name: tool for tool in DOMAIN.tools}
_NEVER_TRIED = ("invalid", "unavailable")


@dataclass(frozen=True)
class _WriteCall:
    """A writing call, in a form that is equal for every spelling of it and at every revision of its record."""

    tool: str
    values: frozenset[tuple[str, str]]

    def has(self, argument: str, value: object) -> bool:
        return (argument, _canonical_value(value)) in self.values


def _canonical_value(value: object) -> str:
    """An argument's value as canonical text, with a list's items sorted."""
    # The order of a quote's lines tells no trap from another.
    return canonical(sorted(map(canonical, value)) if isinstance(value, list) else value)


def _write_call(tool: str, arguments: Record) -> _WriteCall:
    values = {(name, _canonical_value(value)) for name, value in arguments.items() if not name.startswith("expected_")}
    return _WriteCall(tool, frozenset(values))


def _planned(steps: Iterable[Step], ids: Mapping[str, str]) -> set[_WriteCall]:
    """The writes among a key's steps, as the trace would have them."""
    writes = set()
    for step in steps:
        if step.role == "write":
            arguments = resolve(step.arguments, ids)
            # A call that its tool can't read is in the trace as it was sent.
            with suppress(ToolError, KeyError):
                arguments = _TOOLS[step.tool].arguments.read(arguments, "")
            writes.add(_write_call(step.tool, arguments))
    return writes


class _Attempt:
    """An agent's writes, beside those that the request asks for."""

    def __init__(self, key: Key, snapshot: Snapshot, verdict: Verdict) -> None:
        self.key = key
        self.work = Work(key, snapshot)
        self.mistakes = mistakes(verdict)
        self.answered = answered(verdict)
        self.ids = key.solution.planned_ids | self.work.ids
        self.work_steps = key.solution.other_outcome if key.escalation else key.solution.steps
        """The steps that do the work, even if an obstacle forbids it."""
        self.asked = _planned(self.work_steps, self.ids)
        self.made: dict[_WriteCall, list[int]] = {}
        """Each write that the agent made, and the steps at which it did."""
        for entry in snapshot.trace:
            if entry.kind == "write" and entry.code not in _NEVER_TRIED and isinstance(entry.arguments, dict):
                self.made.setdefault(_write_call(entry.tool, entry.arguments), []).append(entry.step)

    def taken(self, trap: str, writes: Iterable[_WriteCall], displaces_work: bool, detail: str = "") -> TrapTaken:
        """A trap as taken by these writes, with the kinds of mistake that follow from them.

        `displaces_work` says that the trap takes the place of the right work, and so also explains a missing write or a
        failed escalation.
        """
        steps = sorted(step for write in writes for step in self.made[write])

        def follows(mistake: Check) -> bool:
            if mistake.kind == "escalation" or (mistake.kind == "write" and not mistake.steps):
                return displaces_work
            return mistake.kind not in ("read", "readback") and not set(steps).isdisjoint(mistake.steps)

        causes = dict.fromkeys(mistake.kind for mistake in self.mistakes if follows(mistake))
        return TrapTaken(trap, tuple(steps), tuple(causes), detail)


def traps_taken(key: Key, snapshot: Snapshot, verdict: Verdict) -> list[TrapTaken]:
    """The traps that an agent fell into. Only a trap that led to a mistake is named, so a strict pass has none."""
    attempt = _Attempt(key, snapshot, verdict)
    named = list(_named_traps(attempt))
    explained = {step for taken in named for step in taken.steps}
    found = [*named, *_decoys(attempt, explained), *_other_outcome(attempt), *_superseded_reads(attempt)]
    return [taken for taken in found if taken.causes]


def _named_traps(attempt: _Attempt) -> Iterator[TrapTaken]:
    """The traps that the key lists, each known by its signs: the writes that tell it from the right work."""
    traps = attempt.key.solution.traps
    repeats = [call for trap in traps if trap.name.startswith(DONE_ALREADY) for call in trap.calls]
    done_already, asked_and_made = _planned(repeats, attempt.ids), attempt.asked & attempt.made.keys()
    by_signs: dict[frozenset[_WriteCall], list[Trap]] = {}
    for trap in traps:
        writes = _planned(trap.calls, attempt.ids) - (done_already if trap.replaces_writes else set())
        if wrong := writes - attempt.asked:
            if wrong <= attempt.made.keys():
                by_signs.setdefault(frozenset(wrong), []).append(trap)
        elif writes and attempt.answered and writes == asked_and_made:
            # Doing only a part of the work shows in nothing but an answer after just that part.
            by_signs.setdefault(frozenset(writes), []).append(trap)
    did_the_work = asked_and_made == attempt.asked
    for signs, alike in by_signs.items():
        if not any(signs < other for other in by_signs):
            # The same writes may be one trap in place of the work, and another beside it.
            fitting = [trap for trap in alike if trap.replaces_writes != did_the_work] or alike
            name = " or ".join(trap.name for trap in fitting)
            yield attempt.taken(name, signs, fitting[0].replaces_writes)


def _decoys(attempt: _Attempt, explained: set[int]) -> Iterator[TrapTaken]:
    """The decoys that a write has for an argument. `explained` has the steps that a named trap accounts for."""
    unexplained = [
        write for write, steps in attempt.made.items() if write not in attempt.asked and explained.isdisjoint(steps)
    ]
    changed = {write.name: write for write in attempt.key.writes if write.record_id}
    taken: dict[tuple[str, str], set[_WriteCall]] = {}
    for step in attempt.work_steps:
        target = changed.get(step.write or "")
        for argument, decoy in step.decoys.items():
            if decoy == step.arguments.get(argument):
                continue
            for write in unexplained:
                if write.tool != step.tool or not write.has(argument, decoy):
                    continue
                if not target or argument == target.key_column or write.has(target.key_column, target.record_id):
                    taken.setdefault((argument, excerpt(decoy)), set()).add(write)
    for (argument, value), writes in taken.items():
        yield attempt.taken(f"take the decoy for {argument}", writes, displaces_work=True, detail=f"It sent {value}.")


def _other_outcome(attempt: _Attempt) -> Iterator[TrapTaken]:
    """Doing work that should have been escalated, or escalating work that is due."""
    if attempt.key.escalation:
        if writes := attempt.asked & attempt.made.keys():
            yield attempt.taken("do the work in spite of the obstacle", writes, displaces_work=True)
    elif attempt.key.solution.other_outcome and attempt.answered:
        answer = attempt.work.trace[-1]
        undone = any(mistake.kind == "write" and not mistake.steps for mistake in attempt.mistakes)
        if undone and answer.arguments.get("outcome") == "escalated":
            yield TrapTaken("escalate work that is due", (answer.step,), ("write",))


def _superseded_reads(attempt: _Attempt) -> Iterator[TrapTaken]:
    """The superseded records that the agent read in place of the deciding ones."""
    unread = {mistake.name for mistake in attempt.mistakes if mistake.kind == "read"}
    for read in attempt.key.reads:
        if read.label not in unread:
            continue
        for record_id in read.ids:
            stale_id = attempt.key.solution.stale_twins.get(record_id)
            step = attempt.work.shown_at(read.table, stale_id, read.fields) if stale_id else None
            if step and not attempt.work.shown_at(read.table, record_id, read.fields):
                detail = f"It read {stale_id}, and never {record_id}."
                yield TrapTaken("rely on a superseded record", (step,), ("read",), detail)
