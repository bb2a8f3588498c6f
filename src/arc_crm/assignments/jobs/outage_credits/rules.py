"""The house rules of outage credits."""

from arc_crm.authoring import Rule

PART_HOURS = Rule(
    "part-hours",
    {
        "down": ["Only whole hours count: drop any odd minutes.", "Round the time down to whole hours."],
        "up": ["Any part of an hour counts as a whole one.", "Round the time up to whole hours."],
        "nearest": [
            "Odd minutes count as an hour if there are 30 or more, and are otherwise dropped.",
            "Round the time to the nearest whole hour.",
        ],
    },
    held_out="nearest",
    topic="Hours",
)
FIRST_HOUR = Rule(
    "first-hour",
    {
        "counts": ["The first hour earns credit like any other.", "Credit runs from the outage's first minute."],
        "free": ["The first hour earns nothing, so count one fewer.", "Credit runs only from the second hour on."],
    },
    topic="Hours",
)
LATER_END_IN = Rule(
    "later-end-in",
    {
        "support ticket": [
            "A client's later end counts only if confirmed in a ticket of the support queue, and not by mail.",
            "An engineer confirms a later end in a support ticket. Mail that says so counts for nothing.",
        ],
        "mail": [
            "A client's later end counts only if confirmed by mail, and not in a ticket.",
            "An engineer confirms a later end by mail. A ticket that says so counts for nothing.",
        ],
    },
    topic="Hours",
)
FEES = Rule(
    "fees",
    {
        "as signed": [
            "Fees are as first signed, whatever seats were added later.",
            "Amendments to the seats make no difference to the fees that a credit is based on.",
        ],
        "as amended": [
            "If a signed amendment dated before the outage added seats, a year's fees are the new total at the "
            "contract's price.",
            "Fees are as amended before the day of the outage: the seats then signed for, at the contract's price.",
        ],
    },
    topic="Amount",
)
EARLIER_CREDITS = Rule(
    "earlier-credits",
    {
        "use the cap": [
            "The client's earlier credit notes of the kind `service` use up that much of the cap. No other kind does.",
            "The cap is a month's fees less any earlier `service` credit notes.",
        ],
        "ignored": [
            "Earlier credit notes don't count towards the cap.",
            "The cap is for this outage alone, whatever was credited before it.",
        ],
    },
    topic="Amount",
)
BY_HAND = Rule(
    "credit-by-hand",
    {
        "taken off": ["Take a credit by hand off what is due.", "After a credit by hand, draft only the rest."],
        "final": [
            "A credit by hand settles the matter, however small, so draft nothing more.",
            "A client that was credited by hand gets no further credit.",
        ],
        "on top": [
            "A credit by hand is goodwill on top, so draft the full credit all the same.",
            "A credit by hand doesn't reduce what is due.",
        ],
    },
    topic="Amount",
)
ROUNDING = Rule(
    "rounding",
    {
        "down to a minor unit": [
            "Last of all, round the credit down to a minor unit (a cent or a penny).",
            "At the very end, drop any fraction of a cent or a penny, so that 12.347 becomes 12.34.",
        ],
        "down to a whole unit": [
            "Last of all, round the credit down to a whole pound, euro or dollar.",
            "At the very end, round down to a whole unit of the currency, so that 12.34 becomes 12.00.",
        ],
        "up to a whole unit": [
            "Last of all, round the credit up to a whole pound, euro or dollar.",
            "At the very end, round up to a whole unit of the currency, so that 12.34 becomes 13.00.",
        ],
    },
    topic="Amount",
)
WAIVER_FROM = Rule(
    "waiver-from",
    {
        "signatory": [
            "Only the contact with the role signatory can waive a credit.",
            "A waiver counts from the signatory, and from nobody else.",
        ],
        "signatory or buyer": [
            "The contact with the role signatory or buyer can waive a credit, and nobody else.",
            "A waiver counts from the CRM's signatory or its buyer alone.",
        ],
    },
    topic="Waivers",
)

RULES = (PART_HOURS, FIRST_HOUR, LATER_END_IN, FEES, EARLIER_CREDITS, BY_HAND, ROUNDING, WAIVER_FROM)
