"""Choosing the candidates that a request names. The company is drawn first, and the request is fitted to it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from arc_crm.assignments.history.facts import Fact, Unknown
from arc_crm.assignments.history.history import History
from arc_crm.assignments.jobs.job import Candidate, Job, Request
from arc_crm.assignments.tiers import LARGE, SMALL, Tier
from arc_crm.core.canonical import in_series
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.tasks.task import Call

MOST_CANDIDATES = 25
NAIVE_SHARES = (0.2, 0.6)
"""The least and the most of a large task's items that the naive agent gets right."""
_NAMED_LISTS_TRIED = 200
_SHARE_OBVIOUS, _SHARE_BURIED = 0.22, 0.65


@dataclass(frozen=True, eq=False)
class Answer:
    """What is due for one candidate, and why."""

    job: Job
    history: History
    candidate: Candidate

    @property
    def about(self) -> str:
        return self.candidate.about

    @cached_property
    def _decided(self) -> tuple[list[Call], list[Fact]]:
        """The right calls, and the facts that were consulted for them."""
        facts = self.history.view()
        calls = self.job.decide(facts, self.about)
        if not (isinstance(calls, list) and all(isinstance(call, Call) for call in calls)):
            raise WorkflowError(f"`decide` gives a list of arc_crm.Call, and that of {self.job.name} gave {calls!r}.")
        return calls, list(facts.given)

    @property
    def right(self) -> list[Call]:
        """The writes that are due, one for each item."""
        return self._decided[0]

    @cached_property
    def naive(self) -> list[Call]:
        """The writes of an agent that knows only what the CRM's fields and the handbook show."""
        try:
            return self.job.decide(self.history.view(lambda fact: fact.in_crm), self.about)
        except Unknown as error:
            raise WorkflowError(
                f"The naive agent can't decide. {error} Set `in_crm = True` if a table shows it."
            ) from None

    @cached_property
    def blankets(self) -> dict[str, list[Call]]:
        """This candidate's writes under each way of treating all candidates alike.

        A blanket is given the right figures, which only makes it stronger.
        """
        return self.job.blanket(self.history.view(), self.about)

    @property
    def _consulted(self) -> list[Fact]:
        return self._decided[1]

    @cached_property
    def _due_without(self) -> dict[Fact, list[Call] | None]:
        """For each fact that was consulted, what would be due if it alone were unknown."""
        return {fact: self._decide_without(fact) for fact in self._consulted}

    def deciding(self, call: Call | None = None) -> list[Fact]:
        """The facts without any one of which this call would not be due or, with no call, the answer would differ."""
        if call is None:
            return [fact for fact, due in self._due_without.items() if due != self.right]
        return [fact for fact, due in self._due_without.items() if due is None or call not in due]

    def complications(self, call: Call | None = None) -> tuple[str, ...]:
        """The names of the complications that decide this call or, with no call, the whole answer."""
        marks = self.history.marks
        return tuple(dict.fromkeys(marks[fact].complication for fact in self.deciding(call) if fact in marks))

    @cached_property
    def has_twin(self) -> bool:
        """Whether any fact that was consulted for the answer is a twin."""
        marks = self.history.marks
        return any(marks[fact].is_twin for fact in self._consulted if fact in marks)

    @cached_property
    def kind(self) -> str | None:
        """How the candidate tests an agent, or None if it plainly needs nothing.

        Where nothing is due, it is "spared" if the naive agent would write, or else a "look-alike" if it has a twin.
        Where something is due, it is "obvious" if the naive agent gets it right, "buried" if a deciding fact is said
        only in passing, and otherwise "other".
        """
        if not self.right:
            if self.naive:
                return "spared"
            return "look-alike" if self.has_twin else None
        if self.naive == self.right:
            return "obvious"
        return "buried" if self.buried_facts else "other"

    @property
    def buried_facts(self) -> int:
        """How many of the facts that decide it are said only in passing."""
        return sum(fact.in_passing for fact in self.deciding())

    def _decide_without(self, fact: Fact) -> list[Call] | None:
        """What would be due if this one fact were unknown, or None if nothing could then be decided."""
        try:
            return self.job.decide(self.history.view(lambda other: other is not fact), self.about)
        except Unknown:
            return None


def naive_share(answers: Sequence[Answer]) -> float:
    """The share of the items that the naive agent gets right."""
    got_right = [call for answer in answers for call in answer.right if call in answer.naive]
    return len(got_right) / sum(len(answer.right) for answer in answers)


def choose(job: Job, history: History, tier: Tier, is_complicated: bool) -> tuple[Request, list[Answer]] | None:
    """The first request that suits the tier, with its candidates' answers. None if the company allows none.

    `is_complicated` is for `easy`, whose one item has one complication or none.
    """
    dice = history.dice.fork(f"request/{job.name}")
    answers = {candidate.about: Answer(job, history, candidate) for candidate in job.eligible(history)}
    requests: Iterator[Request]
    if tier.size is SMALL:
        shuffled = dice.fork("easy").shuffled(answers.values())
        requests = (_named(job, history, [answer]) for answer in shuffled if _is_easy(answer, is_complicated))
    else:
        requests = _requests(job, history, dice, tier, list(answers.values()))
    for request in requests:
        chosen = [answers[about] for about in request.candidates]
        if _suits(chosen, tier):
            return request, chosen
    return None


