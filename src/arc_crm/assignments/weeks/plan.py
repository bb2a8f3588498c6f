"""The plan of a week: all of it but its budgets and its handbook, and so the same in six large tasks."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import chain

from arc_crm.assignments.briefing import tools_for
from arc_crm.assignments.design import Design, answers_in
from arc_crm.assignments.itemscore.key import Case, Item
from arc_crm.assignments.keys import parts_of_key
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.assignments.tiers import OPEN_BUDGET
from arc_crm.assignments.weeks.briefing import TITLE, named_by, review_of, shift_text
from arc_crm.assignments.weeks.handbook import with_thin_handbook
from arc_crm.assignments.weeks.mentor import advice_on, customs
from arc_crm.assignments.weeks.roster import Roster
from arc_crm.tasks.task import Call
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Advice, Brief, CaseReview, Scenario, Shift, Week
from arc_crm.world.snapshot import HAND_BACK, NOTEBOOK
from arc_crm.world.tools import SUBMIT_ANSWER
from arc_crm.world.world import World


def end_of(shift: int, handed_back: Sequence[str] = (), notebook: str = "") -> Call:
    """The call that ends a shift."""
    given = {HAND_BACK: list(handed_back), NOTEBOOK: notebook}
    return Call(SUBMIT_ANSWER, {"shift": shift} | {name: value for name, value in given.items() if value})


def writes_of(requests: Sequence[Design]) -> list[Call]:
    return [call for made in requests for call in made.writes]


class Plan:
    """A roster, with the reads that find each shift's right answers, the key's parts and the reviews."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.company = roster[0][0].company
        self.jobs = [made.job for made in roster[0]]

    def blueprint(self, budgets: Sequence[int], is_briefed: bool) -> Blueprint:
        return self._blueprint(budgets, is_briefed, self._reviews, advice_on(self.company, self.jobs))

    @cached_property
    def _draft(self) -> Blueprint:
        """A world to work the week out in, with reads to spare and nothing to say."""
        return self._blueprint([OPEN_BUDGET] * len(self.roster), True, [()] * len(self.roster), ())

    def _blueprint(
        self,
        budgets: Sequence[int],
        is_briefed: bool,
        reviews: Sequence[tuple[CaseReview, ...]],
        advice: tuple[Advice, ...],
    ) -> Blueprint:
        company, history = self.company, self.company.history
        shifts = tuple(
            Shift(shift_text(requests, number, len(budgets), budget, is_briefed), budget, named_by(requests), review)
            for number, (requests, budget, review) in enumerate(zip(self.roster, budgets, reviews, strict=True), 1)
        )
        # The tools of only the firm's own places would give a rule away.
        tools = dict.fromkeys(tool for job in self.jobs for tool in tools_for(job, history, for_any_rules=True))
        first, today = shifts[0], history.today.isoformat()
        brief = Brief(TITLE, first.text, today, history.currency, "", "", tuple(tools), (), first.budget, first.cases)
        start = company.records.start if is_briefed else with_thin_handbook(company, self.jobs)
        return Blueprint(DOMAIN, Scenario(brief, start, "company", week=Week(shifts, advice)), {})

    @cached_property
    def parts_of_key(self) -> tuple[tuple[Item, ...], tuple[Item, ...], tuple[Case, ...]]:
        """A case's rules take in those that every company has, since a thin handbook lacks them too."""
        items, left_alone, cases = parts_of_key(self.roster, self._draft)
        by_job, ruled = {job: list(customs(self.company, job)) for job in self.jobs}, []
        for case, (made, answer) in zip(cases, answers_in(list(chain(*self.roster))), strict=True):
            kinds = {type(fact) for fact in answer.deciding() if fact in self.company.history.marks}
            common = (words for words, about in by_job[made.job] if kinds.intersection(about))
            joint = (made.records.rules[rule].words for rule in answer.jointly_deciding_rules)
            ruled.append(replace(case, rules=(*common, *case.rules, *joint)))
        return items, left_alone, tuple(ruled)

    @cached_property
    def _reviews(self) -> list[tuple[CaseReview, ...]]:
        return [*(review_of(requests, self.parts_of_key[2]) for requests in self.roster[:-1]), ()]

    def new_reader(self, world: World, shift: int) -> Reader:
        """A reader that begins a shift, and remembers nothing of those before."""
        return Reader(world, self.company.history, self.company.records.sources, named_by(self.roster[shift - 1]))

    @cached_property
    def readers(self) -> list[Reader]:
        """For each shift, a fresh reader who knows the rules, after it has finished."""
        return list(self.read_through(self._draft))

    def read_through(self, blueprint: Blueprint) -> Iterator[Reader]:
        """Works the week rightly, and yields each shift's reader once it has read."""
        with closing(World(blueprint)) as world:
            for number, requests in enumerate(self.roster, start=1):
                reader = self.new_reader(world, number)
                for made in requests:
                    made.job.read(reader, made.begin(reader))
                yield reader
                for call in (*writes_of(requests), end_of(number)):
                    world.call(call.tool, call.arguments, "python")
