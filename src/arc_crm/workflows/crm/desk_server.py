"""The `desk` server: request threads, policies, approvals, permissions and prices."""

from typing import Annotated

from arc_crm.core.canonical import Record
from arc_crm.core.money import CURRENCIES
from arc_crm.workflows.crm.lookup import get_tool, list_tool, search_tool
from arc_crm.workflows.crm.tables import TOPICS
from arc_crm.world.arguments import choice
from arc_crm.world.session import Session
from arc_crm.world.tools import tool


def _thread(session: Session, request: Record) -> Record:
    """The headers of every message in the request's thread, earliest first."""
    messages = session.columns("requests", ("request_id", "sent_at", "sender"), "thread_id = ?", request["thread_id"])
    return {"thread": session.show("requests", sorted(messages, key=lambda message: message["sent_at"]))}


@tool("desk.permissions.list", "read", "List your grants, past and present: each is an action, a territory and dates.")
def permissions(session: Session) -> Record:
    grants = session.select("permissions", "employee_id = ?", session.brief.agent_id)
    return {"records": session.show("permissions", grants)}


@tool("desk.prices.list", "read", "List unit prices, past and present, each with the dates on which it is valid.")
def prices(
    session: Session, currency: Annotated[str, choice("The price list's currency.", tuple(CURRENCIES))]
) -> Record:
    found = session.select("prices", "currency = ?", currency)
    return {"records": session.show("prices", sorted(found, key=lambda price: price["sku"]))}


@tool(
    "desk.requests.ask",
    "read",
    "Ask the requester for a fact that the work needs and that nothing states. Returns the reply at once.",
)
def ask(
    session: Session,
    topic: Annotated[str, choice("; ".join(f"{name}: {about}" for name, about in TOPICS.items()) + ".", tuple(TOPICS))],
) -> Record:
    (reply,) = session.show("replies", session.select("replies", "topic = ?", topic))
    return reply


FURTHER_TOOLS = (
    ask,
    list_tool("desk", "exchange_rates", "List exchange rates with their dates. A rate is between major units."),
)
TOOLS = (
    search_tool("desk", "requests", hidden=("body",)),
    get_tool("desk", "requests", "Gives its body, and lists every message of its thread by date.", _thread),
    get_tool("desk", "policies", "Gives its full text and dates. `hubbench.context.get` lists the policies."),
    get_tool("desk", "approvals", "`arccrm.opportunities.get` lists an opportunity's approvals."),
    permissions,
    prices,
)
