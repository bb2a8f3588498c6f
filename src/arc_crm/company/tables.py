"""The company's tables. A row's first column is its id."""

from arc_crm.world.schema import Schema, Table

CHANNELS = ("announcements", "deal-desk", "sales", "finance", "support", "random")
DECLINE_REASONS = ("notice_given", "already_renewed")


def _table(name: str, noun: str, prefix: str, columns: str) -> Table:
    return Table(name, noun, prefix, columns=tuple(columns.split()))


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
        _table("deals", "deal", "DEAL", "deal_id client_id name owner stage amount_minor close_date history"),
        _table(
            "contracts",
            "contract",
            "CTR",
            "contract_id client_id client owner sku product seats unit_price_minor starts_on ends_on",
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
    ),
)
