"""The design of an assignment: its company, its request, its right answers, and the reads that find them."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from arc_crm.assignments.briefing import brief_for
from arc_crm.assignments.company import LARGE_COMPANIES_KEPT, Company, Records, large_company
from arc_crm.assignments.history.simulation import simulate
from arc_crm.assignments.itemscore.key import Case, DecidingRecord, Item
from arc_crm.assignments.jobs.job import Job, Request
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.records.builder import Source
from arc_crm.assignments.records.texts import WordingPool
from arc_crm.assignments.requests import Answer, choose
from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.assignments.tiers import LARGE, OPEN_BUDGET, SMALL, Tier
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.evidence.render import RenderedFiles
from arc_crm.tasks.task import Call, play
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Scenario
from arc_crm.world.tools import SUBMIT_ANSWER
from arc_crm.world.world import World

FINISH = Call(SUBMIT_ANSWER, {})
_MOST_COMPANIES_DRAWN = 50
_MOST_EASY_CHARACTERS = 14_500
"""With a chat template round it, this is under 6,000 tokens of a small model's."""


@dataclass(frozen=True)
class Design:
    """All of an assignment but its budget, and so the same at `open`, `par` and `tight`."""

    job: Job
    company: Company
    request: Request
    answers: list[Answer]
    """One for each candidate."""
    _blueprints: dict[int, Blueprint] = field(default_factory=dict)

    @cached_property
    def records(self) -> Records:
        """The company's records, with the request's own inputs."""
        return self.company.records_with(lambda builder: self.job.write_inputs(builder, self.request.candidates))

    def blueprint(self, budget: int) -> Blueprint:
        """The assignment's blueprint at this budget. It is cached, since its hash takes a pass over every record."""
        if budget not in self._blueprints:
            brief = brief_for(self.job, self.company.history, self.request, budget)
            scenario = Scenario(brief, self.records.start, "company", self.company.tables)
            self._blueprints[budget] = Blueprint(DOMAIN, scenario, RenderedFiles(self.records.documents))
        return self._blueprints[budget]

    @cached_property
    def writes(self) -> list[Call]:
        return [call for answer in self.answers for call in answer.right]

    def run_reader(self, blueprint: Blueprint) -> tuple[Reader, list[str]]:
        """Runs the job's reader in a new world, and returns it with the candidates that it found.

        Raises ReadFailed if one of its calls comes back with an error.
        """
        request = self.request
        with closing(World(blueprint)) as world:
            reader = Reader(world, self.company.history, self.records.sources, request.named)
            reader.open_article(self.job.article_title)
            candidates = self.job.find(reader, request.filters) if request.filters else list(request.candidates)
            self.job.read(reader, candidates)
            return reader, candidates

    @cached_property
    def reader(self) -> Reader:
        """The job's reader, after it has finished a run with reads to spare."""
        return self.run_reader(self.blueprint(OPEN_BUDGET))[0]

    def characters_in_context(self) -> int:
        """About how long a chat is that makes the reader's calls: the tools, the brief, the calls and their results."""
        blueprint = self.blueprint(OPEN_BUDGET)
        tools = json.dumps([tool.describe() for tool in blueprint.tools])
        # A write's result repeats its arguments.
        writes = sum(len(call.tool) + 2 * len(json.dumps(call.arguments)) for call in (*self.writes, FINISH))
        return len(tools) + len(blueprint.scenario.brief.text) + self.reader.characters + writes

    def sources(self, answer: Answer, call: Call | None = None) -> list[Source]:
        """The records that decide one of an answer's calls or, with no call, the whole answer."""
        by_fact = self.records.sources
        return list(dict.fromkeys(source for fact in answer.deciding(call) for source in by_fact.get(fact, ())))

    def items(self, blueprint: Blueprint) -> tuple[tuple[Item, ...], tuple[Item, ...]]:
        """The key's items: what each write must change, and the rows that must be left alone."""
        required, left_alone, changes = [], [], self._changes(blueprint)
        for answer in self.answers:
            required += [self._item(answer, call, *next(changes)) for call in answer.right]
            left_alone += [self._item(answer, None, row, {}) for row in rows_at_risk(blueprint, answer)]
        return tuple(required), tuple(left_alone)

    def cases(self, blueprint: Blueprint) -> tuple[Case, ...]:
        """The key's cases, one for each candidate."""
        cases, taken = [], set[str]()
        for answer in self.answers:
            rows = [change.record_id for change in play(blueprint, answer.right).changes]
            own = tuple(row for row in dict.fromkeys([*rows, *rows_at_risk(blueprint, answer)]) if row not in taken)
            taken.update(own)
            cases.append(Case(answer.about, answer.candidate.name, (), own, (), ()))
        return tuple(cases)

    def _changes(self, blueprint: Blueprint) -> Iterator[tuple[str, Record]]:
        """Plays the writes, and yields for each the id of the row that it changes and the values that it leaves."""
        played = play(blueprint, self.writes)
        if failed := next((entry for entry in played.trace if entry.code), None):
            said = failed.result["error"]["message"]
            raise WorkflowError(f"The job {self.job.name} decides on a call of {failed.tool} that fails: {said}")
        by_step = {change.step: change for change in played.changes}
        for step, call in enumerate(self.writes, start=1):
            if (change := by_step.get(step)) is None or change.after is None:
                raise WorkflowError(f"The job {self.job.name} decides on a write that changes nothing: {call}.")
            # In a new row, a column that is left empty must be.
            columns = change.columns if change.before else change.after
            yield change.record_id, {column: change.after[column] for column in columns}

    def _item(self, answer: Answer, call: Call | None, record_id: str, values: Record) -> Item:
        records = (DecidingRecord(found.record_id, found.field, found.words) for found in self.sources(answer, call))
        return Item(record_id, answer.candidate.name, values, answer.complications(call), tuple(records))


