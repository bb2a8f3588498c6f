"""An assignment's brief. It lists no reads and no complications."""

from collections.abc import Iterator

from arc_crm.assignments.history.facts import Rule
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.places import PLACES
from arc_crm.assignments.job import Job
from arc_crm.assignments.records.handbook import filled, slots_of
from arc_crm.assignments.requests import Request
from arc_crm.assignments.systems.own_tables import tool_names
from arc_crm.assignments.tiers import SMALL
from arc_crm.core.canonical import in_series
from arc_crm.core.dates import spell_date
from arc_crm.world.seed import Brief
from arc_crm.world.tools import GET_CONTEXT

_TEXT = """\
# {title}

You are {agent}, a sales operations analyst at {firm}. Today is {today}. {request}

The handbook has this firm's own rules, and `hubbench.context.get` lists it. Records can be out of date.

You have **{budget:,} reads**. Every call that looks something up costs one, the first and each further page \
too, and each result says how many are left. Writes are free, and still work when the reads are gone.

Only what you leave in the records counts. Finish with `hubbench.submit_answer`, which signs off each {case} as a \
case: a right one earns 1, even where nothing was due, and a wrong one costs 4. Those that you list in \
`hand_back` earn and cost nothing.
"""
_HANDBOOK = (GET_CONTEXT, "handbook.articles.get")
_READS = (
    "crm.clients.search", "crm.clients.get", "crm.contacts.search", "crm.contracts.search", "crm.deals.search",
    "crm.deals.get", "legal.papers.search", "legal.papers.get", "billing.prices.list", "billing.invoices.search",
    "billing.bank.search", "billing.credits.search", "support.tickets.search", "support.tickets.get",
    "support.incidents.search", "phone.calls.search", "phone.calls.get", "mail.threads.search", "mail.threads.get",
    "chat.posts.search", "chat.posts.get", "people.staff.search",
)  # fmt: skip
"""Those that every job offers above `easy`. A tool that the systems gain is only in the tasks that ask for it."""


def named_in(job: Job, request: Request) -> dict[str, str]:
    """By id, what the brief calls each case. It is empty where the request describes them, or comes with a list."""
    if request.listing or job.has_inputs:
        return {}
    return {answer.about: answer.candidate.short_name for answer in request.answers}


def request_in(job: Job, history: History, request: Request) -> str:
    """Who asks, and what they write."""
    slots, requester = slots_of(history, job.figures_in(history)), getattr(history.one(Firm), job.requester)
    if names := [f"{name} ({about})" for about, name in named_in(job, request).items()]:
        slots["clients"] = in_series(names)
    elif request.listing:
        slots["clients"] = request.listing.words
    return f"{requester.name}, the {requester.title}, writes:\n\n> {filled(job.request, slots)}"


def brief_for(job: Job, history: History, request: Request, budget: int) -> Brief:
    """Writes what the agent is told, and chooses its tools."""
    firm = history.one(Firm)
    text = _TEXT.format(
        title=job.title,
        agent=firm.analyst.name,
        firm=firm.name,
        today=spell_date(history.today),
        request=request_in(job, history, request),
        budget=budget,
        case=job.case,
    )
    return Brief(
        title=job.title,
        text=text,
        today=history.today.isoformat(),
        currency=history.currency,
        agent_id="",
        start_at="",
        tools=tools_for(job, history),
        answer_fields=(),
        budget=budget,
        cases=named_in(job, request),
    )


def tools_for(job: Job, history: History, for_any_rules: bool = False) -> tuple[str, ...]:
    """The tools on offer. At `easy`, those are only the few that the job needs under this company's rules, or any's."""
    needed = list(_easy_reads(job, history, for_any_rules))
    if history.size is SMALL:
        offered = (*_HANDBOOK, *needed, *job.easy_writes)
    else:
        offered = (*_HANDBOOK, *_READS, *job.reads, *needed, *job.writes)
    return tuple(dict.fromkeys([*offered, *(name for table in job.tables for name in tool_names(table))]))


def _easy_reads(job: Job, history: History, for_any_rules: bool) -> Iterator[str]:
    for entry in job.easy_reads:
        if isinstance(entry, Rule):
            for place in entry.options if for_any_rules else [history.rule(entry)]:
                yield from (f"{PLACES[place].tools}.{action}" for action in ("search", "get"))
        else:
            yield entry
