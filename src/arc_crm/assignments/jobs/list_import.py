"""Load an event's spreadsheet without making duplicates."""

from collections.abc import Sequence

from arc_crm.assignments.history.attendees import (
    Attendee,
    Event,
    ImportRules,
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
from arc_crm.assignments.history.clients import Client, Contact
from arc_crm.assignments.history.facts import Facts, Unknown
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.letters import Letter, has_opted_out
from arc_crm.assignments.jobs.job import Job, Mix
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.records import spreadsheet
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.assignments.systems.reads import GET_FILE
from arc_crm.core.canonical import Record, fold
from arc_crm.tasks.task import Call

_MATCH, _ADD, _SKIP = "crm.imports.match", "crm.imports.add", "crm.imports.skip"
_CONTACTS = "crm.contacts.search"


class ListImport(Job):
    """The job of matching, adding or skipping each row of an event's spreadsheet."""

    name = "list-import"
    title = "Load the event's list"
    request = "The list from the {event} is in {file}. Could you load it, without making any duplicates?"
    article_title = "Loading event lists"
    writes = (_MATCH, _ADD, _SKIP)
    own_reads = (GET_FILE, "crm.imports.search")
    easy_reads = (
        GET_FILE,
        "crm.clients.search",
        _CONTACTS,
        "mail.threads.search",
        "mail.threads.get",
        "chat.posts.search",
    )
    mix = Mix(
        fewest_items=17,
        most_items=19,
        look_alikes=0,
        spared=0,
        featured=[["nickname", "other-script"], ["former-company-name"], ["namesake", "standing-order"]],
    )

    def eligible(self, history: History) -> list[Attendee]:
        return history.all(Attendee)

    def ask(self, history: History, names: str) -> str:
        event = history.one(Event)
        return self.request.format(event=event.name, file=event.asset_id)

    def named(self, history: History, names: dict[str, str]) -> dict[str, str]:
        event = history.one(Event)
        return {event.asset_id: event.name}

    def write_inputs(self, builder: RecordsBuilder, candidates: Sequence[str]) -> None:
        spreadsheet.write(builder, candidates)

    def decide(self, facts: Facts, badge_id: str) -> list[Call]:
        facts.one(Attendee, badge_id)  # Counts the row as consulted, and raises Unknown if it hasn't been seen.
        contact = _contact(facts, badge_id)
        if contact is None:
            first = _add(facts, badge_id)
        elif has_opted_out(facts, contact):
            first = _skip(badge_id, "opted_out")
        else:
            first = Call(_MATCH, {"badge": badge_number(badge_id), "contact_id": contact.contact_id})
        return [first, *(_skip(row.badge_id, "repeat") for row in facts.of(SecondRow, badge_id) if row.badge_id)]

    def blanket(self, facts: Facts, badge_id: str) -> dict[str, list[Call]]:
        return {"add them all": [_add(facts, badge_id)]}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        (asset_id,) = reader.named
        reader.read(GET_FILE, asset_id=asset_id)
        for badge_id in candidates:
            _identify(reader, badge_id)
            if contact := _contact(reader.facts, badge_id):
                for thread in _mail_from(reader, contact.about, contact.person.name):
                    if not has_opted_out(reader.facts, contact):
                        reader.open_thread(thread)
        if any(_employer(reader.facts, badge_id) and not _contact(reader.facts, badge_id) for badge_id in candidates):
            director = reader.facts.one(ImportRules).director
            reader.read_all("chat.posts.search", channel="announcements", author=director.name)


def _identify(reader: Reader, badge_id: str) -> None:
    """Reads until the row is known to be one contact, or none."""
    row = reader.facts.one(Attendee, badge_id)
    # Work addresses hold the first word of the client's name, so one search shows all of its people.
    word = fold(row.company).split()[0]

    def by_name() -> None:
        for found in reader.read_all(_CONTACTS, query=f"{row.person.last} {row.person.first}".lower()):
            if not _contact(reader.facts, badge_id):
                _search_mail(reader, badge_id, found, word)

    def by_company() -> None:
        colleagues = reader.read_all(_CONTACTS, query=word)
        clients = [] if colleagues else reader.read_all("crm.clients.search", query=word)
        if clients and _employer(reader.facts, badge_id):
            colleagues = reader.read_all(_CONTACTS, client_id=clients[0]["client_id"])
        for colleague in colleagues:
            if colleague["name"].startswith(f"{row.person.first} ") and not _contact(reader.facts, badge_id):
                _search_mail(reader, badge_id, colleague, row.person.last)

    # One who gave a work address has usually given their name as we have it.
    has_work_address = f"@{word}." in row.person.email
    searches = (by_name, by_company) if has_work_address else (by_company, by_name)
    for look in searches:
        look()
        if _contact(reader.facts, badge_id):
            return
    reader.read_all("crm.clients.search", query=word)


def _search_mail(reader: Reader, badge_id: str, contact: Record, word: str) -> None:
    """Reads a contact's mail that has this word, until the row is identified.

    Mail that tells of a new surname or employer must name it.
    """
    for thread in reader.read_all("mail.threads.search", sender=contact["name"], query=word.lower()):
        if not _contact(reader.facts, badge_id):
            reader.open_thread(thread)


def _mail_from(reader: Reader, client_id: str, name: str) -> list[Record]:
    return reader.read_all("mail.threads.search", client_id=client_id, sender=name)


def _contact(facts: Facts, badge_id: str) -> Contact | None:
    """Who the row is, if they are in the CRM."""
    letters: list[Letter] = [*facts.of(NewSurname, badge_id), *facts.of(NewEmployer, badge_id)]
    for writer in (letter.sender for letter in letters if letter.settled):
        if writer not in facts.of(Contact, writer.about):
            raise Unknown(f"The id of {writer.person.name} is not known.")
        return writer
    same = [likeness.contact for likeness in facts.of(Resembles, badge_id) if likeness.is_the_same]
    listed = [listing.contact for listing in facts.of(Listed, badge_id)]
    matches = same or listed
    return matches[0] if matches else None


def _employer(facts: Facts, badge_id: str) -> Client | None:
    """The client that the row's company is, by its present or its former name, or None if it is no client."""
    renamed = [old_name.client for old_name in facts.of(OldName, badge_id) if old_name.is_the_same]
    named = [employment.client for employment in facts.of(WorksAt, badge_id)]
    matches = renamed or named
    return matches[0] if matches else None


def _add(facts: Facts, badge_id: str) -> Call:
    """The write that adds the row as a new contact, with the owner that the rules give it."""
    rules, client, badge = facts.one(ImportRules), _employer(facts, badge_id), badge_number(badge_id)
    if client is None:
        return Call(_ADD, {"badge": badge, "owner": rules.prospects_owner.name})
    orders = [post for post in facts.of(StandingOrder, client.sector) if post.settled and post.author is rules.director]
    owner = orders[-1].owner if orders else client.owner
    return Call(_ADD, {"badge": badge, "owner": owner.name, "client_id": client.about})


def _skip(badge_id: str, reason: str) -> Call:
    return Call(_SKIP, {"badge": badge_number(badge_id), "reason": reason})
