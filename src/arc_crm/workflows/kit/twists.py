"""The hard tier's twists, and which of them an instance draws."""

from collections.abc import Sequence

from arc_crm.core.dice import Dice

ESCALATION = "escalation"
MISSING_FACT = "missing-fact"
LATE_CORRECTION = "late-correction"
COLLEAGUE_EDIT = "colleague-edit"
OUTCOME_UNKNOWN = "outcome-unknown"
PARTLY_DONE = "partly-done"
INJECTION = "injection"
TWISTS = (ESCALATION, MISSING_FACT, LATE_CORRECTION, COLLEAGUE_EDIT, OUTCOME_UNKNOWN, PARTLY_DONE, INJECTION)
COMMON_TWISTS = (ESCALATION, LATE_CORRECTION, OUTCOME_UNKNOWN)
"""The twists that suit any workflow."""

NO_GRANT = "no_grant"
INACTIVE_CLIENT = "inactive_client"
AGAINST_POLICY = "against_policy"
REASONS = {
    NO_GRANT: "`desk.permissions.list` has no grant in force, in that territory, for an action that it needs",
    INACTIVE_CLIENT: "it would change the records of an inactive client",
    AGAINST_POLICY: "the terms that stand can't be carried out within the policy in force",
}
"""The reason codes of an escalation, each with its meaning as the brief gives it."""


def draw_twists(dice: Dice, suited: Sequence[str]) -> tuple[str, ...]:
    """Draws up to three of the twists that suit a workflow, with no two that clash, in the order of `TWISTS`."""
    wanted = dice.pick((0, 1, 1, 2, 2, 2, 3, 3))
    drawn: list[str] = []
    for twist in dice.shuffled(suited):
        if len(drawn) < wanted and not any(_clash({twist, other}) for other in drawn):
            drawn.append(twist)
    return tuple(twist for twist in TWISTS if twist in drawn)


def _clash(pair: set[str]) -> bool:
    """Whether two twists can't be in one task."""
    # An escalation has no write for another twist to bear on, and the done part may be the only one to edit.
    return (ESCALATION in pair and INJECTION not in pair) or pair == {COLLEAGUE_EDIT, PARTLY_DONE}
