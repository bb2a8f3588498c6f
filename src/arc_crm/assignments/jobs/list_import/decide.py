"""What becomes of a row of the spreadsheet, by the facts and the house rules."""

from arc_crm.assignments.jobs.list_import import rules
from arc_crm.assignments.jobs.list_import.facts import (
    Attendee,
    ImportFigures,
    Listed,
    NewEmployer,
    NewSurname,
    OldName,
    Resembles,
    SecondRow,
    StandingOrder,
    WorksAt,
    badge_number,
)
from arc_crm.authoring import Call, Client, Contact, Facts, Firm, OptOut, Person, Statement, contact_of, has_say

MATCH, ADD, SKIP = "crm.imports.match", "crm.imports.add", "crm.imports.skip"


def decide(facts: Facts, badge_id: str) -> list[Call]:
    facts.one(Attendee, badge_id)  # Counts the row as consulted, and raises Unknown if it hasn't been seen.
    badges = [badge_id, *(row.badge_id for row in facts.of(SecondRow, badge_id) if row.badge_id)]
    if len(badges) > 1 and facts.rule(rules.TWO_BADGES) == "upper":
        badges.reverse()
    loaded, *repeats = map(badge_number, badges)
    tool, arguments = _outcome(facts, badge_id)
    skipped = [Call(SKIP, {"badge": badge, "reason": "repeat"}) for badge in repeats]
    return [Call(tool, {"badge": loaded} | arguments), *skipped]


def _outcome(facts: Facts, badge_id: str) -> tuple[str, dict[str, str]]:
    """The tool that loads the row, and its arguments but the badge."""
    contact = who_it_is(facts, badge_id)
    facts.explain(f"The row is {contact.person.name}, {contact.contact_id}." if contact else "The row is no contact.")
    if has_opted_out(facts, badge_id):
        facts.explain("An opt-out covers it.")
        return SKIP, {"reason": "opted_out"}
    if contact is None:
        return ADD, as_a_new_contact(facts, badge_id)
    if is_added_anew(facts, badge_id):
        return ADD, {"owner": facts.one(Client, contact.about).owner.name}
    if _needs_checking(facts, badge_id, contact):
        return ADD, {"owner": facts.one(Firm).operations.name}
    return MATCH, {"contact_id": contact.contact_id}


def who_it_is(facts: Facts, badge_id: str) -> Contact | None:
    """The contact that the row is taken for, if any."""
    letters: list[Statement] = [*facts.settled(NewSurname, badge_id), *facts.settled(NewEmployer, badge_id)]
    if letters:
        return contact_of(facts, letters[0].filed_under, letters[0].author)
    for likeness in facts.of(Resembles, badge_id):
        is_spelt_alike = likeness.contact.person.name == facts.one(Attendee, badge_id).name
        is_elsewhere = facts.of(OldName, badge_id) and not employer(facts, badge_id)
        if (
            likeness.is_the_same
            and not is_elsewhere
            and (is_spelt_alike or facts.rule(rules.OTHER_SPELLINGS) != "another person")
        ):
            return likeness.contact
    return next((listing.contact for listing in facts.of(Listed, badge_id)), None)


def is_added_anew(facts: Facts, badge_id: str) -> bool:
    """Whether the row is a contact who has moved, and isn't to be matched."""
    return bool(facts.settled(NewEmployer, badge_id)) and facts.rule(rules.MOVERS) == "add"


def _needs_checking(facts: Facts, badge_id: str, contact: Contact) -> bool:
    """Whether the row is a contact under another name, and is to be added for someone to merge."""
    if contact.person.name == facts.one(Attendee, badge_id).name:
        return False
    return facts.rule(rules.RENAMED if facts.settled(NewSurname, badge_id) else rules.OTHER_SPELLINGS) == "checked"


def employer(facts: Facts, badge_id: str) -> Client | None:
    """The client that the row's company is, or None if it is no client."""
    for old_name in facts.of(OldName, badge_id):
        if old_name.is_the_same and facts.rule(rules.FORMER_NAME) == "counts":
            return old_name.client
    return next((employment.client for employment in facts.of(WorksAt, badge_id)), None)


def has_opted_out(facts: Facts, badge_id: str) -> bool:
    """Whether the row's own opt-out stands, or one that covers its whole company."""
    contact, client = who_it_is(facts, badge_id), employer(facts, badge_id)

    def covers(letter: OptOut) -> bool:
        if contact and letter.author is contact.person:
            return True
        is_a_colleague = not facts.settled(NewEmployer, badge_id)
        return (
            is_a_colleague and facts.rule(rules.OPT_OUT_COVERS) == "the client" and has_say(facts, letter, "signatory")
        )

    def stands(letter: OptOut) -> bool:
        return letter.day >= facts.one(ImportFigures).consent_from or facts.rule(rules.OLD_OPT_OUTS) == "stand"

    whose = contact or client
    return whose is not None and any(covers(letter) and stands(letter) for letter in facts.settled(OptOut, whose.about))


def as_a_new_contact(facts: Facts, badge_id: str) -> dict[str, str]:
    """The owner that the row would be added with, and its client if it has one."""
    client = employer(facts, badge_id)
    if client is None:
        return {"owner": facts.one(ImportFigures).prospects_owner.name}
    return {"owner": _owner_at(facts, client).name, "client_id": client.about}


def _owner_at(facts: Facts, client: Client) -> Person:
    if orders := [order for order in facts.settled(StandingOrder, client.sector) if has_say(facts, order, "director")]:
        return orders[-1].owner
    owners = {
        "the client's owner": client.owner,
        "the prospects' owner": facts.one(ImportFigures).prospects_owner,
        "the analyst": facts.one(Firm).analyst,
    }
    return owners[facts.rule(rules.NEW_CONTACTS)]
