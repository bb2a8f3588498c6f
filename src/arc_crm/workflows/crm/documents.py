"""Documents, and the attachments that link them to records."""

from typing import Annotated

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.workflows.crm.lookup import get_tool, search_tool
from arc_crm.workflows.crm.rules import entity, require, stamp, writable_client, writable_deal
from arc_crm.workflows.crm.tables import ENTITY_TABLES
from arc_crm.world.arguments import choice, identifier, line
from arc_crm.world.session import Session
from arc_crm.world.tools import tool


@tool(
    "arccrm.documents.attach",
    "write",
    "Attach an approved document to a record of the same client. Returns the new attachment.",
    effect="adds",
)
def attach(
    session: Session,
    document_url: Annotated[str, line("The document's `document_url`, a mock:// address. It is never fetched.", 300)],
    entity_type: Annotated[str, choice("The kind of record to attach it to.", tuple(ENTITY_TABLES))],
    entity_id: Annotated[str, identifier("That record's id.")],
    file_name: Annotated[str, line("The name under which the attachment is shown.")],
) -> Record:
    target = entity(session, entity_type, entity_id)
    if "opportunity_id" in target:
        writable_deal(session, target["opportunity_id"], "documents.attach")
    else:
        writable_client(session, target["client_id"], "documents.attach")
    documents = session.select("documents", "document_url = ?", document_url.lower())
    if not documents:
        raise ToolError("not_found", f"No document has the address {excerpt(document_url)}.", "document_url")
    (document,) = documents
    require(document["client_id"] == target["client_id"], "That document belongs to another client.", "document_url")
    require(document["status"] == "approved", "Only an approved document can be attached.", "document_url")
    return session.create(
        "attachments",
        document_id=document["document_id"],
        document_url=document["document_url"],
        entity_type=entity_type,
        entity_id=entity_id,
        file_name=file_name,
        **stamp(session),
    )


TOOLS = (
    search_tool("arccrm", "documents"),
    get_tool("arccrm", "documents"),
    attach,
    search_tool("arccrm", "attachments"),
    get_tool("arccrm", "attachments"),
)
