"""A policy's figures and layout."""

from arc_crm.canonical import Record
from arc_crm.crm.tables import OPEN_STAGES
from arc_crm.dice import Dice
from arc_crm.evidence.model import Block, Heading, Paragraph, Table
from arc_crm.workflows.kit.staging.policy_wordings import WORDINGS


def draw_rules(dice: Dice, topic: str) -> tuple[Record, Record]:
    """The figures in force, and the retired ones, which differ from them throughout."""
    if topic == "pipeline":
        pairs = [dice.sample(range(lowest, lowest + 15, 5), 2) for lowest in (5, 20, 40, 60, 80)]
        closed = {"closed_won": 100, "closed_lost": 0}
        current, retired = (dict(zip(OPEN_STAGES, each, strict=True)) | closed for each in zip(*pairs, strict=True))
        return {"probability_by_stage": current}, {"probability_by_stage": retired}
    if topic == "quotes":
        return {"max_validity_days": dice.pick((45, 60, 75))}, {"max_validity_days": dice.pick((90, 120))}
    return {}, {}


def policy_blocks(topic: str, figures: Record, period: str, retired: bool) -> tuple[Block, ...]:
    wording = WORDINGS[topic]
    rules = wording.retired_rules if retired else wording.rules
    blocks: list[Block] = [Heading("Purpose"), Paragraph(f"{wording.purpose} {period}"), Heading("Rules")]
    blocks += [Paragraph(f"{number}. {rule.format(**figures)}") for number, rule in enumerate(rules, start=1)]
    if by_stage := figures.get("probability_by_stage"):
        blocks.append(Table(("Stage", "Probability (%)"), tuple(by_stage.items())))
    return (*blocks, Heading("Questions"), Paragraph("The Sales Director owns this policy, and reviews it each year."))