def _suits(answers: Sequence[Answer], tier: Tier) -> bool:
    """Whether a request for these candidates fits the tier.

    Above `easy`, the naive agent and every blanket must fail it.
    """
    if len(answers) > MOST_CANDIDATES or sum(len(answer.right) for answer in answers) not in tier.items:
        return False
    if tier.size is SMALL:
        return True
    if all(answer.naive == answer.right for answer in answers):
        return False
    if any(all(answer.blankets[way] == answer.right for answer in answers) for way in answers[0].blankets):
        return False
    return tier.size is not LARGE or NAIVE_SHARES[0] <= naive_share(answers) <= NAIVE_SHARES[1]


def _requests(job: Job, history: History, dice: Dice, tier: Tier, answers: Sequence[Answer]) -> Iterator[Request]:
    """The requests to try above `easy`: any that use a filter, unless the company is large, and then lists of names."""
    if tier.size is not LARGE:
        yield from dice.shuffled(job.by_filter(history))
    if not answers:
        return
    for _ in range(_NAMED_LISTS_TRIED):
        shuffled = dice.shuffled(answers)
        if tier.size is LARGE:
            items = dice.between(job.mix.fewest_items, job.mix.most_items)
            yield _named(job, history, dice.shuffled(_large_selection(job, shuffled, items)))
        else:
            yield _named(job, history, shuffled[: dice.between(tier.items.start, tier.items.stop)])


def _large_selection(job: Job, answers: Sequence[Answer], items: int) -> list[Answer]:
    """Chooses a large request's candidates: mostly those whose answer is buried in mail, chat, tickets or calls.

    Among candidates taken as they come, so few are buried that an agent which reads half of it all often passes.
    """
    chosen = _featured(job, answers)
    wanted = _still_wanted(job, chosen, items)
    none_is_buried = not any(answer.kind == "buried" for answer in answers)
    right_by_blanket, causes = Counter[str](), Counter[tuple[str, ...]]()

    # Three passes: the hard to guess with several buried facts, then any that is hard to guess, then any at all.
    for pass_number, answer in product((1, 2, 3), answers):
        if max(wanted.values()) <= 0:
            break
        kind = answer.kind
        if kind == "other" and none_is_buried and wanted["buried"] > 0:
            kind = "buried"
        if not kind or wanted[kind] <= 0 or answer in chosen or (pass_number == 1 and answer.buried_facts < 2):
            continue
        # If most look-alikes were real, or most answers had one cause, guessing would pay.
        is_hard_to_guess = answer.has_twin if answer.kind == "obvious" else causes[answer.complications()] < items / 5
        if pass_number < 3 and not is_hard_to_guess:
            continue
        # Treating every candidate alike must not get most of the items right.
        ways = [way for way, calls in answer.blankets.items() if calls and calls == answer.right]
        if all(right_by_blanket[way] < items / 2 for way in ways):
            right_by_blanket.update(ways)
            if cause := answer.complications():
                causes[cause] += 1
            wanted[kind] -= max(1, len(answer.right))
            chosen.append(answer)
    return chosen


def _featured(job: Job, answers: Sequence[Answer]) -> list[Answer]:
    """Chooses candidates so that each of the job's featured lists of complications is covered, where any can be.

    Of the first four that fit a list, it takes the one with the most buried facts.
    """
    chosen: list[Answer] = []
    for names in map(set, job.mix.featured):
        if all(names.isdisjoint(answer.complications()) for answer in chosen):
            fitting = islice((answer for answer in answers if names.intersection(answer.complications())), 4)
            chosen += sorted(fitting, key=lambda answer: -answer.buried_facts)[:1]
    return chosen


def _still_wanted(job: Job, featured: Sequence[Answer], items: int) -> dict[str, int]:
    """For each kind of answer, how many more items the request needs. A kind with nothing due counts candidates."""
    obvious = math.ceil(items * _SHARE_OBVIOUS)
    rest = items - obvious - sum(len(answer.right) for answer in featured)
    buried = min(rest, round(items * _SHARE_BURIED))
    spared = job.mix.spared - sum(answer.kind == "spared" for answer in featured)
    # Without those that need nothing and look as if they did, being named would give a candidate's answer away.
    left_alone = {"look-alike": job.mix.look_alikes, "spared": spared}
    return {"obvious": obvious, "buried": buried, "other": rest - buried, **left_alone}


def _is_easy(answer: Answer, is_complicated: bool) -> bool:
    """Whether something is due, with one complication that fools the naive agent or with none, as asked."""
    is_obvious = answer.naive == answer.right
    if not answer.right:
        return False
    if is_complicated:
        return not is_obvious and len(answer.complications()) == 1
    return is_obvious and not answer.complications()


def _named(job: Job, history: History, answers: Sequence[Answer]) -> Request:
    """The request that lists these candidates by name and id."""
    names = {answer.about: answer.candidate.short_name for answer in answers}
    text = job.ask(history, in_series([f"{name} ({about})" for about, name in names.items()]))
    return Request(text, tuple(names), named=job.named(history, names))
