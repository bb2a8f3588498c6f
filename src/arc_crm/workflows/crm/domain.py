"""The CRM as the engine takes it: its tables, its tools and how it looks in the web app."""

from arc_crm.workflows.crm import (
    clients,
    contacts,
    context,
    contracts,
    desk_server,
    documents,
    notes,
    opportunities,
    quotes,
    vault,
)
from arc_crm.workflows.crm.tables import ENTITY_TABLES, SCHEMA
from arc_crm.world.blueprint import Domain, Screens, ToolLink


def _same(*names: str) -> dict[str, str]:
    """Arguments that are filled in from the record's fields of the same names."""
    return {name: f"{{{name}}}" for name in names}


def _attach_and_note(noun: str) -> tuple[ToolLink, ...]:
    """The forms that put a document or a note on a record."""
    entity = {"entity_type": noun, "entity_id": f"{{{noun}_id}}"}
    return ToolLink("arccrm.documents.attach", entity), ToolLink("arccrm.notes.create", entity)


def _searches_for(table: str) -> tuple[ToolLink, ...]:
    """Searches for a record's id, in each other table whose search covers a column that could hold it."""
    key = SCHEMA.layouts[table].key
    columns = {key, "entity_id"} if table in ENTITY_TABLES.values() else {key}
    return tuple(
        ToolLink(f"arccrm.{other.name}.search", {"query": f"{{{key}}}"})
        for other in SCHEMA.tables
        if other.name != table and columns.intersection(other.folded.get("_search", ()))
    )


SCREENS = Screens(
    sections={"hubbench": "Work", "desk": "Desk", "vault": "Desk", "arccrm": "Records"},
    titles={
        "hubbench.context.get": "Today",
        "desk.requests.search": "Inbox",
        "desk.requests.ask": "Ask the requester",
        "arccrm.opportunities.summarize": "Summarize opportunities",
        "arccrm.quotes.compare": "Compare quotes",
    },
    buttons={
        "desk.approvals.get": (ToolLink("arccrm.quotes.create", _same("opportunity_id", "approval_id")),),
        "arccrm.clients.get": _attach_and_note("client"),
        "arccrm.contacts.get": _attach_and_note("contact"),
        "arccrm.opportunities.get": (
            ToolLink("arccrm.quotes.update", _same("opportunity_id"), "Move a quote here"),
            ToolLink("arccrm.contracts.create", _same("client_id", "opportunity_id")),
            *_attach_and_note("opportunity"),
        ),
        "arccrm.quotes.get": (
            ToolLink(
                "arccrm.quotes.create", _same("opportunity_id") | {"predecessor_id": "{quote_id}"}, "Create successor"
            ),
            ToolLink("arccrm.quotes.compare", {"quote_ids": "{quote_id}"}),
            ToolLink("arccrm.contracts.create", _same("client_id", "opportunity_id", "quote_id")),
            *_attach_and_note("quote"),
        ),
        "arccrm.contracts.get": _attach_and_note("contract"),
        "arccrm.documents.get": (ToolLink("arccrm.documents.attach", _same("document_url", "file_name")),),
        "arccrm.quotes.search": (ToolLink("arccrm.quotes.create"), ToolLink("arccrm.quotes.compare")),
        "arccrm.documents.search": (ToolLink("arccrm.documents.attach"),),
        **{
            f"arccrm.{table}.search": (ToolLink(f"arccrm.{table}.create"),)
            for table in ("clients", "contacts", "opportunities", "contracts", "notes")
        },
    },
    searches={f"arccrm.{table}.get": _searches_for(table) for table in (*ENTITY_TABLES.values(), "documents")},
    bookmarks={"hubbench.context.get": {"policies": "Policies", "evidence_index": "Evidence"}},
    searched_ids={"THR": "desk.requests.search"},
)


_RESOURCES = (context, desk_server, vault, clients, contacts, opportunities, quotes, contracts, documents, notes)

_CORE = tuple(tool for resource in _RESOURCES for tool in resource.TOOLS)
_FURTHER = tuple(
    tool for resource in (desk_server, clients, contacts, opportunities, quotes) for tool in resource.FURTHER_TOOLS
)

DOMAIN = Domain(SCHEMA, _CORE + _FURTHER, vault.GET_FILE, SCREENS)
