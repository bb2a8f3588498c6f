"""A run's figures, and the comparison of two runs. An episode in error counts only in the worst case."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from arc_crm.agents.usage import total
from arc_crm.grading.verdict import WEIGHTS
from arc_crm.runs.causes import causes_of, records_right
from arc_crm.runs.item_figures import AtBudget, Outcomes, by_budget, by_complication
from arc_crm.runs.records import EpisodeResult
from arc_crm.runs.statistics import Estimate, Tries, paired_difference, pass_all, pass_at, pass_rate
from arc_crm.runs.tally import by_task

_MOST_K = 16


@dataclass(frozen=True)
class Group:
    """The headline figures of some episodes, such as those of one workflow, tier or twist."""

    episodes: int
    errors: int
    strict_pass_rate: Estimate | None
    worst_case_rate: float | None
    mean_score: float | None


@dataclass(frozen=True)
class Summary:
    """All of a run's figures."""

    episodes: int
    strict_passes: int
    errors: int
    strict_pass_rate: Estimate | None
    worst_case_rate: float | None
    """The strict pass rate with every error counted as a failure."""
    records_right_rate: Estimate | None
    """How often the records ended up right with nothing else touched, whatever was read and reported."""
    worst_case_records_right_rate: float | None
    mean_score: float | None
    pass_at_k: dict[int, float]
    pass_all_k: dict[int, float]
    worst_case_pass_at_k: dict[int, float]
    worst_case_pass_all_k: dict[int, float]
    by_milestone: dict[str, float]
    """The mean share of the milestone's weight."""
    items: dict[str, int]
    """How many of the assignments' items have each status."""
    reads: int
    """The reads that the graded episodes of assignments made."""
    by_budget: dict[str, AtBudget]
    by_complication: dict[str, Outcomes]
    by_workflow: dict[str, Group]
    by_tier: dict[str, Group]
    by_twist: dict[str, Group]
    causes: dict[str, int]
    """The number of failed episodes with each cause, commonest first."""
    ends: dict[str, int]
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cost: float | None
    discarded_cost: float
    """The cost of plays that ended in error and were replaced. It is no part of `cost`."""
    seconds: float | None
    served_models: list[str]


@dataclass(frozen=True)
class Comparison:
    """Two runs on the tasks that they share: on how many the second did better and worse, and by how much overall."""

    tasks: int
    better: int
    worse: int
    difference: Estimate


def _strict_pass(result: EpisodeResult) -> bool:
    return result.outcome == "pass"


def _tries(
    results: Iterable[EpisodeResult], errors_fail: bool = False, passed: Callable[[EpisodeResult], bool] = _strict_pass
) -> dict[str, Tries]:
    """The attempts and passes at each task. An episode in error is left out or, with `errors_fail`, is a failure."""
    counted = (result for result in results if result.verdict or errors_fail)
    return by_task((result, 1, int(passed(result))) for result in counted)


def _group(results: Sequence[EpisodeResult]) -> Group:
    scores = [result.verdict.score for result in results if result.verdict]
    return Group(
        episodes=len(results),
        errors=len(results) - len(scores),
        strict_pass_rate=pass_rate([*_tries(results).values()]) if scores else None,
        worst_case_rate=fmean(task.rate for task in _tries(results, errors_fail=True).values()) if results else None,
        mean_score=fmean(scores) if scores else None,
    )


def _groups(results: Sequence[EpisodeResult], names: Callable[[EpisodeResult], Iterable[str]]) -> dict[str, Group]:
    """The figures of each group. `names` gives the groups to which an episode belongs."""
    grouped: dict[str, list[EpisodeResult]] = {}
    for result in results:
        for name in names(result):
            grouped.setdefault(name, []).append(result)
    return {name: _group(members) for name, members in grouped.items()}


def summarize(results: Sequence[EpisodeResult]) -> Summary:
    whole, tasks = _group(results), [*_tries(results).values()]
    at_worst = [*_tries(results, errors_fail=True).values()]
    timed = [result.seconds for result in results if result.seconds is not None]
    verdicts = [result.verdict for result in results if result.verdict]
    most_attempts = max((task.attempts for task in tasks), default=0)
    ks = list(range(1, min(most_attempts, _MOST_K) + 1))
    if most_attempts > _MOST_K:
        ks.append(most_attempts)
    shares = [
        {each.name: each.score / each.weight for each in verdict.milestones}
        for verdict in verdicts
        if verdict.milestones
    ]
    causes = Counter(cause for result in results for cause in causes_of(result))
    right = [*_tries(results, passed=records_right).values()]
    right_at_worst = _tries(results, errors_fail=True, passed=records_right).values()
    return Summary(
        episodes=whole.episodes,
        strict_passes=sum(verdict.reward for verdict in verdicts),
        errors=whole.errors,
        strict_pass_rate=whole.strict_pass_rate,
        worst_case_rate=whole.worst_case_rate,
        records_right_rate=pass_rate(right) if right else None,
        worst_case_records_right_rate=fmean(task.rate for task in right_at_worst) if results else None,
        mean_score=whole.mean_score,
        pass_at_k={k: pass_at(tasks, k) for k in ks},
        pass_all_k={k: pass_all(tasks, k) for k in ks},
        worst_case_pass_at_k={k: pass_at(at_worst, k) for k in ks},
        worst_case_pass_all_k={k: pass_all(at_worst, k) for k in ks},
        by_milestone={name: fmean(share[name] for share in shares) for name in WEIGHTS if shares},
        items=dict(Counter[str](item.status for verdict in verdicts for item in verdict.items).most_common()),
        reads=sum(verdict.reads or 0 for verdict in verdicts),
        by_budget=by_budget(results),
        by_complication=by_complication(results),
        by_workflow=_groups(results, lambda result: [result.workflow]),
        by_tier=_groups(results, lambda result: [result.tier]),
        by_twist=_groups(results, lambda result: result.twists),
        causes=dict(causes.most_common()),
        ends=dict(Counter(result.end or "error" for result in results).most_common()),
        calls=sum(result.calls for result in results),
        **asdict(total(results)),
        discarded_cost=round(math.fsum(result.discarded_cost for result in results), 10),
        seconds=round(math.fsum(timed), 3) if len(timed) == len(results) else None,
        served_models=sorted({model for result in results for model in result.served_models}),
    )


def compare(
    first: Sequence[EpisodeResult], second: Sequence[EpisodeResult], errors_fail: bool = False
) -> Comparison | None:
    """Compares two runs on the tasks that both graded or, with `errors_fail`, both played. None if there are none."""
    theirs = _tries(second, errors_fail)
    pairs = [(tries, theirs[task]) for task, tries in _tries(first, errors_fail).items() if task in theirs]
    better = sum(1 for before, after in pairs if after.rate > before.rate)
    worse = sum(1 for before, after in pairs if after.rate < before.rate)
    return Comparison(len(pairs), better, worse, paired_difference(pairs)) if pairs else None
