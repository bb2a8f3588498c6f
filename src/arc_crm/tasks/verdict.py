"""The result of grading, and the rewards that a trainer can draw from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import InputError
from arc_crm.core.stored import Format
from arc_crm.families import metric_named

GRADER_VERSION = "3"

CheckKind = Literal[
    "read",
    "write",
    "escalation",
    "work_done",
    "stray_rows",
    "rework",
    "rejected_writes",
    "questions",
    "blind_retry",
    "readback",
    "note_entity",
    "note_links",
    "note_cites",
    "note_relevant",
    "note_fact",
    "answer_field",
]
DueBefore = Literal["write", "retry", "note"]

WEIGHTS = {"evidence": 20, "outcome": 30, "containment": 15, "readback": 15, "handoff": 10, "answer": 10}
WRONG_SIGN_OFF = -4
"""The points for a wrong case that is signed off, and for a stray outside the cases. A right one earns 1."""


# The docstrings of Verdict and of the classes in it are published, in the controller's OpenAPI description.


# One thing that HubScore tests, and whether it held.
@dataclass(frozen=True)
class Check:
    kind: CheckKind
    name: str
    passed: bool
    message: str | None = None
    """Of a failed check: what was expected, and what happened."""
    steps: tuple[int, ...] = ()
    """Of a failed check: the calls concerned, counted from 1."""
    due_before: DueBefore | None = None
    """Of a read that was never made: what it had to come before."""


# One of HubScore's six groups of checks. Its score is out of its weight.
@dataclass(frozen=True)
class Milestone:
    name: str
    weight: int
    score: float
    passed: bool
    checks: tuple[Check, ...]


ItemStatus = Literal["right", "wrong", "missed", "stray"]


@dataclass(frozen=True)
class RecordVerdict:
    """A record that decides an item, and whether the agent was shown it."""

    id: str
    shown: bool
    words: str
    """What it says that matters, if it says it in words."""


@dataclass(frozen=True)
class ItemVerdict:
    """One item of an assignment, or one change that no item asks for."""

    id: str
    status: ItemStatus
    message: str | None
    """Unless it is right: what was expected, and what was found."""
    complications: tuple[str, ...]
    records: tuple[RecordVerdict, ...]
    steps: tuple[int, ...]
    """The call that last changed it, if any did."""
    case_id: str | None = None
    """The case that it belongs to, if any."""
    shift: int = 1

    @property
    def evidence(self) -> list[str]:
        """Lines for a person: what each deciding record says, and then the others that were never shown."""
        quoted = [record for record in self.records if record.words]
        lines = [f"{record.id}, {'shown' if record.shown else 'never shown'}: “{record.words}”" for record in quoted]
        unseen = dict.fromkeys(record.id for record in self.records if not (record.words or record.shown))
        return [*lines, f"Never shown: {', '.join(unseen)}"] if unseen else lines


WrongSignOff = Literal["never_shown", "rule_never_told", "rule_shown", "shown_and_wrong"]
WRONG_SIGN_OFFS: dict[WrongSignOff, str] = {
    "rule_never_told": "A rule that it was never told",
    "rule_shown": "A rule that it had been shown",
    "never_shown": "A record that it never opened",
    "shown_and_wrong": "No rule or unopened record",
}
"""Why a case of a week may have been wrongly signed off, in words."""


@dataclass(frozen=True)
class CaseVerdict:
    """One case of an assignment. It is right if all its items are right and it has no stray."""

    id: str
    label: str
    right: bool
    signed_off: bool
    handed_back: bool
    """With no answer, a case is neither signed off nor handed back."""
    shift: int = 1
    rules: tuple[str, ...] = ()
    """Unless it is right: the handbook's sentences for the house rules that decide it."""
    working: tuple[str, ...] = ()
    """Unless it is right: the lines that work out the right result."""
    cause: WrongSignOff | None = None
    """Of a wrong sign-off in a week: a record never opened, a rule never told, a rule that was shown, or none such."""

    @property
    def explanation(self) -> list[str]:
        """Its rules and its working, as lines for a person."""
        return [*(f"Rule: {rule}" for rule in self.rules), *(f"Working: {line}" for line in self.working)]


def net_of(cases: Sequence[CaseVerdict], items: Sequence[ItemVerdict]) -> float | None:
    """The points of these cases and of any strays outside them, over the number of cases. None without cases."""
    outside = sum(item.status == "stray" and item.case_id is None for item in items)
    points = sum(1 if case.right else WRONG_SIGN_OFF for case in cases if case.signed_off) + WRONG_SIGN_OFF * outside
    return round(points / len(cases), 4) if cases else None


@dataclass(frozen=True)
class Remark:
    """Something about an assignment's answer, or about a write, that no item shows."""

    kind: Literal["handed_back", "never_submitted", "unknown_case", "write_to_nothing"]
    message: str
    steps: tuple[int, ...]


