"""Gates for continuous integration: a floor for a run's headline figure, and a comparison with an earlier run."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from arc_crm.core.canonical import counted
from arc_crm.core.errors import InputError
from arc_crm.core.statistics import chance_of_such_a_fall
from arc_crm.runs.summary import Summary
from arc_crm.runs.tally import Measure, Tally, net, strict_pass

_BEYOND_CHANCE = 0.05


def spelled(figure: str, value: float) -> str:
    """A value of the headline figure of this name."""
    return f"{value:.3f}" if figure == "net" else f"{value:.1%}"


def shortfall(summary: Summary, least: float) -> str | None:
    """Why a run doesn't clear a floor for its headline figure, or None if it does."""
    headline = summary.net if summary.headline == "net" else summary.strict_pass_rate
    if summary.ungraded or headline is None:
        return f"{counted(summary.ungraded, 'episode')} ended in error, or couldn't be graded or played."
    if round(headline.value, 10) < least:
        value, name = spelled(summary.headline, headline.value), summary.headline.replace("_", " ")
        return f"The {name} is {value}, which is under {spelled(summary.headline, least)}."
    return None


@dataclass(frozen=True)
class Fall:
    """One task on which a run did worse than its baseline, with its mean in each."""

    task_id: str
    before: float
    after: float


@dataclass(frozen=True)
class AgainstBaseline:
    """A run beside an earlier one, on the tasks that they share."""

    figure: str
    """`net` or `strict_pass_rate`."""
    tasks: int
    before: float
    after: float
    chance: float
    """Of so large a fall, if the two were one agent."""
    is_worse: bool
    """Whether it is worse beyond chance."""
    falls: list[Fall]
    """The largest first."""


def against_baseline(baseline: Sequence[Tally], run: Sequence[Tally]) -> AgainstBaseline:
    """Compares a run with a baseline. Raises InputError if they share no task.

    An episode of the run that has no verdict counts as a failure, or losing it would pass the gate.
    """
    graded = {task.task_id: task for task in baseline if task.graded}
    if not graded:
        raise InputError("The baseline has no verdict. Run its command again, to resume it.")
    pairs = [(graded[task.task_id], task) for task in run if task.task_id in graded]
    pairs = [(old, new) for old, new in pairs if not new.graded or new.identity == old.identity]
    if not pairs:
        raise InputError("The baseline has a verdict on none of the run's tasks, or on other versions of them.")
    measure: Measure = net if all(old.has_net for old, _ in pairs) else strict_pass
    values = [(old.values(measure), new.values(measure, at_worst=True)) for old, new in pairs]
    means = [Fall(new.task_id, *map(fmean, both)) for (_, new), both in zip(pairs, values, strict=True)]
    falls = sorted(
        (task for task in means if round(task.after - task.before, 10) < 0), key=lambda task: task.after - task.before
    )
    chance = chance_of_such_a_fall(values)
    return AgainstBaseline(
        figure="net" if measure is net else "strict_pass_rate",
        tasks=len(pairs),
        before=fmean(task.before for task in means),
        after=fmean(task.after for task in means),
        chance=chance,
        is_worse=chance <= _BEYOND_CHANCE,
        falls=falls,
    )
