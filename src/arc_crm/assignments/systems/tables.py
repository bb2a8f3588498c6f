"""The company's tables. A row's first column is its id.

A saved episode keeps the rows that it began with, so they may lack a table or a column that was added later.
"""

from arc_crm.world.schema import Schema, TableSpec

CHANNELS = ("announcements", "deal-desk", "sales", "finance", "support", "random")
DECLINE_REASONS = ("notice_given", "already_renewed")
RIVALS = ("ardenta", "kestrix", "novalune", "quillon", "tessaro")
STAGES = ("discovery", "proposal", "negotiation", "closed_won", "closed_lost")


def _table(name: str, noun: str, prefix: str, columns: str) -> TableSpec:
    return TableSpec(name, noun, prefix, columns=tuple(columns.split()))


SCHEMA = Schema(
    "",
    (
        _table("staff", "colleague", "EMP", "staff_id name title email"),
        _table("articles", "article", "ART", "article_id title text"),
        _table("prices", "price", "PRC", "price_id sku name list_price_minor"),
        _table("groups", "group", "GRP", "group_id name"),
        _table(
            "clients",
            "client",
            "CL",
            "client_id name former_name sector city owner group_id group credit overdue_minor",
        ),
        _table("contacts", "contact", "CON", "contact_id client_id name title role email"),
        _table(
            "deals",
            "deal",
            "DEAL",
            "deal_id client_id name kind owner stage amount_minor close_date changed_on paper_id contact_id contact "
            "competitor history",
        ),
        _table(
            "contracts",
            "contract",
            "CTR",
            "contract_id client_id client owner sku product seats unit_price_minor starts_on ends_on value_minor "
            "source cluster",
        ),
        _table(
            "renewals",
            "renewal",
            "RNW",
            "renewal_id contract_id outcome sku seats unit_price_minor starts_on contact_id reason",
        ),
        _table("papers", "paper", "PAP", "paper_id client_id group_id title dated text"),
        _table(
            "invoices",
            "invoice",
            "INV",
            "invoice_id client_id description issued_on due_on amount_minor status paid_on",
        ),
        _table("bank", "bank line", "BNK", "line_id booked_on payer reference amount_minor status"),
        _table("tickets", "ticket", "TKT", "ticket_id client_id queue subject opened_on comments"),
        _table("incidents", "incident", "INC", "incident_id title began_at ended_at summary"),
        _table("calls", "call", "CALL", "call_id client_id title held_on speakers transcript"),
        _table("threads", "mail thread", "THR", "thread_id client_id subject senders began_on last_on messages"),
        _table("posts", "post", "POST", "post_id channel posted_at author reply_to text"),
        _table("credits", "credit note", "CRN", "credit_id client_id kind issued_on incident_id amount_minor"),
        _table("commissions", "commission", "COM", "commission_id staff_id amount_minor"),
        _table("enrolments", "enrolment", "ENR", "enrolment_id deal_id contact_id"),
        _table("files", "file", "FILE", "asset_id file_name media_type content"),
        _table("badges", "badge", "BDG", "badge_id asset_id"),
        _table("imports", "imported row", "IMP", "import_id badge outcome contact_id client_id owner reason"),
        _table("messages", "inbox message", "MSG", "message_id received_at sender text declined"),
    ),
)
