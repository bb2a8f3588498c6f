"""The public names for writing a workflow or a job. docs/workflows.md and docs/jobs.md name their public members."""

from arc_crm.assignments.history.clients import (
    Client,
    ClientGroup,
    Contact,
    OptOut,
    add_user,
    contact_in,
    contact_of,
    has_say,
)
from arc_crm.assignments.history.contracts import Contract, SeatsAdded, mail_began, seats_on
from arc_crm.assignments.history.facts import FIRM, Fact, Facts, Rule, Statement
from arc_crm.assignments.history.firm import Colleague, Firm, Product
from arc_crm.assignments.history.history import MARGIN, History, next_workday, workday_between
from arc_crm.assignments.history.ledger import CreditNote, CreditStatus, Invoice
from arc_crm.assignments.history.names import CITIES, PROJECTS, SECTORS, Person
from arc_crm.assignments.job import Job, Listing
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.records.scribe import Scribe
from arc_crm.assignments.records.wordings import read_wordings
from arc_crm.assignments.systems.tables import RIVALS
from arc_crm.core.canonical import Record
from arc_crm.core.dates import add_months
from arc_crm.core.dice import Dice
from arc_crm.tasks.task import Call
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE, Plan, acting_on
from arc_crm.workflows.kit.planning.values import Bps, Choice, Money, Percent
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.staging.thread import write_thread
from arc_crm.workflows.kit.workflow import workflow
from arc_crm.world.seed import Field, Table

__all__ = [  # noqa: RUF022
    # For a workflow.
    "workflow", "Desk", "Plan", "OBEY_FIRST_MESSAGE", "acting_on", "id_of", "write_thread",
    "Bps", "Choice", "Money", "Percent",
    # What a job declares, and what its methods are given.
    "Job", "Rule", "Fact", "Statement", "FIRM", "Table", "Field", "Listing", "Call", "read_wordings",
    "History", "Dice", "Scribe", "Facts", "Reader", "Record",
    # The company that a job adds to.
    "Firm", "Colleague", "Person", "Product", "Client", "ClientGroup", "Contact", "OptOut", "Contract", "SeatsAdded",
    "Invoice", "CreditNote", "CreditStatus", "CITIES", "PROJECTS", "RIVALS", "SECTORS",
    "add_user", "contact_in", "contact_of", "has_say", "seats_on",
    # Days.
    "MARGIN", "add_months", "mail_began", "next_workday", "workday_between",
]  # fmt: skip
