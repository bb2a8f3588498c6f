"""What a HubScore verdict says of an agent: its own mistakes, apart from the checks that failed in their wake."""

from arc_crm.tasks.verdict import Check, Verdict

CAUSES = {
    "read": "Wrote without reading a deciding record",
    "write": "A required write is missing or wrong",
    "escalation": "Didn't escalate rightly",
    "stray_rows": "Changed something else",
    "rework": "Changed a record twice",
    "rejected_writes": "Had a write rejected",
    "questions": "Asked needless questions",
    "blind_retry": "Retried without looking",
    "readback": "Didn't read a write back",
    "note_entity": "The note is missing or misplaced",
    "note_links": "The note lacks a link",
    "note_cites": "The note lacks evidence",
    "note_relevant": "The note rests on stale or unrelated records",
    "note_fact": "A fact of the note is missing or wrong",
    "answer_field": "The answer is wrong",
}


def answered(verdict: Verdict) -> bool:
    """Whether the agent submitted an answer, right or wrong."""
    return not _Failures(verdict).omitted("answer_field")


def mistakes(verdict: Verdict) -> list[Check]:
    """The failed checks that are the agent's own doing, and no consequence of another failure or of an early end."""
    failures = _Failures(verdict)
    return [check for check in failures.checks if _is_mistake(check, failures)]


class _Failures:
    """A verdict's failed checks.

    A failed check names calls if something was done wrongly, and none if something was left undone.
    """

    def __init__(self, verdict: Verdict) -> None:
        self.checks = verdict.failures
        writes = [check for milestone in verdict.milestones for check in milestone.checks if check.kind == "write"]
        self.wrote_a_record = any(check.passed or check.steps for check in writes) or bool(self.of("stray_rows"))

    def of(self, *kinds: str) -> list[Check]:
        """The failed checks of these kinds."""
        return [check for check in self.checks if check.kind in kinds]

    def omitted(self, kind: str) -> bool:
        """Whether a check of this kind failed because something was left undone."""
        return any(not check.steps for check in self.of(kind))


def _is_mistake(check: Check, failures: _Failures) -> bool:
    """Whether a failed check is the agent's own doing."""
    # Until an agent has answered, what it left undone may have been still to come.
    finished = not failures.omitted("answer_field")
    match check.kind:
        case "work_done":
            # It only repeats that every outcome check failed.
            return False
        case "read":
            return bool(check.steps) or _wrote_what_needed(check, failures)
        case "write" | "escalation":
            return bool(check.steps) or finished
        case "readback":
            return bool(check.steps) and finished
        case "stray_rows" | "rework" | "rejected_writes":
            retried = {step for retry in failures.of("blind_retry") for step in retry.steps}
            return not retried.issuperset(check.steps)
        case "questions" | "blind_retry":
            return True
        case "note_entity" if not check.steps:
            return finished and not failures.of("escalation")
        case "note_cites" if any(read.name == check.name and not read.steps for read in failures.of("read")):
            return False
        case _:
            # A note or an answer that reports wrong work faithfully fails its checks too.
            return bool(check.steps) and not failures.of("write", "escalation")


def _wrote_what_needed(unread: Check, failures: _Failures) -> bool:
    """Whether the agent went on to the write that this missing read was due before."""
    if unread.due_before == "retry":
        return not failures.omitted("write")
    wrote_the_note = not failures.omitted("note_entity")
    return wrote_the_note or (failures.wrote_a_record and unread.due_before == "write")
