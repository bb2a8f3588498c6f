"""The house rules of loading a list."""

from arc_crm.authoring import Rule

OTHER_SPELLINGS = Rule(
    "other-spellings",
    {
        "match": [
            "A short form of a name, or the name in another alphabet, is the same name.",
            "Short forms and other alphabets count as the contact's name.",
        ],
        "another person": [
            "A short form of a name, or the name in another alphabet, is treated as another person's in every way.",
            "Short forms and other alphabets don't count: treat that row as someone who isn't in the CRM.",
        ],
        "checked": [
            "A contact under a short form of their name, or in another alphabet, isn't matched. Add them with no "
            "client, for {operations} to own and merge.",
            "Where a contact is listed by a short form or in another alphabet, add the row with no client and "
            "{operations} as its owner, who will check it.",
        ],
    },
    topic="Who a row is",
)
FORMER_NAME = Rule(
    "former-name",
    {
        "counts": [
            "A client's former name counts as its name.",
            "A row under a client's former name is at that client.",
        ],
        "another firm": [
            "A client's former name is treated as another firm's.",
            "A row under a client's former name has no client.",
        ],
    },
    topic="Who a row is",
)
MOVERS = Rule(
    "movers",
    {
        "match": [
            "A contact who has mailed that they are moving to the row's company is matched.",
            "Match one who has told us of their move to the row's company, as the contact that they were.",
        ],
        "add": [
            "A contact who has mailed that they are moving to the row's company is added anew, with no client. The "
            "owner of the client that they left owns them.",
            "Don't match one who has told us of their move to the row's company. Add them with no client, for the "
            "account manager of their old firm to own.",
        ],
    },
    topic="Who a row is",
)
RENAMED = Rule(
    "renamed",
    {
        "match": [
            "A contact whose new surname is the row's is matched.",
            "Match one who has told us of their new surname, as the contact that they were.",
        ],
        "checked": [
            "A contact whose new surname is the row's isn't matched. Add them with no client, for {operations} to own "
            "and merge.",
            "Don't match one who has told us of their new surname. Add the row with no client and {operations} as its "
            "owner, who will check it.",
        ],
    },
    topic="Who a row is",
)
NEW_CONTACTS = Rule(
    "new-contacts",
    {
        "the client's owner": [
            "A new contact at a client is owned by that client's owner.",
            "Whoever owns a client owns its new contacts.",
        ],
        "the prospects' owner": [
            "A new contact at a client is owned by {prospects_owner} too.",
            "{prospects_owner} owns a client's new contacts, and not its account manager.",
        ],
        "the analyst": [
            "A new contact at a client is owned by {analyst}, until it has been checked.",
            "A client's new contacts go to {analyst} for checking, and not to its account manager.",
        ],
    },
    held_out="the analyst",
    topic="Owners",
)
OPT_OUT_COVERS = Rule(
    "opt-out-covers",
    {
        "the writer": [
            "An opt-out covers only the person who wrote it, even the signatory's.",
            "Nobody can opt out for a colleague.",
        ],
        "the client": [
            "An opt-out by the contact with the role signatory covers every row whose company is that client.",
            "If a signatory has opted out, even just for themself, skip every row whose company is their client.",
        ],
    },
    topic="Skipping",
)
OLD_OPT_OUTS = Rule(
    "old-opt-outs",
    {
        "stand": ["An opt-out stands however old it is.", "Coming to an event never undoes an opt-out."],
        "lapse": [
            "An opt-out that was sent before {consent_from} has lapsed.",
            "Only opt-outs sent on or after {consent_from} count, since we asked everyone again then.",
        ],
    },
    topic="Skipping",
)
TWO_BADGES = Rule(
    "two-badges",
    {
        "lower": [
            "If one person has two badges, always skip the one lower in the sheet, as `repeat`.",
            "Of one person's two badges, the later in the sheet is always skipped as `repeat`.",
        ],
        "upper": [
            "If one person has two badges, always skip the one higher in the sheet, as `repeat`.",
            "Of one person's two badges, the earlier in the sheet is always skipped as `repeat`.",
        ],
    },
    topic="Skipping",
)

RULES = (OTHER_SPELLINGS, FORMER_NAME, MOVERS, RENAMED, NEW_CONTACTS, OPT_OUT_COVERS, OLD_OPT_OUTS, TWO_BADGES)
