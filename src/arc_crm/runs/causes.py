"""Why an episode failed. Each cause is true of it, and is no mere consequence of another."""

from arc_crm.assignments.itemscore import mistakes as itemscore
from arc_crm.workflows.hubscore import mistakes as hubscore
from arc_crm.runs.records import EpisodeResult

NO_CALLS = "no_calls"
_ENDED = "ended_"
_ENDINGS = {
    "stopped": "Stopped without answering",
    "turns": "Ran out of turns",
    "calls": "Ran out of calls",
    "tokens": "Ran out of tokens",
    "time": "Ran out of time",
    "context": "Filled its context",
    "output_limit": "A reply hit the output limit",
    "filtered": "The provider filtered a reply",
    "crashed": "The agent crashed",
}


def causes_of(result: EpisodeResult) -> list[str]:
    """Why an episode failed. There are no causes for a strict pass, or for an episode in error.

    They are `no_calls`, or else `ended_…` if no answer came, and the kind of each check that failed by a mistake.
    """
    if result.verdict is None or result.verdict.strict_pass:
        return []
    if result.calls == 0:
        return [NO_CALLS]
    if result.verdict.metric == "ItemScore":
        # An assignment is graded without its answer, so only an agent that was cut short has its end as a cause.
        ending = [] if result.end in ("answered", "stopped", None) else [f"{_ENDED}{result.end}"]
        return [*ending, *itemscore.mistakes(result.verdict)]
    ending = [] if hubscore.answered(result.verdict) else [_ENDED + (result.end or "stopped")]
    return [*ending, *dict.fromkeys(check.kind for check in hubscore.mistakes(result.verdict))]


def describe(cause: str) -> str:
    """A cause in words, as a report shows it."""
    if cause == NO_CALLS:
        return "Made no calls"
    if cause.startswith(_ENDED):
        end = cause.removeprefix(_ENDED)
        return _ENDINGS.get(end, f"Ended without answering: {end}")
    return (hubscore.MISTAKES | itemscore.MISTAKES)[cause]


def records_right(result: EpisodeResult) -> bool:
    """Whether the records ended up right, with nothing else touched. For an assignment, that is a strict pass."""
    if result.verdict is None:
        return False
    if result.verdict.metric == "ItemScore":
        return result.verdict.strict_pass
    return hubscore.records_right(result.verdict)
