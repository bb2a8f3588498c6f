"""The tools that read the company's systems. Each call costs one read."""

from arc_crm.assignments.systems.filters import amount, channel, colleague, dated, one_of, sender, words
from arc_crm.assignments.systems.lookup import belonging_to, get_tool, search_tool, show
from arc_crm.assignments.systems.tables import CHANNELS, STAGES
from arc_crm.core.canonical import Record
from arc_crm.world.shared import SharedSession
from arc_crm.world.tools import GET_CONTEXT, tool

GET_FILE = "vault.files.get"


@tool(GET_CONTEXT, "read", "Start here. Gives the date, the currency and the handbook's articles.")
def context(session: SharedSession) -> Record:
    return {
        "today": session.brief.today,
        "currency": session.brief.currency,
        "handbook": show(session, "articles", session.rows("articles").rows, without=["text"]),
    }


@tool("billing.prices.list", "read", "List the products, with their yearly list price for a seat.")
def prices(session: SharedSession) -> Record:
    return {"records": show(session, "prices", session.rows("prices").rows)}


def _client_page(session: SharedSession, client: Record) -> Record:
    """What opening a client adds to its record: its contacts, contracts, papers' headers and any credit notes."""

    def theirs(table: str) -> list[Record]:
        return session.rows(table).where("client_id", client["client_id"])

    of_group = session.rows("papers").where("group_id", client["group_id"]) if client["group_id"] else []
    credits = theirs("credits") if "credits" in session.schema.layouts else []
    page = {
        "contacts": show(session, "contacts", theirs("contacts"), without=["client_id", "email"]),
        "contracts": show(session, "contracts", theirs("contracts"), without=["client_id", "client", "owner"]),
        "papers": show(session, "papers", [*theirs("papers"), *of_group], without=["client_id", "group_id", "text"]),
    }
    if credits:
        page["credits"] = show(session, "credits", credits, without=["client_id"])
    return page


def _chat_thread(session: SharedSession, post: Record) -> Record:
    """The whole thread that the post is in, from its first post on."""
    posts, first_id = session.rows("posts"), post["reply_to"] or post["post_id"]
    thread = [session.get("posts", first_id), *reversed(posts.where("reply_to", first_id))]
    return {"thread": show(session, "posts", thread)}


_CLIENT = belonging_to("clients")
_OWNER = {"owner": colleague("The account manager's name.", "owner")}