def rows_at_risk(blueprint: Blueprint, answer: Answer) -> list[str]:
    """Those of a candidate's rows that a careless agent would change, and that must stay as they are."""
    careless = [*answer.naive, *(call for calls in answer.blankets.values() for call in calls)]
    changes = play(blueprint, [*answer.right, *careless]).changes
    due = {change.record_id for change in changes if change.step <= len(answer.right)}
    return list(dict.fromkeys(change.record_id for change in changes if change.record_id not in due))


def design(job: Job, tier: Tier, seed: str, pool: WordingPool) -> Design:
    """The design of one task. A job's three large tiers share theirs, which is kept as long as its company is."""
    if tier.size is not LARGE or job.article:
        return _draw(job, tier, seed, pool)
    kept = _large_designs(seed, pool)
    if job not in kept:
        kept[job] = _draw(job, tier, seed, pool)
    return kept[job]


@lru_cache(maxsize=LARGE_COMPANIES_KEPT)
def _large_designs(seed: str, pool: WordingPool) -> dict[Job, Design]:
    """A large company's designs by job, which `design` fills in. As many are kept as large companies."""
    return {}


def _draw(job: Job, tier: Tier, seed: str, pool: WordingPool) -> Design:
    """Draws companies until one allows a request that suits the tier. Raises WorkflowError if none does."""
    # It is settled before any company is drawn, so that half of `easy` has a complication however rare they are.
    is_complicated = Dice(f"{job.name}/{seed}/complicated").chance(0.5)
    for company in _companies(job, tier, seed, pool):
        if chosen := choose(job, company.history, tier, is_complicated):
            made = Design(job, company, *chosen)
            if tier.size is not SMALL or made.characters_in_context() <= _MOST_EASY_CHARACTERS:
                return made
    if tier.size is SMALL:
        needs = f"a candidate with one item and {'one' if is_complicated else 'no'} complication, in a short episode"
    else:
        needs = f"{tier.items.start} items or more, which the naive agent and each blanket fail"
        needs += ", though the naive agent gets some right" if tier.size is LARGE else ""
    raise WorkflowError(f"The job {job.name} finds no request for a {tier.size.name} company. It needs {needs}.")


def _companies(job: Job, tier: Tier, seed: str, pool: WordingPool) -> Iterator[Company]:
    """Yields the companies to try for a seed.

    A smaller company may happen to have no such work, and is then drawn again. A large one is drawn once, and is shared
    by all the jobs that add nothing to it.
    """
    if tier.size is LARGE and not job.article:
        yield large_company(f"{seed}/0", pool)
        return
    for attempt in range(1 if tier.size is LARGE else _MOST_COMPANIES_DRAWN):
        yield Company(simulate(f"{seed}/{attempt}", tier.size), pool, job)
