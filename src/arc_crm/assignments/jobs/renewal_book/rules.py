"""The house rules of renewals."""

from arc_crm.authoring import Rule

NOTICE_FROM = Rule(
    "notice-from",
    {
        "signatory": [
            "Only the contact with the role signatory can give notice or take it back.",
            "Notice, or its withdrawal, counts from the signatory and from nobody else.",
        ],
        "signatory or buyer": [
            "Only the contact with the role signatory or buyer can give notice, and either can take it back.",
            "Notice counts only from the CRM's signatory or buyer, and either may withdraw it.",
        ],
    },
    topic="Notice",
)
LATE_NOTICE = Rule(
    "late-notice",
    {
        "void": [
            "Notice counts only if sent {notice_days} days or more before the real end.",
            "Notice sent less than {notice_days} days before the real end is void.",
        ],
        "counts": [
            "Contracts ask for {notice_days} days' notice, but we honour late notice too.",
            "We ask for {notice_days} days' notice, but don't insist: it counts however late it comes.",
        ],
    },
    topic="Notice",
)
CUT_FROM = Rule(
    "seat-cut-from",
    {
        "signatory": [
            "Only the contact with the role signatory can ask for fewer seats.",
            "A cut in seats counts from the signatory, and from nobody else.",
        ],
        "signatory or buyer": [
            "The contact with the role signatory or buyer can ask for fewer seats, and nobody else.",
            "A cut in seats counts from the CRM's signatory or its buyer alone.",
        ],
        "anyone": [
            "Anyone at the client can ask for fewer seats.",
            "A cut in seats counts whoever at the client asks for it.",
        ],
    },
    topic="Seats",
)
BELOW_THE_FLOOR = Rule(
    "cut-below-the-floor",
    {
        "raised": [
            "If they ask for fewer than the order form's minimum, quote that minimum.",
            "A cut goes only as far down as the order form's minimum.",
        ],
        "void": [
            "If they ask for fewer than the order form's minimum, ignore the request altogether.",
            "A cut to below the order form's minimum is void, and the seats stay as signed.",
        ],
    },
    topic="Seats",
)
UPLIFT_FOR = Rule(
    "uplift-for",
    {
        "all": ["No size or sector of client is spared the uplift.", "The uplift applies to clients of every kind."],
        "small": [
            "There is no uplift where the CRM's contract has {large_seats} seats or more.",
            "Only contracts with under {large_seats} seats in the CRM get the uplift.",
        ],
        "other sectors": [
            "There is no uplift for clients in {spared_sectors}.",
            "The sectors {spared_sectors} are spared the uplift.",
        ],
    },
    topic="Price",
)
TWO_CAPS = Rule(
    "two-caps",
    {
        "lower": ["Of an order form's cap and a group's, the lower applies.", "With two caps, use the lower."],
        "order form": [
            "An order form's cap overrides a group's, even if it is higher.",
            "With two caps, use the order form's.",
        ],
        "group": ["A group's cap overrides an order form's, even if it is higher.", "With two caps, use the group's."],
    },
    held_out="group",
    topic="Price",
)
SUCCESSOR_PRICE = Rule(
    "successor-price",
    {
        "list": [
            "A successor is quoted at its list price, with no uplift or cap.",
            "For a withdrawn product, the successor's list price replaces the contract's price and the uplift.",
        ],
        "carried over": [
            "A successor is priced just as the withdrawn product would have been, and not at list price.",
            "For a withdrawn product only the SKU changes, and the price is worked out as usual.",
        ],
    },
    topic="Price",
)
CONCESSION_IN = Rule(
    "concession-in",
    {
        "#deal-desk": [
            "A client's concession is given in #deal-desk. One by mail counts for nothing.",
            "Only a reply in #deal-desk gives a client a concession, and never mail.",
        ],
        "mail": [
            "A client's concession is given by internal mail, filed under it. One in chat counts for nothing.",
            "Only a reply by internal mail, filed under the client, gives it a concession, and never chat.",
        ],
    },
    topic="Concessions",
)
CONCESSION_FROM = Rule(
    "concession-from",
    {
        "director": [
            "Only {director} can give or change a concession. That say can't be handed on, whatever is announced.",
            "Concessions are decided by {director} alone, and never by a stand-in, even an announced one.",
        ],
        "stand-in": [
            "{director} can always give or change a concession. So can a stand-in whom they named for that in "
            "#announcements, on those days only.",
            "Concessions are decided by {director}, even when away, and on the days stated by anyone to whom they "
            "handed that say in #announcements.",
        ],
        "director or lead": [
            "{director} can give or change a concession, and so can {leads}, on any day.",
            "Concessions are decided by {director} or by either team lead ({leads}), at any time.",
        ],
    },
    topic="Concessions",
)
TWO_CONCESSIONS = Rule(
    "two-concessions",
    {
        "larger": [
            "Of a client's concession and its sector's, use the larger alone.",
            "Where a client's and a sector's both apply, only the larger is taken off.",
        ],
        "in turn": [
            "Take off both a client's concession and its sector's, one after the other.",
            "Where a client's and a sector's both apply, take one off, and then the other off what is left.",
        ],
        "client's": [
            "A client's own concession replaces its sector's, even if it is smaller.",
            "Where a client's and a sector's both apply, only the client's is taken off.",
        ],
    },
    topic="Concessions",
)

RULES = (
    NOTICE_FROM, LATE_NOTICE, CUT_FROM, BELOW_THE_FLOOR, UPLIFT_FOR, TWO_CAPS, SUCCESSOR_PRICE, CONCESSION_IN,
    CONCESSION_FROM, TWO_CONCESSIONS,
)  # fmt: skip
