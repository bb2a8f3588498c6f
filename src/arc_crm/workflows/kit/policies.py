"""The company's policies. Each topic has wording for the version in force, and for the retired one."""

from dataclasses import dataclass

from arc_crm.canonical import Record
from arc_crm.crm.tables import OPEN_STAGES
from arc_crm.evidence.model import Block, Heading, Paragraph, Table
from arc_crm.workflows.kit.dice import Dice

ROUNDING_RULE = "rounded half up once, on the total"


@dataclass(frozen=True)
class Wording:
    title: str
    purpose: str
    rules: tuple[str, ...]
    retired_rules: tuple[str, ...]


WORDINGS = {
    "contacts": Wording(
        "Contact records policy",
        "Quotes and contracts go to the people on a client's record, so each person must sit under the legal entity "
        "that employs them.",
        (
            "A contact belongs to the client whose domain their work email is on. Companies of one group are separate "
            "clients, however alike their names.",
            "An email address appears once in the CRM, in any letter case. People who share a name but not an address "
            "are different people, and each gets a record.",
            "Enter names as the person writes them, with their accents and in their script.",
        ),
        (
            "A contact at any company of a group may be filed under whichever of its companies is most convenient.",
            "Where a contact with the same family name exists, reuse that record.",
        ),
    ),
    "pipeline": Wording(
        "Pipeline stages policy",
        "The forecast is only as good as the stages behind it. Probability is not a matter of opinion: it follows "
        "from the stage.",
        (
            "Whenever an opportunity changes stage, its probability is set from the table below.",
            "A closed opportunity, won or lost, is history and is never edited.",
            "Change only the opportunity that was asked for, even where the client has others like it.",
        ),
        ("Whenever an opportunity changes stage, its probability is set from the table below.",),
    ),
    "quotes": Wording(
        "Quoting and discount policy",
        "A quote commits the company to a price. These rules keep every offer within what Finance has agreed.",
        (
            "Lines are priced from the price book that is valid on the day of the quote, in the opportunity's "
            "currency. Prices on earlier quotes don't carry over.",
            f"The amount is the sum of the lines less the discount, {ROUNDING_RULE}, to a whole minor unit.",
            "A discount needs an approval for that same opportunity, valid on the day, for that much or more.",
            "A new quote is created as a draft, and stays valid for {max_validity_days} days at most.",
            "An opportunity has one open quote at a time. To replace one, cancel it first, and name it as the "
            "predecessor of the new one. Any other quote has no predecessor.",
            "Approved and signed quotes are never changed, cancelled or deleted.",
        ),
        (
            "A returning client may be quoted at the prices of their last quote.",
            "Each line is discounted and rounded down by itself.",
            "An approval may be used until the opportunity closes. A quote stays valid for {max_validity_days} days.",
        ),
    ),
    "contracts": Wording(
        "Contract preparation policy",
        "Sales Operations prepares contracts, Legal reviews them, and only the client's signature makes one binding.",
        (
            "A contract is drafted from an approved quote of the same opportunity that has not lapsed: its last valid "
            "day is today or later. It has exactly that quote's amount and currency.",
            "It is created as an unsigned draft. Nobody marks a contract as signed on a promise, whatever the date.",
            "One request gives one contract. Earlier contracts and quotes stay as they are.",
        ),
        (
            "A contract may be drafted from any approved quote, and the largest is preferred.",
            "At the end of a quarter, a client's spoken agreement may be recorded as a signature.",
        ),
    ),
    "documents": Wording(
        "Client documents policy",
        "What is attached to an opportunity goes into the client's signing pack, so it must be the right edition of "
        "the right client's document.",
        (
            "Only an approved document is attached, and only to a record of the client that it was written for.",
            "The attachment takes the document's own file name, unchanged.",
            "Earlier attachments are the audit trail. They stay, even when a later edition replaces them.",
        ),
        (
            "A draft may be attached while its approval is pending, and a group's companies may share documents.",
            "The attachment is named after the opportunity.",
        ),
    ),
}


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
