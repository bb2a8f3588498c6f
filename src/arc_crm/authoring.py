"""The public names for writing a workflow or a job. docs/workflows.md and docs/jobs.md name their public members."""

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.jobs.job import Job
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE, Plan, acting_on
from arc_crm.workflows.kit.planning.values import Bps, Choice, Money, Percent
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.staging.thread import write_thread
from arc_crm.workflows.kit.workflow import workflow
from arc_crm.world.seed import Field, Table

__all__ = [
    "OBEY_FIRST_MESSAGE",
    "Bps",
    "Choice",
    "Client",
    "Desk",
    "Fact",
    "Field",
    "Job",
    "Money",
    "Percent",
    "Plan",
    "Table",
    "acting_on",
    "id_of",
    "workflow",
    "write_thread",
]
