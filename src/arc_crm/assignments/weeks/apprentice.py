"""The apprentice: a scripted newcomer who knows the trade and not the firm, and signs off only what it knows.

It knows the options that a firm may have for each rule. It reads as the job's reader would under each option that it
hasn't ruled out, and signs off a case only where they all agree. One of them is the firm's, so it is never wrong.
From one shift to the next it keeps only which options are left, and that fits in its notebook.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import TypeVar

from arc_crm.assignments.history.facts import Rule
from arc_crm.assignments.job import Job
from arc_crm.assignments.reader import OutOfReads, Reader
from arc_crm.assignments.records.handbook import filled, slots_of
from arc_crm.assignments.weeks.briefing import as_due
from arc_crm.assignments.weeks.mentor import records_telling
from arc_crm.assignments.weeks.plan import Plan, end_of
from arc_crm.assignments.weeks.topics import RULES
from arc_crm.tasks.task import Call
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.snapshot import ASK_MENTOR, NEXT_SHIFT, READS_A_QUESTION
from arc_crm.world.weeks import due_in
from arc_crm.world.world import World

T = TypeVar("T")
Supposed = dict[Rule, str]
Outcomes = list[tuple[Supposed, list[Call]]]
"""What would be due for one case, under each set of options that it could turn on."""

_READS_A_CASE = 6
"""Cases cost less when they are read together, but are all lost if the reads run out. This says how many to risk."""


def apprentice_calls(plan: Plan, blueprint: Blueprint, knows_the_rules: bool = False) -> tuple[Call, ...]:
    """The calls that it makes in a week. Given the rules, it is the careful agent."""
    apprentice, calls = _Apprentice(plan, knows_the_rules), list[Call]()
    with closing(World(blueprint)) as world:
        for shift in range(1, len(plan.roster) + 1):
            calls += apprentice.work(world, shift)
    return tuple(calls)


class _Apprentice:
    """What the apprentice has learnt, and how it goes about a shift."""

    def __init__(self, plan: Plan, knows_the_rules: bool) -> None:
        self._plan, history = plan, plan.company.history
        self._wordings: dict[Rule, dict[str, list[str]]] = {}
        """For each rule, the options that are left, and how each may be worded."""
        for job in plan.jobs:
            slots = slots_of(history, job.figures_in(history))
            for rule in job.rules:
                options = [history.rule(rule)] if knows_the_rules else history.options_of(rule)
                self._wordings[rule] = {name: [filled(text, slots) for text in rule.options[name]] for name in options}

    def work(self, world: World, shift: int) -> list[Call]:
        """Works one shift to its end, and gives the calls that it made."""
        reader, found = self._plan.new_reader(world, shift), dict[str, Outcomes]()
        with suppress(OutOfReads):
            for made in self._plan.roster[shift - 1]:
                self._learn(reader.open_article(made.job.article_title))
                cases = made.request.candidates
                while cases:
                    count = max(1, (world.reads_left or 0) // _READS_A_CASE)
                    found |= self._look_into(made.job, cases[:count], reader, world)
                    cases = cases[count:]
        settled = {about: outcomes[0][1] for about, outcomes in found.items() if self._agree(outcomes)}
        calls = [call for due in settled.values() for call in due]
        calls.append(end_of(shift, [about for about in reader.named if about not in settled], self._notebook()))
        replies = [world.call(call.tool, call.arguments, "python").data for call in calls]
        if brief := replies[-1].get(NEXT_SHIFT):
            for about in found.keys() - settled.keys():
                self._learn_from_review(found[about], due_in(brief, about))
        return [*reader.calls, *calls]

    def _look_into(self, job: Job, cases: Sequence[str], reader: Reader, world: World) -> dict[str, Outcomes]:
        """Reads for these cases under every set of options, and starts again whenever a question rules some out."""

        def read(option_of: Callable[[Rule], str]) -> Reader:
            supposing = reader.supposing(option_of)
            supposing.open_article(job.article_title)
            job.read(supposing, cases)
            return supposing

        def decide(informed: Reader, about: str, option_of: Callable[[Rule], str]) -> list[Call]:
            return job.decide(informed.facts.under(option_of), about)

        found = defaultdict[str, Outcomes](list)
        for supposed, informed in self._each_way(read, {}):
            # A rule is worth a question if it tells where to look, or if a result turns on it.
            worth_asking = dict.fromkeys(supposed)
            for about in cases:
                outcomes = list(self._each_way(partial(decide, informed, about), supposed))
                found[about] += outcomes
                if not self._agree(found[about]):
                    worth_asking |= dict.fromkeys(rule for options, _ in outcomes for rule in options)
            if any([self._ask_about(rule, reader, world) for rule in worth_asking]):  # noqa: C419
                return self._look_into(job, cases, reader, world)
        return found

    def _each_way(self, work: Callable[[Callable[[Rule], str]], T], given: Supposed) -> Iterator[tuple[Supposed, T]]:
        """Does some work under every set of the options that are left, of just the rules that it consults."""
        pending = [dict(given)]

        def option_of(supposed: Supposed, rule: Rule) -> str:
            if rule not in supposed:
                first, *others = self._wordings[rule]
                pending.extend([supposed | {rule: other} for other in others])
                supposed[rule] = first
            return supposed[rule]

        while pending:
            supposed = pending.pop()
            yield supposed, work(partial(option_of, supposed))

    def _agree(self, outcomes: Outcomes) -> bool:
        first, *others = (due for supposed, due in outcomes if self._is_possible(supposed))
        return all(due == first for due in others)

    def _is_possible(self, supposed: Mapping[Rule, str]) -> bool:
        return all(option in self._wordings[rule] for rule, option in supposed.items())

    def _ask_about(self, rule: Rule, reader: Reader, world: World) -> bool:
        """Asks the mentor about a rule that is open, if it has seen a record of that kind. Says whether it did."""
        if len(self._wordings[rule]) == 1 or (world.reads_left or 0) < READS_A_QUESTION:
            return False
        company = self._plan.company
        seen = (fact for kind in RULES[rule] for fact in company.history.all(kind) if reader.knows(fact))
        if record_ids := sorted(records_telling(company.records, fact)[-1] for fact in seen):
            self._learn("\n".join(reader.read(ASK_MENTOR, record_id=record_ids[0])["rules"]))
        return len(self._wordings[rule]) == 1

    def _learn(self, text: str) -> None:
        """Settles each rule that the text states."""
        for rule, options in self._wordings.items():
            if stated := {name: texts for name, texts in options.items() if any(words in text for words in texts)}:
                self._wordings[rule] = stated

    def _learn_from_review(self, outcomes: Outcomes, due: str) -> None:
        """Rules out each option under which the case couldn't have come out as the review says."""
        fitting = [supposed for supposed, calls in outcomes if as_due(calls) == due and self._is_possible(supposed)]
        for rule, options in self._wordings.items():
            if all(rule in supposed for supposed in fitting):
                left = {supposed[rule] for supposed in fitting}
                self._wordings[rule] = {name: texts for name, texts in options.items() if name in left}

    def _notebook(self) -> str:
        """The rules that it has settled, by job."""
        lines = []
        for job in self._plan.jobs:
            left = (list(self._wordings[rule].values()) for rule in job.rules)
            lines += [f"{job.article_title}:", *(f"- {options[0][0]}" for options in left if len(options) == 1)]
        return "\n".join(lines)
