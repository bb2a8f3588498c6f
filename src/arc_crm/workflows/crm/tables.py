"""What the engine needs to know about each table beyond its SQL, and the CRM's fixed vocabularies."""

from importlib.resources import files

from arc_crm.world.schema import Schema, TableSpec

OPEN_STAGES = ("qualification", "discovery", "proposal", "negotiation", "commit")
CLOSED_STAGES = ("closed_won", "closed_lost")
STAGES = OPEN_STAGES + CLOSED_STAGES
TOPICS = {
    "client": "which company it is for",
    "record": "which records it concerns",
    "name": "the person's name",
    "title": "the job title",
    "email": "the email address",
    "phone": "the phone number",
    "stage": "the stage",
    "quantity": "the products and quantities",
    "discount": "the discount",
    "amount": "the amount",
    "currency": "the currency",
    "date": "the date",
    "document": "which document to use",
    "owner": "who is to own an account",
}
"""What a request's terms are about, and so what the requester can be asked."""

ENTITY_TABLES = {
    "client": "clients",
    "contact": "contacts",
    "opportunity": "opportunities",
    "quote": "quotes",
    "contract": "contracts",
}
"""What a note or an attachment can be put on."""

EVIDENCE_TABLES = (
    "files", "requests", "replies", "policies", "approvals",
    "prices", "permissions", "exchange_rates", "quote_prefixes",
)  # fmt: skip
"""What a note can cite."""


def _searching(columns: str) -> dict[str, tuple[str, ...]]:
    """A table's `folded`, with the hidden column that lets its `search` tool look in these columns."""
    return {"_search": tuple(columns.split())}


SCHEMA = Schema(
    (files("arc_crm.workflows.crm") / "schema.sql").read_text(encoding="utf-8"),
    (
        TableSpec("employees", "employee", "EMP"),
        TableSpec("files", "file", "FILE", ("carries",)),
        TableSpec(
            "clients",
            "client",
            "CL",
            folded=_searching("client_id name former_name domain territory city owner_id"),
            counter="revision",
        ),
        TableSpec(
            "contacts",
            "contact",
            "CON",
            folded=_searching("contact_id client_id first_name+last_name email") | {"_email": ("email",)},
            counter="revision",
        ),
        TableSpec(
            "opportunities",
            "opportunity",
            "OPP",
            folded=_searching("opportunity_id client_id name stage owner_id"),
            counter="revision",
        ),
        TableSpec("prices", "price", "PRC"),
        TableSpec("policies", "policy", "POL", ("rules",)),
        TableSpec("approvals", "approval", "APR"),
        TableSpec(
            "quotes", "quote", "Q", ("lines",), _searching("quote_id client_id opportunity_id status"), "version"
        ),
        TableSpec(
            "contracts", "contract", "CTR", folded=_searching("contract_id client_id opportunity_id quote_id status")
        ),
        TableSpec(
            "documents", "document", "DOC", folded=_searching("document_id client_id title document_url file_name")
        ),
        TableSpec(
            "attachments",
            "attachment",
            "ATT",
            folded=_searching("attachment_id document_id document_url entity_id file_name"),
        ),
        TableSpec("notes", "note", "NOTE", ("reference_ids", "evidence_ids"), _searching("note_id entity_id content")),
        TableSpec(
            "requests", "request", "REQ", folded=_searching("request_id thread_id sender sender_email subject body")
        ),
        TableSpec("replies", "reply", "RPL"),
        TableSpec("permissions", "permission", "PRM"),
        TableSpec("companies", "company", "CMP", folded=_searching("company_id name domain relationship")),
        TableSpec("exchange_rates", "exchange rate", "FX"),
        TableSpec("quote_prefixes", "quote prefix", "PFX"),
    ),
)
