"""Choosing the cases that a request is about. The company is drawn first, and the request is fitted to it.

A large request's cases are ranked by what they could turn on, and never by how that came out. So among cases that look
alike, a fact and its twin are as likely as they were drawn to be.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, product

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.history.facts import Rule
from arc_crm.assignments.history.history import History
from arc_crm.assignments.job import Job, Listing
from arc_crm.assignments.tiers import LARGE, SMALL, Tier
from arc_crm.core.dice import Dice

MOST_CASES = 25
NAIVE_SHARES = (0.2, 0.6)
"""The least and the most of a large task's items that the naive agent gets right."""
_LISTS_TRIED = 200
_MOST_SIZED_UP = 70
"""How many of the cases that need a record opened are ranked for a large request."""
_FEWEST_TO_CHOOSE_FROM = 6
_STRANGERS = 6
_ENOUGH = 0.6
"""A case that other rules get wrong more often than this is no better for it, which leaves room for variety."""


@dataclass(frozen=True)
class Request:
    """The cases that a colleague asks about, and how they are described if they aren't named."""

    answers: list[Answer]
    listing: Listing | None = None

    @property
    def candidates(self) -> list[str]:
        return [answer.about for answer in self.answers]

    @property
    def excess_plain(self) -> int:
        """How many cases over a tenth can be settled without opening a record."""
        return max(0, sum(not answer.needs_opening for answer in self.answers) - len(self.answers) // 10)


def choose(job: Job, history: History, tier: Tier, is_complicated: bool) -> Request | None:
    """A request that suits the tier, or None if the company allows none.

    `is_complicated` is for `easy`, whose work has one complication or none.
    """
    dice = history.dice.fork(f"request/{job.name}")
    answers = dice.shuffled(Answer(job, history, candidate) for candidate in job.eligible(history))
    if tier.size is SMALL:
        return _easy(answers, dice, tier, is_complicated)
    if tier.size is LARGE:
        return _large(job, answers, dice, tier)
    requests = _medium(job, history, answers, dice, tier)
    return next((request for request in requests if not _shortfall(request.answers, tier)), None)


def _shortfall(answers: Sequence[Answer], tier: Tier) -> float:
    """How far a request for these cases is from suiting a tier above `easy`, roughly in items. It is 0 if it suits.

    The naive agent and every blanket must fail it.
    """
    items = sum(len(answer.right) for answer in answers)
    shortfall: float = max(0, tier.items.start - items, items - tier.items[-1]) + max(0, len(answers) - MOST_CASES)
    if not answers:
        return shortfall
    shortfall += all(answer.naive == answer.right for answer in answers)
    shortfall += sum(all(answer.blankets[way] == answer.right for answer in answers) for way in answers[0].blankets)
    if tier.size is LARGE:
        naive = sum(call in answer.naive for answer in answers for call in answer.right)
        shortfall += max(0, NAIVE_SHARES[0] * items - naive, naive - NAIVE_SHARES[1] * items)
    return shortfall


def _easy(answers: Sequence[Answer], dice: Dice, tier: Tier, is_complicated: bool) -> Request | None:
    """One case where something is due, and sometimes a second where plainly nothing is."""
    for answer in answers:
        fits = len(answer.right) in tier.items and (answer.naive != answer.right) == is_complicated
        if fits and len(answer.complications()) == is_complicated:
            idle = (other for other in answers if not other.right and not other.naive and not other.complications())
            second = next(idle, None) if dice.chance(0.35) else None
            return Request(dice.shuffled([answer, second] if second else [answer]))
    return None


def _medium(job: Job, history: History, answers: Sequence[Answer], dice: Dice, tier: Tier) -> Iterator[Request]:
    """The requests to try at `medium`: any that describe their clients, and then lists of names."""
    by_id = {answer.about: answer for answer in answers}
    for listing in dice.shuffled(job.listings(history)):
        yield Request([by_id[client_id] for client_id in listing.client_ids], listing)
    for _ in range(_LISTS_TRIED):
        yield Request(dice.sample(answers, dice.between(tier.items.start, tier.items.stop)))


def _large(job: Job, answers: Sequence[Answer], dice: Dice, tier: Tier) -> Request | None:
    """The request for a large tier, if the company allows one.

    All but a tenth of its cases need a record opened. A job that has few such cases, as one without statements, takes
    those that have a complication or a twin first.
    """

    def strictly(chosen: Sequence[Answer]) -> float:
        return _shortfall(chosen, tier) + Request(list(chosen)).excess_plain

    count, (to_open, plain) = dice.pick(job.large_request), sized_up(answers)
    if len(to_open) >= _FEWEST_TO_CHOOSE_FROM:
        ranked = by_merit(job, to_open, dice)
        count = min(count, len(ranked))
        few = _plain_ones(job, plain, ranked[:count], dice)[: count // 10 - dice.chance(0.25) if count >= 10 else 0]
        if request := _fitted([*few, *ranked[: count - len(few)]], ranked[count - len(few) :], dice, strictly):
            return request
    ranked = sorted(answers, key=_interest, reverse=True)
    return _fitted(ranked[:count], ranked[count:], dice, partial(_shortfall, tier=tier))


def sized_up(answers: Sequence[Answer]) -> tuple[list[Answer], list[Answer]]:
    """Enough of the cases that need a record opened, and the plain ones that were met on the way."""
    to_open, plain = list[Answer](), list[Answer]()
    for answer in answers:
        (to_open if answer.needs_opening else plain).append(answer)
        if len(to_open) == _MOST_SIZED_UP:
            break
    return to_open, plain


def by_merit(job: Job, answers: Sequence[Answer], dice: Dice) -> list[Answer]:
    """The cases, with those first that turn most on the company's rules and add most variety."""
    strangers = _strangers(job, dice)
    return _varied({answer: min(_ENOUGH, _depends_on_rules(answer, strangers, dice)) for answer in answers}, dice)


def _plain_ones(job: Job, plain: Sequence[Answer], others: Sequence[Answer], dice: Dice) -> list[Answer]:
    """The cases that need no record opened. The job's own complications go first, and those that the others lack.

    Some complications can be seen from the rows alone, and come up nowhere else.
    """
    met = {name for answer in others for name in answer.complications()}
    one_of_each = {answer.complications(): answer for answer in plain if answer.naive != answer.right}.values()
    first = sorted(
        dice.shuffled(one_of_each),
        key=lambda answer: (not set(answer.rules_consulted) <= set(job.rules), met >= set(answer.complications())),
    )
    return list(dict.fromkeys([*first, *plain]))


def _interest(answer: Answer) -> tuple[bool, bool]:
    marked = [fact for fact in answer.consulted if fact in answer.history.marks]
    return any(fact.in_passing for fact in marked), bool(marked)


def _strangers(job: Job, dice: Dice) -> list[dict[Rule, str]]:
    """Other companies' rules, among which every option is as common as any other."""
    rules = [rule for part in (job, *job.builds_on) for rule in part.rules]
    drawn = {rule: dice.shuffled(option for option, _ in zip(cycle(rule.options), range(_STRANGERS))) for rule in rules}
    return [{rule: options[number] for rule, options in drawn.items()} for number in range(_STRANGERS)]


def _depends_on_rules(answer: Answer, strangers: Sequence[dict[Rule, str]], dice: Dice) -> float:
    """About how often another company's rules would get the case wrong, over the ways in which it could come out."""
    tried = list(product(dice.sample(answer.possible, 2 if len(answer.doubts) < 2 else 4), strangers))
    return sum(repr(answer.supposing(way, rules)) != answer.possible[way] for way, rules in tried) / len(tried)


def _varied(merits: dict[Answer, float], dice: Dice) -> list[Answer]:
    """The cases by merit, save that a complication or a rule counts for less each time that it has come up."""
    left = {answer: merit + dice.between(0, 20) / 100 for answer, merit in merits.items()}
    ranked, seen = [], Counter[str | Rule]()
    while left:
        best = max(
            left, key=lambda answer: left[answer] + 0.4 / (1 + min(map(seen.__getitem__, answer.kinds), default=9))
        )
        ranked.append(best)
        seen.update(best.kinds)
        del left[best]
    return ranked


def _fitted(
    chosen: list[Answer], spare: Sequence[Answer], dice: Dice, shortfall: Callable[[Sequence[Answer]], float]
) -> Request | None:
    """The request for these cases, after as few changes as bring its shortfall to 0.

    It tries each spare case in place of another, and then leaving cases out. The last are the first to go.
    """
    for added in (*([answer] for answer in spare), *([] for _ in chosen)):
        if not (now := shortfall(chosen)):
            return Request(dice.shuffled(chosen))
        changes = ([*added, *chosen[:position], *chosen[position + 1 :]] for position in reversed(range(len(chosen))))
        chosen = next((changed for changed in changes if shortfall(changed) < now), chosen)
    return None
