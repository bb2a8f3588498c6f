"""The tools that change the company's records.

A write is free, so it gives nothing away. It is never refused for the state of a record, and returns only an id and its
own arguments. One whose record doesn't exist gets the same reply, and changes nothing.
"""

from typing import Annotated

from arc_crm.assignments.systems.lookup import id_in, under_prefix
from arc_crm.assignments.systems.people import colleague_named
from arc_crm.assignments.systems.tables import DECLINE_REASONS, RIVALS, SCHEMA
from arc_crm.core.canonical import Record
from arc_crm.core.errors import ToolError
from arc_crm.world.arguments import choice, day, identifier, integer, line, minor_units, or_nothing
from arc_crm.world.shared import SharedSession
from arc_crm.world.tools import tool

ClientId = Annotated[str, id_in("clients")]
ContactId = Annotated[str, id_in("contacts")]
ContractId = Annotated[str, id_in("contracts")]
DealId = Annotated[str, id_in("deals")]
MessageId = Annotated[str, id_in("messages")]
Badge = Annotated[int, integer("The number on the row's badge.", 1, 10**9)]
AmountOrNone = Annotated[int, minor_units("In cents or pence. 0 takes it back.", 0, 10**12)]
Overdue = Annotated[int | None, or_nothing(minor_units("For a hold: all that is overdue, in cents or pence."))]
Employer = Annotated[str | None, or_nothing(id_in("clients", "Where they work, CL-…, if that is a client."))]


def _edit(session: SharedSession, table: str, record_id: str, values: Record) -> Record:
    """Sets these columns of the row, if it exists. The reply is the same if it doesn't."""
    if session.find(table, record_id):
        session.put(table, record_id, values)
    return {SCHEMA.layouts[table].key: record_id, **values}


def attached_id(table: str, parent_id: str) -> str:
    """The id of the one row of `table` that belongs to another row: the same number, under its own prefix."""
    return under_prefix(SCHEMA.layouts[table].table.prefix, parent_id)


def _attach(session: SharedSession, table: str, to: str, parent_id: str, values: Record | None) -> Record:
    """Sets or removes the one row of `table` that belongs to a row of `to`."""
    layout, record_id = SCHEMA.layouts[table], attached_id(table, parent_id)
    if session.find(to, parent_id):
        # Every column is set, so that nothing of an earlier row is left.
        row = (dict.fromkeys(layout.columns) | values) if values else values
        session.put(table, record_id, row)
    return {layout.key: record_id}


def _set_renewal(session: SharedSession, contract_id: str, values: Record | None) -> Record:
    """Sets the contract's one renewal, or removes it if `values` is None."""
    contract = {"contract_id": contract_id}
    if values:
        values = values | contract
    return _attach(session, "renewals", "contracts", contract_id, values) | contract


@tool("crm.renewals.draft", "write", "Draft a contract's renewal quote, in place of any earlier draft or refusal.")
def draft(
    session: SharedSession,
    contract_id: ContractId,
    sku: Annotated[str, identifier("The product.")],
    seats: Annotated[int, integer("Seats.", 1, 10**6)],
    unit_price_minor: Annotated[int, minor_units("For one seat for a year, in cents or pence.", 0, 10**9)],
    starts_on: Annotated[str, day("The new term's first day.")],
    contact_id: Annotated[str, id_in("contacts", "The addressee, CON-…")],
) -> Record:
    terms = {
        "sku": sku,
        "seats": seats,
        "unit_price_minor": unit_price_minor,
        "starts_on": starts_on,
        "contact_id": contact_id,
    }
    return _set_renewal(session, contract_id, terms | {"outcome": "quoted"}) | terms


@tool("crm.renewals.decline", "write", "Log why a contract gets no renewal quote, in place of any earlier draft.")
def decline(
    session: SharedSession, contract_id: ContractId, reason: Annotated[str, choice("Why.", DECLINE_REASONS)]
) -> Record:
    return _set_renewal(session, contract_id, {"outcome": "declined", "reason": reason}) | {"reason": reason}


@tool("crm.renewals.clear", "write", "Take back a draft or a refusal.")
def clear(session: SharedSession, contract_id: ContractId) -> Record:
    return _set_renewal(session, contract_id, None)


