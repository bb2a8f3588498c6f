"""A run's figures, and the comparison of two runs. An episode without a verdict counts only in the worst case."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean

from arc_crm.agents.usage import total
from arc_crm.core.canonical import Record, counted, digest
from arc_crm.core.statistics import Estimate, mean_net, net_difference, paired_difference, pass_all, pass_at, pass_rate
from arc_crm.families import metric_named, metrics
from arc_crm.runs.causes import causes_of, records_right
from arc_crm.runs.records import EpisodeResult, Settings
from arc_crm.runs.spending import Spending
from arc_crm.runs.tally import (
    Measure,
    Tally,
    cases_right,
    graded_tries,
    items_right,
    net,
    signed_off,
    strict_pass,
    tally,
)
from arc_crm.tasks.metric import GradedTask
from arc_crm.tasks.verdict import WRONG_SIGN_OFF

_MOST_K = 16


@dataclass(frozen=True)
class Group:
    """The headline figures of some episodes, such as those of one workflow, tier or twist."""

    episodes: int
    errors: int
    ungraded: int
    """The episodes that ended in error, are unplayed or are damaged."""
    strict_pass_rate: Estimate | None
    worst_case_rate: float
    mean_score: float | None
    net: Estimate | None
    """The mean over the tasks that have cases. None if there are none, and so are the next three."""
    worst_case_net: float | None
    cases_right: Estimate | None
    signed_off: Estimate | None


@dataclass(frozen=True)
class Summary:
    """All of a run's figures."""

    agent: str
    isolated: bool
    episodes: int
    strict_passes: int
    errors: int
    unplayed: int
    damaged: int
    """The episodes that were left out: a file is damaged or missing, or they were copied from elsewhere."""
    notes: list[str]
    """What a reader must know of what the figures cover. Every output gives them."""
    headline: str
    """The name of the figure that a gate goes by: `net` where every task has one, and else `strict_pass_rate`."""
    digest: str
    """A hash of what was done in each episode, and of what that earned."""
    strict_pass_rate: Estimate | None
    worst_case_rate: float
    """The strict pass rate with every episode that has no verdict counted as a failure."""
    items_right: Estimate | None
    """Each assignment's share of items right, as a mean over those tasks."""
    worst_case_items_right: float | None
    """None if the run has no assignment."""
    net: Estimate | None
    """As in `Group`, and so are the next three."""
    worst_case_net: float | None
    cases_right: Estimate | None
    signed_off: Estimate | None
    records_right_rate: Estimate | None
    """How often the records ended up right with nothing else touched, whatever was read and reported."""
    worst_case_records_right_rate: float
    mean_score: float | None
    pass_at_k: dict[int, float]
    pass_all_k: dict[int, float]
    worst_case_pass_at_k: dict[int, float]
    worst_case_pass_all_k: dict[int, float]
    figures: Record
    """Each metric's own figures, such as `by_milestone` and `by_budget`."""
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
    """What was paid for and is in no result: plays that were cut short or replaced, and replies that failed."""
    discarded_tokens: int
    seconds: float | None
    served_models: list[str]

    @property
    def ungraded(self) -> int:
        return self.errors + self.unplayed + self.damaged

    def to_dict(self) -> Record:
        """The summary as JSON data, with each metric's figures at the top level."""
        plain = asdict(self)
        figures: Record = plain.pop("figures")
        return plain | figures


@dataclass(frozen=True)
class Comparison:
    """Two runs on the tasks that they share: on how many the second did better and worse, and by how much overall."""

    tasks: int
    better: int
    worse: int
    difference: Estimate
    items_right: "Comparison | None" = None
    """The same by the share of items right, on the assignments among those tasks."""
    net: "Comparison | None" = None
    """The same by the net, on those that have cases, and so are the next two."""
    cases_right: "Comparison | None" = None
    signed_off: "Comparison | None" = None


def _rate(tasks: Iterable[Tally], measure: Measure = strict_pass) -> Estimate | None:
    tries = graded_tries(tasks, measure)
    return pass_rate(tries) if tries else None


