"""The design of an assignment: its company, its request, and the reads that find its right answers."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.briefing import brief_for, named_in
from arc_crm.assignments.company import Company, Records
from arc_crm.assignments.history.history import Pool, Size
from arc_crm.assignments.job import Job
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.records.builder import Source
from arc_crm.assignments.requests import Request, choose
from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.assignments.tiers import LARGE, OPEN_BUDGET, SMALL, Tier
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.core.sharing import shared
from arc_crm.evidence.render import RenderedFiles
from arc_crm.tasks.task import Call
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Scenario
from arc_crm.world.tools import SUBMIT_ANSWER
from arc_crm.world.world import World

FINISH = Call(SUBMIT_ANSWER, {})
_LARGE_COMPANIES_KEPT = 2
_MOST_COMPANIES_DRAWN, _MOST_LARGE_COMPANIES_DRAWN = 100, 4
_MOST_EASY_CHARACTERS = 14_500
"""With a chat template round it, this is under 6,000 tokens of a small model's."""


@dataclass(frozen=True, eq=False)
class Design:
    """All of an assignment but its budget, and so the same at `open`, `par` and `tight`."""

    job: Job
    company: Company
    request: Request
    _blueprints: dict[int, Blueprint] = field(default_factory=dict)

    @property
    def answers(self) -> list[Answer]:
        """One for each case."""
        return self.request.answers

    @cached_property
    def records(self) -> Records:
        """The company's records, with what comes with the request."""
        return self.company.records_for(self.job, self.request.candidates)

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

    @contextmanager
    def new_reader(self, budget: int) -> Iterator[Reader]:
        """Gives a reader in a new world, before its first call."""
        with closing(World(self.blueprint(budget))) as world:
            yield Reader(world, self.company.history, self.records.sources, named_in(self.job, self.request))

    def begin(self, reader: Reader) -> list[str]:
        """Has the reader open the job's article and list any cases that the brief describes. Returns the cases."""
        reader.open_article(self.job.article_title)
        if listing := self.request.listing:
            return [row["client_id"] for row in reader.read_all(listing.tool, **listing.filters)]
        return self.request.candidates

    @cached_property
    def reader(self) -> Reader:
        """The job's reader, after it has finished a run with reads to spare."""
        with self.new_reader(OPEN_BUDGET) as reader:
            self.job.read(reader, self.begin(reader))
        return reader

    def characters_in_context(self) -> int:
        """About how long a chat is that makes the reader's calls: the tools, the brief, the calls and their results."""
        blueprint = self.blueprint(OPEN_BUDGET)
        tools = json.dumps([tool.describe() for tool in blueprint.tools])
        # A write's result repeats its arguments.
        writes = sum(len(call.tool) + 2 * len(json.dumps(call.arguments)) for call in (*self.writes, FINISH))
        return len(tools) + len(blueprint.scenario.brief.text) + self.reader.characters + writes

    def sources(self, answer: Answer, call: Call | None = None) -> list[Source]:
        """The records that decide one of an answer's calls or, with no call, the whole answer."""
        told = [source for fact in answer.deciding(call) for source in self.records.sources.get(fact, ())]
        articles = [source._replace(words="") for source in self.rules(answer)]
        return list(dict.fromkeys([*told, *articles]))

    def rules(self, answer: Answer) -> list[Source]:
        """Where, and in what words, the handbook gives each rule that decides the answer."""
        if silent := [rule.name for rule in answer.rules_consulted if rule not in self.records.rules]:
            raise WorkflowError(f"`decide` of {self.job.name} uses the rule {silent[0]}, which isn't in its `rules`.")
        return [self.records.rules[rule] for rule in answer.deciding_rules]


def answers_in(requests: Sequence[Design]) -> list[tuple[Design, Answer]]:
    """The answer of each case of these requests, with its design."""
    return [(made, answer) for made in requests for answer in made.answers]


def design(job: Job, tier: Tier, seed: str, pool: Pool) -> Design:
    """The design of one task. A job's three large tiers share theirs, which is kept as long as its company is."""
    if tier.size is not LARGE or job not in THE_SEVEN:
        return _draw(job, tier, seed, pool)
    kept = _large_designs(seed, pool)
    if job not in kept:
        kept[job] = _draw(job, tier, seed, pool)
    return kept[job]


@lru_cache(maxsize=_LARGE_COMPANIES_KEPT)
def _large_designs(seed: str, pool: Pool) -> dict[Job, Design]:
    """A large company's designs by job, which `design` fills in. As many are kept as large companies."""
    return {}


@shared(kept=_LARGE_COMPANIES_KEPT)
def large_company(seed: str, pool: Pool) -> Company:
    """The large company of a seed. The last few are kept, since the seven jobs and the large tiers share theirs."""
    return Company(f"{seed}/0", LARGE, pool, THE_SEVEN)


def _draw(job: Job, tier: Tier, seed: str, pool: Pool) -> Design:
    """Draws companies until one allows a request that suits the tier. Raises WorkflowError if none does."""
    # It is settled before any company is drawn, so that half of `easy` has a complication however rare they are.
    is_complicated = Dice(f"{job.name}/{seed}/complicated").chance(0.5)
    for company in companies(job, tier.size, seed, pool):
        if request := choose(job, company.history, tier, is_complicated):
            made = Design(job, company, request)
            is_too_long = tier.size is SMALL and made.characters_in_context() > _MOST_EASY_CHARACTERS
            is_too_plain = tier.size is LARGE and job in THE_SEVEN and request.excess_plain
            if not (is_too_long or is_too_plain):
                return made
    if tier.size is SMALL:
        needs = f"a case with one item and {'one' if is_complicated else 'no'} complication, in a short episode"
    else:
        needs = f"{tier.items.start} items or more, which the naive agent and each blanket fail"
        needs += ", though the naive agent gets some right" if tier.size is LARGE else ""
    raise WorkflowError(f"The job {job.name} finds no request for a {tier.size.name} company. It needs {needs}.")


def companies(job: Job, size: Size, seed: str, pool: Pool) -> Iterator[Company]:
    """Yields the companies to try for a seed.

    A company may happen to have no such work, and is then drawn again. The smallest has only what its own job needs.
    """
    jobs = list(dict.fromkeys([*(() if size is SMALL else THE_SEVEN), *job.builds_on, job]))
    for attempt in range(_MOST_LARGE_COMPANIES_DRAWN if size is LARGE else _MOST_COMPANIES_DRAWN):
        is_shared = size is LARGE and job in THE_SEVEN and attempt == 0
        yield large_company(seed, pool) if is_shared else Company(f"{seed}/{attempt}", size, pool, jobs)
