"""An assignment's brief. It lists no reads and no complications."""

from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.jobs.job import Job, Request
from arc_crm.assignments.systems import reads
from arc_crm.assignments.systems.own_tables import tool_names
from arc_crm.assignments.tiers import SMALL
from arc_crm.core.dates import spell_date
from arc_crm.world.seed import Brief
from arc_crm.world.tools import GET_CONTEXT

_TEXT = """\
# {title}

You are {agent}, a sales operations analyst at {firm}. Today is {today}. {requester}, the {position}, writes:

> {request}

The handbook applies, and `hubbench.context.get` lists it. Records can be out of date.

You have **{budget:,} reads**. Every call that looks something up costs one, the first and each further page \
too, and each result says how many are left. Writes are free, and still work when the reads are gone.

Only what you leave in the records counts. `hubbench.submit_answer` signs off every case but those in `hand_back`.
"""


def brief_for(job: Job, history: History, request: Request, budget: int) -> Brief:
    """Writes what the agent is told, and chooses its tools. At `easy`, those are only the few that the job needs."""
    firm, requester = history.one(Firm), job.requester(history)
    text = _TEXT.format(
        title=job.title,
        agent=firm.analyst.name,
        firm=firm.name,
        today=spell_date(history.today),
        requester=requester.name,
        position=requester.title,
        request=request.text,
        budget=budget,
    )
    if history.size is SMALL:
        offered = (GET_CONTEXT, "handbook.articles.get", *job.easy_reads, *job.easy_writes)
    else:
        offered = (*(tool.name for tool in reads.TOOLS), *job.own_reads, *job.writes)
    return Brief(
        title=job.title,
        text=text,
        today=history.today.isoformat(),
        currency=firm.currency,
        agent_id="",
        start_at="",
        tools=(*offered, *(name for table in job.tables for name in tool_names(table))),
        answer_fields=(),
        cases={about: request.named[about] for about in request.candidates if about in request.named},
        budget=budget,
    )