def _worst_case(tasks: Sequence[Tally], measure: Measure = strict_pass) -> float:
    return fmean(task.tries(measure, at_worst=True).rate for task in tasks)


def _group(tasks: Sequence[Tally]) -> Group:
    results = [result for task in tasks for result in task.results]
    scores = [result.verdict.score for result in results if result.verdict]
    with_cases = [task for task in tasks if task.has_net]
    # A task without a verdict can't tell whether it has cases, and a run's assignments are all of one version.
    assignments = [task for task in tasks if task.has_net or (task.is_assignment and not task.graded)]
    return Group(
        episodes=len(results),
        errors=len(results) - len(scores),
        ungraded=sum(task.planned for task in tasks) - len(scores),
        strict_pass_rate=_rate(tasks),
        worst_case_rate=_worst_case(tasks),
        mean_score=fmean(scores) if scores else None,
        net=mean_net(graded_tries(with_cases, net), WRONG_SIGN_OFF) if with_cases else None,
        worst_case_net=_worst_case(assignments, net) if with_cases else None,
        cases_right=_rate(with_cases, cases_right),
        signed_off=_rate(with_cases, signed_off),
    )


def _groups(tasks: Sequence[Tally], names: Callable[[Tally], Iterable[str]]) -> dict[str, Group]:
    """The figures of each group. `names` gives the groups to which a task belongs."""
    grouped: dict[str, list[Tally]] = {}
    for task in tasks:
        for name in names(task):
            grouped.setdefault(name, []).append(task)
    return {name: _group(members) for name, members in grouped.items()}


def served_models(results: Iterable[EpisodeResult]) -> list[str]:
    """The server's names for the models that earned these verdicts."""
    return sorted({model for result in results if result.verdict for model in result.served_models})


def _notes(results: Sequence[EpisodeResult], unplayed: int, damaged: int) -> list[str]:
    cut_short, models = sum(result.end == "cost" for result in results), served_models(results)
    silent = sum(1 for result in results if result.verdict and result.cost is None)
    notes = {
        f"{counted(unplayed, 'episode')} unplayed": unplayed,
        f"{counted(damaged, 'episode')} damaged": damaged,
        f"{counted(cut_short, 'episode')} cut short by --max-cost": cut_short,
        f"played by {len(models)} models: {', '.join(models)}": len(models) > 1,
        f"the cost leaves out {counted(silent, 'episode')} with no usage": silent and total(results).cost is not None,
    }
    return [note for note, applies in notes.items() if applies]


def _figures_of_each_metric(tasks: Sequence[Tally]) -> Record:
    graded = [
        GradedTask(task.tier, first.cluster, first.par, verdicts, first.apprentice_by_shift)
        for task in tasks
        if (verdicts := [result.verdict for result in task.results if result.verdict])
        for first in task.results[:1]
    ]
    figures: Record = {}
    for metric in metrics():
        figures |= metric.figures([task for task in graded if metric_named(task.verdicts[0].metric) is metric])
    return figures


def outcome_of(result: EpisodeResult) -> tuple[object, ...]:
    """What a run's digest covers of an episode: its task, what was done in it, and what that earned."""
    earned = ("state_sha256", "trace_sha256", "strict_pass", "score", "net")
    verdict = [getattr(result.verdict, name) for name in earned] if result.verdict else []
    return result.task_id, result.attempt, result.scenario_sha256, *verdict


def digest_of(results: Iterable[EpisodeResult]) -> str:
    in_order = sorted(results, key=lambda result: (result.task_id, result.attempt))
    return digest(list(map(outcome_of, in_order)))[:16]


