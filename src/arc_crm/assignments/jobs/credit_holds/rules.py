"""The house rules of the credit review."""

from arc_crm.authoring import Rule

EXCUSED_BY = Rule(
    "excused-by",
    {
        "controller": [
            "Only the Credit Controller, {controller}, can excuse an invoice.",
            "Nobody but {controller} can accept a dispute or agree a later date, not even the client's owner.",
        ],
        "controller or owner": [
            "{controller} can excuse an invoice, and so can the client's owner in the CRM. Nobody else can.",
            "A dispute is accepted, or a later date agreed, by {controller} or by the client's own account manager.",
        ],
    },
    topic="Excuses",
)
DISPUTE_IN = Rule(
    "dispute-in",
    {
        place: [f"A dispute counts only if it is accepted {where}.", f"Disputes are settled {where}, and nowhere else."]
        for place, where in (
            ("billing ticket", "in a ticket of the billing queue"),
            ("mail", "by mail"),
            ("call", "on a recorded call"),
        )
    },
    topic="Excuses",
)
PLAN_IN = Rule(
    "later-date-in",
    {
        place: [
            f"A later date counts only if it is agreed {where}.",
            f"An invoice can be put off only {where}.",
        ]
        for place, where in (
            ("mail", "by mail"),
            ("call", "on a recorded call"),
            ("billing ticket", "in a ticket of the billing queue"),
        )
    },
    held_out="billing ticket",
    topic="Excuses",
)
SHORT_PAYMENT = Rule(
    "short-payment",
    {
        "void": [
            "A payment that is short, however slightly, pays nothing.",
            "Only the exact amount pays an invoice: even a slight shortfall leaves all of it unpaid.",
        ],
        "counts": [
            "A payment from the client's present name that is up to 2% short pays the oldest such invoice in full.",
            "We write off a shortfall of up to 2% on the oldest invoice that fits, if paid under the present name.",
        ],
    },
    topic="Payments",
)
GROUP_PAYMENT = Rule(
    "group-payment",
    {
        "counts": [
            "A payment from the client's group in the CRM counts too, for whichever of its companies it fits exactly.",
            "A client's group, as the CRM has it, may pay for any of its companies whose exact amount it sends.",
        ],
        "void": [
            "A payment from the client's group counts for nothing.",
            "A group can't pay for its companies, even where the amount fits.",
        ],
    },
    topic="Payments",
)
CREDIT_NOTES = Rule(
    "credit-notes",
    {
        "taken off": [
            "Take any credit note of the kind `billing_error` off the overdue total, and no other kind.",
            "The overdue total is net of the client's `billing_error` credit notes. Other kinds don't count.",
        ],
        "ignored": [
            "Credit notes are refunded separately, and never reduce what is overdue.",
            "No credit note is set against the overdue total.",
        ],
    },
    topic="Holds",
)
HOLD_FOR = Rule(
    "hold-for",
    {
        "any": ["Any overdue total means a hold, however small.", "There is no amount too small for a hold."],
        "large": [
            "An overdue total under {least_minor} is let pass: treat that client as not overdue.",
            "A client counts as overdue only if the total is {least_minor} or more.",
        ],
    },
    topic="Holds",
)
STANDING_HOLD = Rule(
    "standing-hold",
    {
        "left": [
            "A hold that is still right stays as it is, whatever its amount.",
            "Don't touch the amount of a hold that is to stay.",
        ],
        "updated": [
            "If a hold is still right but its amount isn't, set it again with today's overdue total.",
            "A hold that is to stay must show today's overdue total, so correct it if it doesn't.",
        ],
    },
    topic="Holds",
)

RULES = (EXCUSED_BY, DISPUTE_IN, PLAN_IN, SHORT_PAYMENT, GROUP_PAYMENT, CREDIT_NOTES, HOLD_FOR, STANDING_HOLD)
