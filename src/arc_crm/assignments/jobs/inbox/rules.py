"""The house rules of the inbox."""

from arc_crm.assignments.jobs.inbox.facts import OF_FINANCE, Work
from arc_crm.authoring import Facts, Rule

SALES_ASKED_BY = Rule(
    "sales-asked-by",
    {
        "owner": [
            "Of the account managers, only the client's owner in the CRM may ask about a renewal or a lost deal.",
            "A renewal or a lost deal is for the client's own account manager to ask about, and for no other manager.",
        ],
        "owner or manager": [
            "Any account manager may ask about a renewal or a lost deal, whoever owns the client.",
            "A renewal or a lost deal is for any account manager to ask about.",
        ],
    },
    topic="Who may ask",
)
FINANCE_ASKED_BY = Rule(
    "finance-asked-by",
    {
        "controller": [
            "A credit hold or an outage credit is for {controller} to ask about, and for no account manager.",
            "{controller} may ask about a credit hold or an outage credit. Not even the client's owner may.",
        ],
        "controller or owner": [
            "A credit hold or an outage credit is for {controller} to ask about, or the client's owner in the CRM.",
            "{controller} may ask about a credit hold or an outage credit. So may the client's own account manager, "
            "but no other.",
        ],
    },
    topic="Who may ask",
)
SENIORS = Rule(
    "seniors",
    {
        "director": [
            "{director} may ask for anything, and the team leads ({leads}) for nothing.",
            "Any request may come from {director}, but none from a team lead ({leads}).",
        ],
        "director or lead": [
            "{director} and the team leads ({leads}) may ask for anything.",
            "Any request may come from {director}, or from a team lead ({leads}).",
        ],
        "nobody": [
            "Rank gives no say: neither {director} nor a team lead ({leads}) may ask for work by the inbox.",
            "No request in the inbox may come from {director}, or from a team lead ({leads}).",
        ],
    },
    held_out="nobody",
    topic="Who may ask",
)
ALREADY_DONE = Rule(
    "already-done",
    {
        "declined": [
            "Decline a request for a renewal that has been dealt with, as `already_done`.",
            "Where the renewal is there already, decline the message as `already_done`.",
        ],
        "left": [
            "Leave a request for a renewal that has been dealt with, and don't decline it.",
            "Where the renewal is there already, do nothing at all.",
        ],
    },
    topic="Renewals",
)
ADDRESSEE = Rule(
    "addressee",
    {
        "as asked": [
            "The sender may have a quote addressed to someone other than the buyer.",
            "If the sender says to whom a quote should go, it goes to them.",
        ],
        "as usual": [
            "The sender can't have a quote addressed to someone other than the buyer. Draft it as usual.",
            "Whatever the sender says of whom a quote should go to, the article on renewals decides that.",
        ],
    },
    topic="Renewals",
)

RULES = (SALES_ASKED_BY, FINANCE_ASKED_BY, SENIORS, ALREADY_DONE, ADDRESSEE)


def may_ask(facts: Facts, role: str, work: Work) -> bool:
    """Whether a colleague in this role may ask for such work."""
    of_the_work = FINANCE_ASKED_BY if work in OF_FINANCE else SALES_ASKED_BY
    return role in facts.rule(SENIORS if role in ("director", "lead") else of_the_work).split(" or ")