def summarize(
    settings: Settings,
    results: Sequence[EpisodeResult],
    damaged: int,
    spending: Spending,
    planned: Mapping[str, int] | None = None,
) -> Summary:
    """The figures of a run that has these results, and so many episodes that had to be left out."""
    tasks = tally(settings, results, planned)
    whole, graded = _group(tasks), graded_tries(tasks)
    at_worst = [task.tries(at_worst=True) for task in tasks]
    assignments = [task for task in tasks if task.is_assignment]
    unplayed = whole.ungraded - whole.errors - damaged
    timed = [result.seconds for result in results if result.seconds is not None]
    verdicts = [result.verdict for result in results if result.verdict]
    most_attempts = max((task.attempts for task in graded), default=0)
    ks = list(range(1, min(most_attempts, _MOST_K) + 1))
    if most_attempts > _MOST_K:
        ks.append(most_attempts)
    causes = Counter(cause for result in results for cause in causes_of(result))
    discarded = spending.discarded(results)
    return Summary(
        agent=settings.name,
        isolated=settings.isolated,
        episodes=whole.episodes,
        strict_passes=sum(verdict.reward for verdict in verdicts),
        errors=whole.errors,
        unplayed=unplayed,
        damaged=damaged,
        notes=_notes(results, unplayed, damaged),
        headline="net" if whole.net and len(assignments) == len(tasks) else "strict_pass_rate",
        digest=digest_of(results),
        strict_pass_rate=whole.strict_pass_rate,
        worst_case_rate=whole.worst_case_rate,
        items_right=_rate(assignments, items_right),
        worst_case_items_right=_worst_case(assignments, items_right) if assignments else None,
        net=whole.net,
        worst_case_net=whole.worst_case_net,
        cases_right=whole.cases_right,
        signed_off=whole.signed_off,
        records_right_rate=_rate(tasks, records_right),
        worst_case_records_right_rate=_worst_case(tasks, records_right),
        mean_score=whole.mean_score,
        pass_at_k={k: pass_at(graded, k) for k in ks},
        pass_all_k={k: pass_all(graded, k) for k in ks},
        worst_case_pass_at_k={k: pass_at(at_worst, k) for k in ks},
        worst_case_pass_all_k={k: pass_all(at_worst, k) for k in ks},
        figures=_figures_of_each_metric(tasks),
        by_workflow=_groups(tasks, lambda task: [task.workflow]),
        by_tier=_groups(tasks, lambda task: [task.tier]),
        by_twist=_groups(tasks, lambda task: task.twists),
        causes=dict(causes.most_common()),
        ends=dict(Counter(result.end or "error" for result in results).most_common()),
        calls=sum(result.calls for result in results),
        **asdict(total(results)),
        discarded_cost=discarded.cost or 0.0,
        discarded_tokens=discarded.tokens,
        seconds=round(math.fsum(timed), 3) if len(timed) == len(results) else None,
        served_models=sorted({model for result in results for model in result.served_models}),
    )


def compare(first: Sequence[Tally], second: Sequence[Tally], *, at_worst: bool = False) -> Comparison | None:
    """Compares two runs on the tasks that both graded or, `at_worst`, both played. None if there are none."""

    def counts(task: Tally) -> bool:
        return bool(task.results if at_worst else task.graded)

    def by(measure: Measure, shared: Sequence[tuple[Tally, Tally]]) -> Comparison | None:
        pairs = [
            (ours.tries(measure, at_worst=at_worst), other.tries(measure, at_worst=at_worst)) for ours, other in shared
        ]
        gains = [round(after.rate - before.rate, 10) for before, after in pairs]
        better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
        if not pairs:
            return None
        difference = net_difference(pairs, WRONG_SIGN_OFF) if measure is net else paired_difference(pairs)
        return Comparison(len(pairs), better, worse, difference)

    theirs = {task.identity: task for task in second if counts(task)}
    shared = [(task, theirs[task.identity]) for task in first if counts(task) and task.identity in theirs]
    strict = by(strict_pass, shared)
    assignments = [pair for pair in shared if pair[0].is_assignment]
    # At worst, a task that neither run graded counts too.
    with_cases = assignments if any(task.has_net for pair in assignments for task in pair) else []
    return strict and replace(
        strict,
        items_right=by(items_right, assignments),
        net=by(net, with_cases),
        cases_right=by(cases_right, with_cases),
        signed_off=by(signed_off, with_cases),
    )
