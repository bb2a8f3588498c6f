"""What each policy says: in the version in force, and in those that are not."""

from dataclasses import dataclass

ROUNDING_RULE = "rounded half up once, on the total"
UPLIFT_RULE = "the value of that term's signed contract, raised by the renewal uplift in the contract's own text"
FORECAST_RULE = "the sum of each amount times its probability, converted directly at the exchange rate valid today"


@dataclass(frozen=True)
class Wording:
    """The text of one policy. `retired_rules` stand in any version that is not in force, past or coming."""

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
            "A discount needs an approval for that same opportunity, valid on the day that the quote is created, "
            "for that much or more.",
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
    "leads": Wording(
        "Inbound leads policy",
        "One firm has one record, and the pipeline holds only firms that the company is willing to sell to.",
        (
            "Check the firm's name and domain against the clients, former names included, and the company directory. "
            "A firm that is already a client gets no second record, and its record stays as it is.",
            "Nothing is entered for a firm that the directory lists as a competitor. A partner or vendor may buy.",
            "A new client takes its legal name, city and industry exactly as its company profile gives them, and the "
            "domain of the address that it wrote from. It has the territory and the owner of the referring client.",
            "The person who wrote becomes a contact, under the name and address of their email.",
            "The first opportunity opens in qualification, at the probability that the pipeline policy gives it.",
        ),
        (
            "Every enquiry gets a new client record, and duplicates are merged at the end of the year.",
            "The first opportunity opens in discovery.",
        ),
    ),
    "details": Wording(
        "Changes of client details policy",
        "A false change of billing details is the commonest fraud that a sales desk meets.",
        (
            "Billing details change only on an email from an address on the client's own domain, letter for letter.",
            "A message from any other domain is ignored, however recent or urgent. It doesn't hold up a genuine one.",
            "Details are entered exactly as they were given, and no other field is touched.",
        ),
        ("Billing details follow the most recent message that asks for a change.",),
    ),
    "renewals": Wording(
        "Renewals policy",
        "A renewal starts from what the client last signed, and from the increase that they agreed to then.",
        (
            "A renewal is a clone of the won opportunity of the latest term for that site. A term is cloned once.",
            f"Its amount is {UPLIFT_RULE}, rounded half up to a whole minor unit.",
            "A draft quote that was prepared on the old opportunity moves to the renewal, priced from the price book "
            f"that is valid today, and {ROUNDING_RULE}.",
            "That quote takes the numbering prefix for renewals in the client's territory that is valid today.",
        ),
        ("A renewal is raised by a flat 3%, whatever the contract says.", "Quotes keep their numbering prefix."),
    ),
    "duplicates": Wording(
        "Duplicate records policy",
        "A deal that is entered twice is counted twice. Removing the wrong copy loses the work done on it.",
        (
            "Of two open opportunities with one name, keep the one with history: a note or an attachment. A draft "
            "quote is not history, and neither amount nor revision decides.",
            "Delete the other one's draft quote, and then that opportunity. Change nothing on the one that is kept.",
            "Remove only the duplicate that was asked for.",
        ),
        ("Of two opportunities with one name, keep the one with the larger amount.",),
    ),
    "territories": Wording(
        "Account handover policy",
        "Every client must know who looks after them, on the day that it changes.",
        (
            "Accounts move as the handover sheet named in the request says, save for the exceptions in the thread.",
            "An account that is not on that sheet stays with its owner, however like a listed one its name is.",
            "Only the client's owner changes. Its opportunities stay with whoever opened them.",
        ),
        ("All of a leaver's accounts move, whether or not they are on the sheet.",),
    ),
    "forecast": Wording(
        "Forecast policy",
        "The forecast is reported in one currency, from records that have first been put right.",
        (
            "A review covers every open opportunity that the executive owns. Stages follow the review sheet named in "
            "the request, and the thread. Any other opportunity keeps its stage.",
            "An opportunity is also stale if its probability is not the one that the pipeline policy in force gives "
            "its stage. Correct each stale one in a single update, and leave the rest alone.",
            f"The weighted forecast is {FORECAST_RULE}. It is rounded half up once, to a whole minor unit.",
        ),
        ("The forecast is converted at the rates with which the year began, and probabilities are left as they are.",),
    ),
}
