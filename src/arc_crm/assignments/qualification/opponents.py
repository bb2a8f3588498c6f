"""Three opponents who must do badly: a stranger, who lacks the company's rules, a skimmer, who opens no record, and a
memoriser, who knows only the sentences of other companies.

Each task notes how they would fare in it, and a job is judged over all its companies in a set. What they learn from
some companies, they use only in others.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

from arc_crm.assignments.answers import SURE_ENOUGH, Answer
from arc_crm.assignments.design import Design
from arc_crm.assignments.history.facts import Rule
from arc_crm.assignments.qualification.memoriser import Sentences, share_known
from arc_crm.tasks.qualification import OpponentScore
from arc_crm.tasks.verdict import WRONG_SIGN_OFF

FEWEST_COMPANIES = 10
"""Over fewer, luck would decide."""
_MOST_CASES_RIGHT, _MOST_STRICT_PASSES, _MOST_NET, _MOST_KNOWN = 0.7, 0.05, 0.15, 0.2

RuleSet = Mapping[str, str]
"""By each rule's name, an option."""


class Fork(NamedTuple):
    """A rule on which it depends whether a case comes out right, and how it goes on under each option."""

    rule: str
    branches: dict[str, "Fork | bool"]


class Skimmed(NamedTuple):
    """A case as the skimmer sees it.

    It is told all but whether each statement is settled: what it is about, who made it, where, and with what figures.
    """

    kinds: tuple[str, ...]
    possible: dict[tuple[bool, ...], str]
    """What would be due for each way in which the statements could have come out."""
    actual: tuple[bool, ...]

    def matters(self, position: int) -> bool:
        """Whether the result would differ if that statement alone had come out the other way."""
        flipped = tuple(outcome != (number == position) for number, outcome in enumerate(self.actual))
        return self.possible[flipped] != self.possible[self.actual]


@dataclass(frozen=True)
class Sample:
    """What the opponents need of one large task."""

    job: str
    company: str
    rules: dict[str, str]
    under_other_rules: list[Fork | bool]
    skimmed: list[Skimmed]
    sentences: Sentences

    @classmethod
    def of(cls, made: Design) -> Self:
        history, marks = made.company.history, made.company.history.marks
        rules = {rule.name: history.rule(rule) for job in (made.job, *made.job.builds_on) for rule in job.rules}
        skimmed = [
            Skimmed(
                tuple(marks[said].complication for said in answer.doubts),
                answer.possible,
                tuple(said.settled for said in answer.doubts),
            )
            for answer in made.answers
        ]
        under_other_rules = [_under(answer, {}) for answer in made.answers]
        return cls(made.job.name, history.seed, rules, under_other_rules, skimmed, Sentences.of(made))

    def right_under(self, rules: RuleSet) -> list[bool]:
        """Whether a stranger with these rules gets each case right."""
        outcomes = []
        for outcome in self.under_other_rules:
            step = outcome
            while isinstance(step, Fork):
                step = step.branches[rules[step.rule]]
            outcomes.append(step)
        return outcomes

    @classmethod
    def judge(cls, samples: Sequence[Self]) -> Iterator[OpponentScore]:
        by_job: dict[str, dict[str, Sample]] = defaultdict(dict)
        # The three large tiers are one task, which must count once.
        for sample in samples:
            by_job[sample.job][sample.company] = sample
        for job, by_company in by_job.items():
            if len(by_company) >= FEWEST_COMPANIES:
                yield from _scores(job, [by_company[company] for company in sorted(by_company)])


def _under(answer: Answer, fixed: dict[Rule, str]) -> Fork | bool:
    """Whether the case comes out right under every set of rules that has these options."""
    facts = answer.history.view(rules=fixed)
    is_right = answer.job.decide(facts, answer.about) == answer.right
    if (rule := next((rule for rule in facts.rules_given if rule not in fixed), None)) is None:
        return is_right
    first, *others = branches = [_under(answer, fixed | {rule: option}) for option in rule.options]
    return (
        first
        if all(other == first for other in others)
        else Fork(rule.name, dict(zip(rule.options, branches, strict=True)))
    )


def _scores(job: str, samples: list[Sample]) -> Iterator[OpponentScore]:
    halves = ((samples[::2], samples[1::2]), (samples[1::2], samples[::2]))
    strangers = {
        "a stranger": [task.right_under(other.rules) for task in samples for other in samples if other is not task],
        "a stranger with the best rules": [
            task.right_under(best) for fitted, played in halves if (best := _best_rules(fitted)) for task in played
        ],
    }
    for name, tasks in strangers.items():
        right, passes = fmean(case for task in tasks for case in task), sum(map(all, tasks))
        yield OpponentScore(job, name, "cases right", round(right, 3), _MOST_CASES_RIGHT, right < _MOST_CASES_RIGHT)
        # In twenty tasks or fewer, the share can't tell one lucky pass from a habit.
        share, is_rare = round(passes / len(tasks), 3), passes / len(tasks) < _MOST_STRICT_PASSES or passes == 1
        yield OpponentScore(job, name, "strict passes", share, _MOST_STRICT_PASSES, is_rare)
    net = fmean(points for fitted, played in halves for points in _skim(_chances(fitted), played))
    yield OpponentScore(job, "a skimmer", "net", round(net, 3), _MOST_NET, net <= _MOST_NET)
    known = share_known([task.sentences for task in samples])
    yield OpponentScore(job, "a memoriser", "sentences known", round(known, 3), _MOST_KNOWN, known < _MOST_KNOWN)


def _best_rules(samples: Sequence[Sample]) -> RuleSet:
    """The rules that get the most of these tasks' cases right: the best company's, improved one rule at a time."""

    def score(rules: RuleSet) -> int:
        return sum(sum(task.right_under(rules)) for task in samples)

    options = dict.fromkeys(option for task in samples for option in task.rules.items())
    best = max((task.rules for task in samples), key=score)
    while score(better := max((best | {rule: option} for rule, option in options), key=score)) > score(best):
        best = better
    return best


def _chances(samples: Sequence[Sample]) -> dict[str, float]:
    """For each kind of statement, how often one that mattered in these tasks was settled."""
    counts = Counter(
        (kind, case.actual[position])
        for task in samples
        for case in task.skimmed
        for position, kind in enumerate(case.kinds)
        if case.matters(position)
    )
    # One more of each keeps a rare kind from looking certain.
    return {kind: (counts[kind, True] + 1) / (counts[kind, True] + counts[kind, False] + 2) for kind, _ in counts}


def _skim(chances: Mapping[str, float], samples: Sequence[Sample]) -> Iterator[int]:
    """The skimmer's points for each case. It signs off its best guess where that pays, and else hands the case back."""
    for case in (case for task in samples for case in task.skimmed):
        odds: dict[str, float] = defaultdict(float)
        for way, due in case.possible.items():
            settled = (chances.get(kind, 0.5) for kind in case.kinds)
            odds[due] += math.prod(
                chance if outcome else 1 - chance for chance, outcome in zip(settled, way, strict=True)
            )
        guess = max(odds, key=odds.__getitem__)
        if odds[guess] <= SURE_ENOUGH:
            yield 0
        else:
            yield 1 if guess == case.possible[case.actual] else WRONG_SIGN_OFF
