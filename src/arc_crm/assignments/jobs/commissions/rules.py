"""The house rules of commission."""

from arc_crm.authoring import Rule

QUARTER_BY = Rule(
    "quarter-by",
    {
        "signature": [
            "A deal counts in the quarter in which the client signed its order, whatever its close date.",
            "The day of the client's signature decides a deal's quarter.",
        ],
        "close date": [
            "A deal counts in the quarter of its close date, whenever the order was signed.",
            "The close date decides a deal's quarter.",
        ],
    },
    topic="Which deals",
)
DEALS_THAT_EARN = Rule(
    "deals-that-earn",
    {
        "all": ["Services deals earn whatever their size or their work.", "No services deal is too small to earn."],
        "large": ["A deal of under {least_minor} earns nothing.", "Only deals of {least_minor} or more earn."],
        "not training": [
            "A training package earns nothing.",
            "Every kind of work earns, save for training packages.",
        ],
    },
    topic="Which deals",
)
EARNED_BY = Rule(
    "earned-by",
    {
        "owner at the close": [
            "It is the deal of whoever owned it on its close date.",
            "A change of owner after the close date doesn't move the commission.",
        ],
        "owner today": [
            "It is the deal of whoever owns it today, even if another closed it.",
            "The commission follows the deal to its present owner.",
        ],
    },
    topic="Whose deal",
)
SPLIT_IN = Rule(
    "split-in",
    {
        "mail": [
            "A share is given by mail to that colleague. One in chat counts for nothing.",
            "Only mail to the colleague gives them a share, and never chat.",
        ],
        "#sales": [
            "A share is given in #sales. One by mail counts for nothing.",
            "Only a post in #sales gives a colleague a share, and never mail.",
        ],
    },
    topic="Whose deal",
)
SPLIT_FROM = Rule(
    "split-from",
    {
        "director": ["Only {director} can give a share.", "Shares are for {director} to give, and for no team lead."],
        "director or lead": [
            "{director} can give a share, and so can {leads}.",
            "Shares are for {director} or either team lead ({leads}) to give.",
        ],
    },
    topic="Whose deal",
)
NEW_RATE = Rule(
    "new-rate",
    {
        "from its date": [
            "A new rate applies to the deals that close from its date on, whenever they are signed.",
            "The close date, and never the signature, decides whether a deal earns the old rate or the new.",
        ],
        "whole quarter": [
            "A new rate applies to all the deals of the quarter that its date is in, whatever the announcement says.",
            "Payroll backdates a new rate: it is for every deal of that quarter, whatever date was announced.",
        ],
        "next quarter": [
            "A new rate applies only from the quarter after that of its date, whatever the announcement says.",
            "Payroll never changes a rate in mid-quarter: whatever date was announced, it waits for the next.",
        ],
    },
    held_out="next quarter",
    topic="Rates",
)
CANCELLED_BY = Rule(
    "cancelled-by",
    {
        "anyone": ["Anyone at the client can cancel an order.", "A cancellation counts whoever at the client sent it."],
        "signatory or buyer": [
            "Only the contact with the role signatory or buyer can cancel an order.",
            "A cancellation counts from the CRM's signatory or its buyer alone.",
        ],
    },
    topic="Cancellations",
)
CLAWBACK = Rule(
    "clawback",
    {
        "whole": ["A cancelled deal earns nothing.", "A cancellation takes back all of the deal's commission."],
        "half": [
            "A cancelled deal earns half of what it would have.",
            "A cancellation takes back half of the deal's commission, and so half of any share.",
        ],
    },
    topic="Cancellations",
)

RULES = (QUARTER_BY, DEALS_THAT_EARN, EARNED_BY, SPLIT_IN, SPLIT_FROM, NEW_RATE, CANCELLED_BY, CLAWBACK)