TOOLS = (
    context,
    get_tool("handbook.articles.get", "articles", "Read an article of the handbook."),
    search_tool(
        "crm.clients.search",
        "clients",
        "Find clients. `owner` takes a name.",
        {
            "query": words(
                "Words in its name, former name, group, sector or city.", "name former_name group sector city"
            ),
            **_OWNER,
            "credit": one_of("credit", ("open", "on_hold")),
        },
    ),
    get_tool(
        "crm.clients.get",
        "clients",
        "Open a client: its contacts, contracts and credit notes, and headers of its own and its group's papers.",
        _client_page,
    ),
    search_tool(
        "crm.contacts.search",
        "contacts",
        "Find clients' people.",
        {"query": words("Words in the name, title or email.", "name title email"), **_CLIENT},
    ),
    search_tool(
        "crm.contracts.search",
        "contracts",
        "Find contracts as the CRM has them, soonest end first. `owner` takes a name, and dates are of the end.",
        {
            "query": words("Words in the client's or the product's name.", "client product sku contract_id"),
            **_CLIENT,
            **_OWNER,
            **dated("Ends", "ends_on"),
        },
    ),
    search_tool(
        "crm.deals.search",
        "deals",
        "Find deals, latest first.",
        {
            "query": words("Words in its id, name, stage or history.", "deal_id name stage history"),
            "kind": one_of("kind", ("subscription", "services")),
            "stage": one_of("stage", STAGES),
            **_CLIENT,
            **_OWNER,
            **dated("Closes", "close_date"),
        },
        hidden="history",
    ),
    get_tool("crm.deals.get", "deals", "Open a deal, with the history of its fields."),
    search_tool(
        "legal.papers.search",
        "papers",
        "Find order forms, amendments and agreements, signed or not, latest first. Gives headers.",
        {"query": words("Words in the title or text.", "title text"), **_CLIENT, **dated("Dated", "dated")},
        hidden="text",
    ),
    get_tool("legal.papers.get", "papers", "Read a paper, signatures included."),
    prices,
    search_tool(
        "billing.invoices.search",
        "invoices",
        "Find invoices as the ledger has them, latest first.",
        {
            "query": words("Words in its id or description.", "invoice_id description"),
            **_CLIENT,
            "status": one_of("status", ("open", "past_due", "paid")),
            **dated("Issued", "issued_on"),
        },
    ),
    search_tool(
        "billing.bank.search",
        "bank",
        "Find lines of the bank feed, latest first.",
        {
            "query": words("Words in the payer or reference.", "payer reference"),
            "status": one_of("status", ("applied", "unapplied")),
            "amount_minor": amount(),
            **dated("Booked", "booked_on"),
        },
    ),
    search_tool("billing.credits.search", "credits", "Find credit notes, your drafts among them.", _CLIENT),
    search_tool(
        "support.tickets.search",
        "tickets",
        "Find tickets, latest first. Gives headers.",
        {
            "query": words("Words in the subject or comments.", "subject comments"),
            **_CLIENT,
            "queue": one_of("queue", ("support", "billing")),
            **dated("Opened", "opened_on"),
        },
        hidden="comments",
    ),
    get_tool("support.tickets.get", "tickets", "Read a ticket's comments."),
    search_tool(
        "support.incidents.search",
        "incidents",
        "Find incidents of the service, latest first.",
        {
            "query": words("Words in its id, title or summary.", "incident_id title summary"),
            **dated("Began", "began_at"),
        },
    ),
    search_tool(
        "phone.calls.search",
        "calls",
        "Find recorded calls, latest first. Gives headers.",
        {
            "query": words("Words in the title or transcript.", "title speakers transcript"),
            **_CLIENT,
            **dated("Held", "held_on"),
        },
        hidden="transcript",
    ),
    get_tool("phone.calls.get", "calls", "Read a call's transcript."),
    search_tool(
        "mail.threads.search",
        "threads",
        "Find mail threads, latest first. Gives headers.",
        {
            "query": words("Words in the subject or messages.", "subject messages"),
            **_CLIENT,
            "sender": sender("A name or an address."),
            **dated("Active", "began_on", "last_on"),
        },
        hidden="messages",
    ),
    get_tool("mail.threads.get", "threads", "Read a mail thread's messages."),
    search_tool(
        "chat.posts.search",
        "posts",
        "Find chat posts and replies, latest first. Gives their whole text.",
        {
            "query": words("Words in the text.", "text"),
            "channel": channel(CHANNELS),
            "author": colleague("A name.", "author"),
            **dated("Posted", "posted_at"),
        },
    ),
    get_tool("chat.posts.get", "posts", "Open a post, with the whole thread that it is in.", _chat_thread),
    search_tool(
        "people.staff.search",
        "staff",
        "Find colleagues.",
        {"query": words("Words in the name or title.", "staff_id name title email")},
    ),
)

OF_ONE_JOB = (
    search_tool(
        "crm.renewals.search",
        "renewals",
        "List the renewals that have been drafted or declined.",
        {"outcome": one_of("outcome", ("quoted", "declined"))},
    ),
    search_tool("crm.campaigns.search", "enrolments", "List the win-back campaign's enrolments.", {}),
    search_tool("crm.imports.search", "imports", "List the spreadsheet rows that you have dealt with.", {}),
    search_tool("people.commissions.search", "commissions", "List the commissions that you have entered.", {}),
    search_tool("inbox.messages.search", "messages", "List your inbox, earliest first. Gives the whole text.", {}),
    get_tool(GET_FILE, "files", "Read a file as text. A spreadsheet has a line for each row."),
)
"""Each reads a table that is empty but for one job's work, and so is offered with that job alone."""
