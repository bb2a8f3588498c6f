"""The house rules of lost deals."""

from arc_crm.authoring import Rule

DEBRIEF_IN = Rule(
    "debrief-in",
    {
        "call": [
            "Who won counts only if it was said on a recorded call, and not in mail.",
            "Take the winner from calls alone. What mail says of it counts for nothing.",
        ],
        "mail": [
            "Who won counts only if it was written in mail, and not said on a call.",
            "Take the winner from mail alone. What a call says of it counts for nothing.",
        ],
    },
    topic="Who won",
)
DEBRIEF_FROM = Rule(
    "debrief-from",
    {
        "the contact": [
            "Only the deal's own contact can tell us who won.",
            "What anyone but the deal's contact says of the winner is hearsay.",
        ],
        "anyone": [
            "Anyone at the client can tell us who won.",
            "The winner may be named by any of the client's people, and not just the deal's contact.",
        ],
    },
    topic="Who won",
)
DESCRIPTIONS = Rule(
    "descriptions",
    {
        "count": [
            "A rival that is only described counts as if it had been named.",
            "Go by a description of the winner as you would by its name.",
        ],
        "ignored": [
            "A rival counts only if it is named. Ignore a remark that merely describes one.",
            "Never go by a description of the winner, however well it fits: treat it as if nothing was said.",
        ],
    },
    topic="Who won",
)
TWO_RIVALS = Rule(
    "two-rivals",
    {
        "last": [
            "If two words on who won both count, the last stands.",
            "A later word on who won, if it counts, replaces an earlier one.",
        ],
        "first": [
            "If two words on who won both count, the first stands, even if they say that it was wrong.",
            "We record the first winner that counts, and no correction of it.",
        ],
    },
    topic="Who won",
)
WORTH_WINNING_BACK = Rule(
    "worth-winning-back",
    {
        "all": ["No deal is too small to enrol.", "A deal is enrolled whatever its amount."],
        "large": ["Don't enrol a deal of under {least_minor}.", "Only deals of {least_minor} or more are enrolled."],
        "not training": [
            "Don't enrol a training package. Other work is enrolled whatever its amount.",
            "No deal is too small to enrol, but a training package is never enrolled.",
        ],
    },
    topic="Win-back",
)
SINCE_BOUGHT = Rule(
    "since-bought",
    {
        "same work": [
            "Leave a deal out if we have since won one for the same work from that client. Other work is no bar.",
            "A later win bars the enrolment only if it is for the same work.",
        ],
        "any work": [
            "Leave a deal out if we have since won any services deal from that client.",
            "A later win of services bars the enrolment, whatever work it is for.",
        ],
        "no bar": [
            "Enrol a deal even if the client has since bought from us, the same work included.",
            "A later win never bars the enrolment.",
        ],
    },
    held_out="no bar",
    topic="Win-back",
)
WHEN_LEAVING = Rule(
    "when-leaving",
    {
        "successor": [
            "If the contact is leaving, enrol the successor that they named.",
            "A leaver's place goes to whoever they said takes over.",
        ],
        "buyer": [
            "If the contact is leaving, enrol the contact with the role buyer in the CRM, whoever takes over.",
            "A leaver's place goes to the contact with the role buyer, and not to their successor.",
        ],
        "nobody": ["If the contact is leaving, enrol nobody.", "Nobody takes a leaver's place: leave that deal out."],
    },
    topic="Win-back",
)
WHEN_OPTED_OUT = Rule(
    "when-opted-out",
    {
        "nobody": [
            "If the person to be enrolled has opted out, enrol nobody.",
            "Where whoever would be enrolled has opted out, leave that deal out.",
        ],
        "buyer": [
            "If the person to be enrolled has opted out, enrol the CRM's buyer or, if they have too, nobody.",
            "Where whoever would be enrolled has opted out, the CRM's buyer takes their place, unless they have too.",
        ],
    },
    topic="Win-back",
)

RULES = (
    DEBRIEF_IN,
    DEBRIEF_FROM,
    DESCRIPTIONS,
    TWO_RIVALS,
    WORTH_WINNING_BACK,
    SINCE_BOUGHT,
    WHEN_LEAVING,
    WHEN_OPTED_OUT,
)
