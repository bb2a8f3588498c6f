"""Notes: how work is handed off."""

from typing import Annotated

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.workflows.crm.lookup import get_tool, search_tool
from arc_crm.workflows.crm.rules import entity, require_grant, stamp
from arc_crm.workflows.crm.tables import ENTITY_TABLES, EVIDENCE_TABLES
from arc_crm.world.arguments import choice, identifier, list_of, prose
from arc_crm.world.session import Session
from arc_crm.world.tools import tool

_EVIDENCE = (
    "The evidence that the note rests on: ids of files, requests, replies, policies, approvals, prices or grants."
)


@tool(
    "arccrm.notes.create",
    "write",
    "Add a note to a record. A note can't be edited. Returns the new note.",
    effect="adds",
)
def create(
    session: Session,
    entity_type: Annotated[str, choice("The kind of record that the note is on.", tuple(ENTITY_TABLES))],
    entity_id: Annotated[str, identifier("That record's id.")],
    content: Annotated[str, prose("The note's text.")],
    reference_ids: Annotated[list[str], list_of("The records that the note links.", identifier("A record's id."))],
    evidence_ids: Annotated[list[str], list_of(_EVIDENCE, identifier("The id of a piece of evidence."))],
) -> Record:
    for index, record_id in enumerate(evidence_ids):
        table = session.schema.table_of(record_id)
        if table and table.name not in EVIDENCE_TABLES:
            message = (
                f"`evidence_ids` takes evidence, such as files, requests and policies, not {excerpt(record_id)}. "
                "Link that record in `reference_ids`, or cite its file by its `asset_id`."
            )
            raise ToolError("invalid", message, f"evidence_ids[{index}]")
    # An inactive client or a closed deal still takes a note: that is how a request about one is escalated.
    client_id = entity(session, entity_type, entity_id)["client_id"]
    require_grant(session, "notes.create", session.get("clients", client_id))
    _require_existing(session, "reference_ids", reference_ids)
    _require_existing(session, "evidence_ids", evidence_ids)
    return session.create(
        "notes",
        entity_type=entity_type,
        entity_id=entity_id,
        content=content,
        reference_ids=sorted(set(reference_ids)),
        evidence_ids=sorted(set(evidence_ids)),
        **stamp(session),
    )


def _require_existing(session: Session, field: str, record_ids: list[str]) -> None:
    for index, record_id in enumerate(record_ids):
        table = session.schema.table_of(record_id)
        if not (table and session.count(table.name, f"{session.schema.layouts[table.name].key} = ?", record_id)):
            # A thread is not a record, but its id is on every message, so citing it is an honest slip of form.
            if record_id.startswith("THR-"):
                message = f"`{field}` takes the ids of single messages, not the thread's id {excerpt(record_id)}."
                raise ToolError("invalid", message, f"{field}[{index}]")
            message = f"A note refers only to what exists, and `{field}` has {excerpt(record_id)}."
            raise ToolError("not_found", message, f"{field}[{index}]")


TOOLS = (search_tool("arccrm", "notes"), get_tool("arccrm", "notes"), create)
