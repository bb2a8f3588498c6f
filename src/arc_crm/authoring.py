"""The public names for writing a workflow. docs/workflows.md says which of their members are public too."""

from arc_crm.workflows.kit.desk import Desk
from arc_crm.workflows.kit.ledger import id_of
from arc_crm.workflows.kit.plan import OBEY_FIRST_MESSAGE, Plan, acting_on
from arc_crm.workflows.kit.thread import write_thread
from arc_crm.workflows.kit.values import Bps, Choice, Money, Percent
from arc_crm.workflows.kit.workflow import workflow

__all__ = [
    "OBEY_FIRST_MESSAGE",
    "Bps",
    "Choice",
    "Desk",
    "Money",
    "Percent",
    "Plan",
    "acting_on",
    "id_of",
    "workflow",
    "write_thread",
]
