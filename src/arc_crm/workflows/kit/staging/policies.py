"""A policy's figures and layout."""

from arc_crm.core.canonical import Record
from arc_crm.workflows.crm.tables import OPEN_STAGES
from arc_crm.core.dice import Dice
from arc_crm.evidence.model import Block, Heading, Paragraph, Table
from arc_crm.workflows.kit.staging.policy_wordings import WORDINGS


def draw_rules(dice: Dice, topic: str) -> tuple[Record, Record]:
    """Draws a policy's figures: those in force, and the retired ones. Every drawn figure differs between the two."""
    if topic == "pipeline":
        current: dict[str, int] = {}
        retired: dict[str, int] = {}
        for stage, lowest in zip(OPEN_STAGES, (5, 20, 40, 60, 80), strict=True):
            current[stage], retired[stage] = dice.sample(range(lowest, lowest + 15, 5), 2)
        closed = {"closed_won": 100, "closed_lost": 0}
        return {"probability_by_stage": current | closed}, {"probability_by_stage": retired | closed}
    if topic == "quotes":
        return {"max_validity_days": dice.pick((45, 60, 75))}, {"max_validity_days": dice.pick((90, 120))}
    return {}, {}


def policy_blocks(topic: str, figures: Record, period: str, retired: bool) -> tuple[Block, ...]:
    """The body of one version of a policy. `period` is the sentence that says when it applies."""
    wording = WORDINGS[topic]
    rules = wording.retired_rules if retired else wording.rules
    blocks: list[Block] = [Heading("Purpose"), Paragraph(f"{wording.purpose} {period}"), Heading("Rules")]
    blocks += [Paragraph(f"{number}. {rule.format(**figures)}") for number, rule in enumerate(rules, start=1)]
    if by_stage := figures.get("probability_by_stage"):
        blocks.append(Table(("Stage", "Probability (%)"), tuple(by_stage.items())))
    return (*blocks, Heading("Questions"), Paragraph("The Sales Director owns this policy, and reviews it each year."))
