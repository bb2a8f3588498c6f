"""How an expert finds out who each row of the spreadsheet is."""

from collections.abc import Sequence

from arc_crm.assignments.jobs.list_import import rules
from arc_crm.assignments.jobs.list_import.decide import employer, has_opted_out, is_added_anew, who_it_is
from arc_crm.assignments.jobs.list_import.facts import Attendee, ImportFigures, NewEmployer, Resembles
from arc_crm.authoring import Contact, Firm, Reader, Record

_CONTACTS, _CLIENTS, _MAIL = "crm.contacts.search", "crm.clients.search", "mail.threads.search"


def read(reader: Reader, candidates: Sequence[str]) -> None:
    facts = reader.facts
    reader.read("vault.files.get", asset_id=facts.one(ImportFigures).file)
    for badge_id in candidates:
        _identify(reader, badge_id)
        _read_opt_outs(reader, badge_id)
        if has_opted_out(facts, badge_id):
            continue
        if contact := who_it_is(facts, badge_id):
            if is_added_anew(facts, badge_id):
                reader.read_all(_CLIENTS, query=contact.person.email.partition("@")[2].partition(".")[0])
        elif employer(facts, badge_id):
            reader.read_all("chat.posts.search", channel="announcements", author=facts.one(Firm).director.name)


def _identify(reader: Reader, badge_id: str) -> None:
    """Reads until the row is known to be one contact, or none."""
    facts, row = reader.facts, reader.facts.one(Attendee, badge_id)
    # Work addresses hold the first word of the client's name, so one search shows all of its people.
    word = row.company.lower().split()[0]

    def by_name() -> None:
        for found in reader.read_all(_CONTACTS, query=f"{row.person.last} {row.person.first}".lower()):
            _search_mail(reader, badge_id, found, word)

    def by_company() -> bool:
        colleagues = reader.read_all(_CONTACTS, query=word)
        clients = [] if colleagues else reader.read_all(_CLIENTS, query=word)
        if clients and (client := employer(facts, badge_id)):
            colleagues = reader.read_all(_CONTACTS, client_id=client.about)
        for colleague in colleagues:
            if colleague["name"].startswith(f"{row.person.first} "):
                _search_mail(reader, badge_id, colleague, row.person.last)
        return any(f"@{word}." in colleague["email"] for colleague in colleagues) or bool(employer(facts, badge_id))

    # One who gave a work address has usually given their name as we have it, and may have moved.
    if f"@{word}." in row.person.email:
        by_name()
    if who_it_is(facts, badge_id):
        return
    is_a_client = by_company()
    if not who_it_is(facts, badge_id):
        if not is_a_client and not facts.of(Resembles, badge_id):
            by_name()
        reader.read_all(_CLIENTS, query=word)


def _search_mail(reader: Reader, badge_id: str, contact: Record, word: str) -> None:
    """Reads a contact's mail that has this word, until the row is identified.

    Mail that tells of a new surname or employer must name it.
    """
    if not who_it_is(reader.facts, badge_id):
        for thread in reader.read_all(_MAIL, sender=contact["name"], query=word.lower()):
            if not who_it_is(reader.facts, badge_id):
                reader.open(thread)


def _read_opt_outs(reader: Reader, badge_id: str) -> None:
    """Reads the mail of whoever could have opted the row out, until one has."""
    facts, contact = reader.facts, who_it_is(reader.facts, badge_id)
    covers_all = facts.rule(rules.OPT_OUT_COVERS) == "the client" and not facts.settled(NewEmployer, badge_id)
    whose = contact or (employer(facts, badge_id) if covers_all else None)
    if whose is None:
        return
    writers = [contact.person] if contact else []
    if covers_all:
        if not any(colleague.role == "signatory" for colleague in facts.of(Contact, whose.about)):
            reader.read_all(_CONTACTS, client_id=whose.about)
        writers += [colleague.person for colleague in facts.of(Contact, whose.about) if colleague.role == "signatory"]
    has_lapsed = facts.rule(rules.OLD_OPT_OUTS) == "lapse"
    since = {"since": facts.one(ImportFigures).consent_from.isoformat()} if has_lapsed else {}
    for thread in reader.read_all(_MAIL, client_id=whose.about, **since):
        if reader.may_be_from(thread, *writers) and not has_opted_out(facts, badge_id):
            reader.open(thread)
