"""The company's systems as the engine takes them: their tables, their tools and how they look in the web app."""

from arc_crm.assignments.systems import reads, writes
from arc_crm.assignments.systems.own_tables import with_tables
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.world.blueprint import Domain, Screens, View

SCREENS = Screens(
    sections={
        "hubbench": "Work",
        "handbook": "Work",
        "inbox": "Work",
        "people": "Work",
        "vault": "Work",
        "crm": "Sales",
        "legal": "Sales",
        "mail": "Messages",
        "chat": "Messages",
        "phone": "Messages",
    },
    titles={
        "hubbench.context.get": "Handbook",
        "billing.bank.search": "Bank feed",
        "mail.threads.search": "Mail",
        "chat.posts.search": "Chat",
        "inbox.messages.search": "Inbox",
        "crm.campaigns.search": "Win-back",
        "crm.campaigns.enrol": "Enrol in win-back",
        "crm.campaigns.unenrol": "Take out of win-back",
        "billing.credits.search": "Credit notes",
    },
    views={
        "articles": View("markdown", text="text"),
        "papers": View("paper", text="text"),
        "threads": View("mail", messages="messages", text="body", author="from", time="sent_at", readers=("to", "cc")),
        "tickets": View("comments", messages="comments", text="text", author="author", time="posted_at"),
        "posts": View("chat", text="text", author="author", time="posted_at", channel="channel", reply_to="reply_to"),
    },
)


DOMAIN = Domain(
    SCHEMA, (*reads.TOOLS, *reads.OF_ONE_JOB, *writes.TOOLS), reads.GET_FILE, screens=SCREENS, with_tables=with_tables
)