@tool("crm.clients.set_credit", "write", "Put a client on credit hold, or release it.")
def set_credit(
    session: SharedSession,
    client_id: ClientId,
    credit: Annotated[str, choice("`open` releases.", ("on_hold", "open"))],
    overdue_minor: Overdue = None,
) -> Record:
    if credit == "on_hold" and overdue_minor is None:
        raise ToolError("invalid", "A hold needs `overdue_minor`, the amount that is overdue.", "overdue_minor")
    values = {"credit": credit, "overdue_minor": overdue_minor if credit == "on_hold" else None}
    return _edit(session, "clients", client_id, values)


@tool("billing.credits.draft", "write", "Draft a client's service credit, in place of any earlier draft.")
def draft_credit(
    session: SharedSession,
    client_id: ClientId,
    incident_id: Annotated[str, id_in("incidents")],
    amount_minor: AmountOrNone,
) -> Record:
    given = {"client_id": client_id, "incident_id": incident_id, "amount_minor": amount_minor}
    values = (given | {"kind": "service"}) if amount_minor else None
    return _attach(session, "credits", "clients", client_id, values) | given


@tool(
    "people.commissions.enter", "write", "Enter a colleague's commission for the quarter, in place of any earlier sum."
)
def enter_commission(
    session: SharedSession, staff_id: Annotated[str, id_in("staff")], amount_minor: AmountOrNone
) -> Record:
    given = {"staff_id": staff_id, "amount_minor": amount_minor}
    return _attach(session, "commissions", "staff", staff_id, given if amount_minor else None) | given


@tool("crm.deals.set_competitor", "write", "Say to whom a deal was lost.")
def set_competitor(
    session: SharedSession, deal_id: DealId, competitor: Annotated[str, choice("The rival.", RIVALS)]
) -> Record:
    return _edit(session, "deals", deal_id, {"competitor": competitor})


@tool("crm.campaigns.enrol", "write", "Enrol one person in the win-back campaign for a deal, in place of any other.")
def enrol(session: SharedSession, deal_id: DealId, contact_id: ContactId) -> Record:
    given = {"deal_id": deal_id, "contact_id": contact_id}
    return _attach(session, "enrolments", "deals", deal_id, given) | given


@tool("crm.campaigns.unenrol", "write", "Take back a deal's enrolment.")
def unenrol(session: SharedSession, deal_id: DealId) -> Record:
    return _attach(session, "enrolments", "deals", deal_id, None) | {"deal_id": deal_id}


def _import_row(session: SharedSession, badge: int, outcome: str, **values: str | None) -> Record:
    """Records what was done with the spreadsheet's row that has this badge, in place of any earlier outcome."""
    given = {"badge": badge, **values}
    return _attach(session, "imports", "badges", f"BDG-{badge}", given | {"outcome": outcome}) | given


@tool("crm.imports.match", "write", "Load a spreadsheet's row as a contact that exists. A row's last write stands.")
def match_row(session: SharedSession, badge: Badge, contact_id: ContactId) -> Record:
    return _import_row(session, badge, "matched", contact_id=contact_id)


@tool("crm.imports.add", "write", "Load a spreadsheet's row as a new contact.")
def add_row(
    session: SharedSession,
    badge: Badge,
    owner: Annotated[str, line("A colleague's full name.")],
    client_id: Employer = None,
) -> Record:
    stored = colleague_named(session.rows("staff"), owner) or owner
    # The reply has the owner as it was typed, or it would tell who works here for free.
    return _import_row(session, badge, "added", owner=stored, client_id=client_id) | {"owner": owner}


@tool("crm.imports.skip", "write", "Log why a spreadsheet's row is not loaded.")
def skip_row(
    session: SharedSession, badge: Badge, reason: Annotated[str, choice("Why.", ("repeat", "opted_out"))]
) -> Record:
    return _import_row(session, badge, "skipped", reason=reason)


@tool("inbox.messages.decline", "write", "Decline the request in a message of your inbox.")
def decline_request(
    session: SharedSession, message_id: MessageId, reason: Annotated[str, choice("Why.", ("no_say", "already_done"))]
) -> Record:
    _edit(session, "messages", message_id, {"declined": reason})
    return {"message_id": message_id, "reason": reason}


@tool("inbox.messages.reopen", "write", "Take back the declining of a request.")
def reopen_request(session: SharedSession, message_id: MessageId) -> Record:
    _edit(session, "messages", message_id, {"declined": None})
    return {"message_id": message_id}


TOOLS = (
    draft, decline, clear, set_credit, draft_credit, enter_commission, set_competitor, enrol, unenrol,
    match_row, add_row, skip_row, decline_request, reopen_request,
)  # fmt: skip
