"""Why an episode failed. Each cause is true of it, and is no mere consequence of another."""

from arc_crm.families import metric_named, metrics
from arc_crm.runs.records import EpisodeResult

NO_CALLS = "no_calls"
_ENDED = "ended_"
_ENDINGS = {
    "answered": "Submitted its answer",
    "error": "Ended in error",
    "cost": "Was cut short by the cap on cost",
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
    metric, end = metric_named(result.verdict.metric), result.end or "stopped"
    ending = [_ENDED + end] if metric.ended_too_soon(result.verdict, end) else []
    return [*ending, *dict.fromkeys(problem.cause for problem in metric.problems(result.verdict) if problem.cause)]


def describe(cause: str) -> str:
    """A cause in words, as a report shows it."""
    if cause == NO_CALLS:
        return "Made no calls"
    if cause.startswith(_ENDED):
        return describe_end(cause.removeprefix(_ENDED))
    return next(metric.causes[cause] for metric in metrics() if cause in metric.causes)


def describe_end(end: str) -> str:
    return _ENDINGS.get(end, f"Ended without answering: {end}")


def records_right(result: EpisodeResult) -> bool:
    """Whether the records ended up right, with nothing else touched. Sign-off has no part in it."""
    return result.verdict is not None and metric_named(result.verdict.metric).records_right(result.verdict)
