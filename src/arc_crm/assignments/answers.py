"""What is due for one case and why, and how far someone could get with it who lacks its records or its rules."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

from arc_crm.assignments.history.facts import Fact, Facts, Rule, Statement, Unknown
from arc_crm.assignments.history.history import History
from arc_crm.assignments.job import Candidate, Job
from arc_crm.core.errors import WorkflowError
from arc_crm.tasks.task import Call

_MOST_DOUBTS = 6
"""Of a case with more statements in doubt, the others are taken as known. That only flatters a guesser."""
SURE_ENOUGH = 0.8
"""Above this chance of being right, signing off pays."""


@dataclass(frozen=True, eq=False)
class Answer:
    """The right result of one case."""

    job: Job
    history: History
    candidate: Candidate

    @property
    def about(self) -> str:
        return self.candidate.about

    @cached_property
    def _decided(self) -> tuple[list[Call], Facts]:
        """The right calls, and the view from which they were decided."""
        facts = self.history.view()
        calls = self.job.decide(facts, self.about)
        if not (isinstance(calls, list) and all(isinstance(call, Call) for call in calls)):
            raise WorkflowError(f"`decide` gives a list of arc_crm.Call, and that of {self.job.name} gave {calls!r}.")
        return calls, facts

    @property
    def right(self) -> list[Call]:
        """The writes that are due, one for each item."""
        return self._decided[0]

    @property
    def working(self) -> list[str]:
        return list(dict.fromkeys(self._decided[1].working))

    @property
    def consulted(self) -> list[Fact]:
        return list(self._decided[1].given)

    @property
    def rules_consulted(self) -> list[Rule]:
        return list(self._decided[1].rules_given)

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
        """This case's writes under each way of treating all cases alike.

        A blanket is given the right figures, which only makes it stronger.
        """
        return self.job.blanket(self.history.view(), self.about)

    @cached_property
    def _due_without(self) -> dict[Fact, list[Call] | None]:
        """For each fact that was consulted, what would be due without it, or None if nothing could be decided."""

        def without(fact: Fact) -> list[Call] | None:
            try:
                return self.job.decide(self.history.view(lambda other: other is not fact), self.about)
            except Unknown:
                return None

        return {fact: without(fact) for fact in self.consulted}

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
    def _other_ways(self) -> list[dict[Rule, str]]:
        """The sets of options that would give another answer.

        Most have one. Where two rules each keep a record from counting, the second is consulted only once the first has
        another option, and then both are in the set.
        """

        def extending(
            options: dict[Rule, str], rules: Sequence[Rule], tried: Sequence[Rule]
        ) -> Iterator[dict[Rule, str]]:
            for way in (options | {rule: option} for rule in rules for option in rule.options):
                facts = self.history.view(rules=way)
                if self.job.decide(facts, self.about) != self.right:
                    yield way
                elif further := [rule for rule in facts.rules_given if rule not in tried]:
                    yield from extending(way, further, [*tried, *further])

        return list(extending({}, self.rules_consulted, self.rules_consulted))

    @cached_property
    def deciding_rules(self) -> list[Rule]:
        """The rules of which another option would give another answer."""

        def decides(rule: Rule) -> bool:
            views = (self.history.view(rules={rule: option}) for option in rule.options)
            return any(self.job.decide(facts, self.about) != self.right for facts in views)

        return list(filter(decides, self.rules_consulted))

    @property
    def jointly_deciding_rules(self) -> list[Rule]:
        """The further rules, which would give another answer only if several had another option."""
        rules = dict.fromkeys(rule for way in self._other_ways for rule in way)
        return [rule for rule in rules if rule not in self.deciding_rules]

    @cached_property
    def telling(self) -> list[Fact]:
        """The facts that decide the answer, or that would under other rules."""

        def would_decide(fact: Fact, rules: Mapping[Rule, str]) -> bool:
            views = (self.history.view(knows, rules) for knows in (None, lambda other: other is not fact))
            with_it, without = (self.job.decide(facts, self.about) for facts in views)
            return with_it != without

        deciding, ways = self.deciding(), self._other_ways
        marked = (fact for fact in self.consulted if fact in self.history.marks)
        return [fact for fact in marked if fact in deciding or any(would_decide(fact, rules) for rules in ways)]

    @cached_property
    def _met(self) -> tuple[list[Statement], frozenset[str | Rule]]:
        """The case's `doubts` and its `kinds`, which are what `decide` meets if none is settled, and if all are."""
        doubts: dict[Statement, None] = {}
        marks, kinds = self.history.marks, set[str | Rule]()

        def suppose(is_settled: bool, statement: Statement) -> bool:
            doubts[statement] = None
            return is_settled

        for is_settled in (False, True):
            view = self.history.supposing(partial(suppose, is_settled))
            self.job.decide(view, self.about)
            kinds.update(
                view.rules_given, (marks[fact].complication for fact in (*doubts, *view.given) if fact in marks)
            )
        return list(doubts)[:_MOST_DOUBTS], frozenset(kinds)

    @property
    def doubts(self) -> list[Statement]:
        """The statements that the case may turn on, and of which only their records tell whether they are settled."""
        return self._met[0]

    @property
    def kinds(self) -> frozenset[str | Rule]:
        """The complications and the rules that it may turn on, however its statements came out."""
        return self._met[1]

    def supposing(self, outcomes: Sequence[bool], rules: Mapping[Rule, str] | None = None) -> list[Call]:
        """What would be due if each of the `doubts` were settled or not, as given, and under these rules."""
        supposed = dict(zip(self.doubts, outcomes, strict=True))
        return self.job.decide(self.history.supposing(lambda said: supposed.get(said, said.settled), rules), self.about)

    @cached_property
    def possible(self) -> dict[tuple[bool, ...], str]:
        """For each way in which the `doubts` could have come out, what would be due, as text to compare."""
        return {way: repr(self.supposing(way)) for way in product((False, True), repeat=len(self.doubts))}

    @cached_property
    def needs_opening(self) -> bool:
        """Whether no guess from its rows and headers is sure enough to sign off."""
        return max(Counter(self.possible.values()).values()) / len(self.possible) < SURE_ENOUGH