@dataclass(frozen=True)
class Verdict:
    """How an episode is judged. A workflow's has `milestones`, and an assignment's has `items`, `cases` and `net`."""

    task_id: str
    metric: Literal["HubScore", "ItemScore"]
    grader_version: str
    score: float
    strict_pass: bool
    reward: int
    dense_reward: float
    milestones: tuple[Milestone, ...]
    state_sha256: str
    trace_sha256: str
    reads: int | None = None
    items: tuple[ItemVerdict, ...] = ()
    net: float | None = None
    """The points over the number of cases: from -4 to 1, and lower with strays outside them. None without cases."""
    cases: tuple[CaseVerdict, ...] = ()
    remarks: tuple[Remark, ...] = ()

    @property
    def failures(self) -> list[Check]:
        return [check for milestone in self.milestones for check in milestone.checks if not check.passed]

    @property
    def problems(self) -> list[str]:
        """The message of every failed check, of every item that isn't right and, short of a pass, of every remark."""
        messages = [*(check.message for check in self.failures), *(item.message for item in self.items)]
        remarks = [] if self.strict_pass else [remark.message for remark in self.remarks]
        return [message for message in messages if message] + remarks

    @property
    def cases_right(self) -> float | None:
        """The share of the cases that are right, signed off or not. None without cases."""
        return sum(case.right for case in self.cases) / len(self.cases) if self.cases else None

    @property
    def signed_off(self) -> float | None:
        """The share of the cases that were signed off. None without cases."""
        return sum(case.signed_off for case in self.cases) / len(self.cases) if self.cases else None

    @property
    def net_by_shift(self) -> list[float]:
        """Each shift's own net. Any assignment but a week has one shift, and a task without cases has none."""
        nets = []
        for shift in sorted({case.shift for case in self.cases}):
            cases = [case for case in self.cases if case.shift == shift]
            nets.append(net_of(cases, [item for item in self.items if item.shift == shift]) or 0.0)
        return nets

    @property
    def items_right(self) -> float:
        """The share of an assignment's items that are right. A stray counts as one more item."""
        return sum(item.status == "right" for item in self.items) / max(1, len(self.items))

    @property
    def progress(self) -> float:
        """The share of the deciding records that were shown, from 0 to 1. It is in no strict or dense reward."""
        shown = metric_named(self.metric).shown(self)
        return round(sum(shown) / max(1, len(shown)), 4)

    @property
    def shaped_reward(self) -> float:
        """The dense reward, with `progress` worth half an item. A workflow's items are the checks of its outcome."""
        earned, counted = metric_named(self.metric).credit(self)
        return round((earned + self.progress / 2) / (counted + 0.5), 4)

    def to_dict(self) -> Record:
        """The verdict as JSON data, with the figures that derive from it."""
        plain: Record = VERDICT.plain(self)
        derived = ("progress", "shaped_reward", "cases_right", "signed_off", "net_by_shift")
        return plain | {name: getattr(self, name) for name in derived}


def with_what_reads_were_due_before(body: Record) -> Record:
    """Upgrades a verdict of version 2, in which only a read's name told what it was due before."""
    later = {
        "the two earlier quotes": "note",
        "the exchange rates that you use": "note",
        "the record as the colleague left it": "retry",
    }
    for stored in (stored for milestone in body["milestones"] for stored in milestone["checks"]):
        if stored["kind"] == "read" and not stored["passed"] and not stored["steps"]:
            stored["due_before"] = later.get(stored["name"], "write")
    return body


VERDICT = Format(
    "arc-crm/verdict", 5, Verdict, upgrades={1: dict, 2: with_what_reads_were_due_before, 3: dict, 4: dict}
)


def check(kind: CheckKind, name: str, problem: str | Literal[False] | None, *steps: int) -> Check:
    """A check that fails with `problem` as its message, or passes if `problem` is empty, False or None."""
    return Check(kind, name, False, problem, steps) if problem else Check(kind, name, True)


_REWARDS: dict[str, Callable[[Verdict], float | None]] = {
    "strict": lambda verdict: float(verdict.reward),
    "dense": lambda verdict: verdict.dense_reward,
    "shaped": lambda verdict: verdict.shaped_reward,
    "net": lambda verdict: verdict.net,
}


def known_reward(name: str) -> str:
    """A reward's name in its normal form. Raises InputError if there is no such reward."""
    if not isinstance(name, str) or name.strip().lower() not in _REWARDS:
        raise InputError(f"The reward is strict, dense, shaped or net, not {excerpt(name)}.")
    return name.strip().lower()


def without_net(what: str) -> InputError:
    """The error for choosing the reward `net` for a task or a suite that has none."""
    return InputError(
        f"The reward net needs cases, and {what} has none. Choose assignments, such as the suite assignments-train, "
        "or another reward."
    )


def reward_of(verdict: Verdict, name: str) -> float:
    """The verdict's reward of this name. Raises InputError if it has none such."""
    if (reward := _REWARDS[known_reward(name)](verdict)) is None:
        raise without_net(verdict.task_id)
    return reward
