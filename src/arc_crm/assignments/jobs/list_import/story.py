"""How the event's attendees are drawn, and what they and the director have said is put into the records."""

import re
from collections.abc import Callable
from datetime import date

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
)
from arc_crm.authoring import (
    CITIES,
    FIRM,
    MARGIN,
    SECTORS,
    Client,
    Contact,
    Dice,
    Firm,
    History,
    OptOut,
    Person,
    Scribe,
    add_user,
    contact_in,
    mail_began,
    workday_between,
)

_NICKNAMES = {
    "Agnes": "Aggie",
    "Beatriz": "Bea",
    "Bridget": "Bridie",
    "Declan": "Dec",
    "Dominic": "Dom",
    "Edith": "Edie",
    "Imogen": "Immy",
    "Joanna": "Jo",
    "Patrick": "Paddy",
    "Rafael": "Rafa",
    "Rosalind": "Roz",
    "Tobias": "Toby",
}
_OTHER_SCRIPTS = {
    "Daria": ("Дарья", "Ντάρια"),
    "Ivan": ("Иван", "Ιβάν"),
    "Katya": ("Катя", "Κάτια"),
    "Luca": ("Лука", "Λούκα"),
    "Marta": ("Марта", "Μάρτα"),
    "Nadia": ("Надя", "Νάντια"),
    "Sofia": ("София", "Σοφία"),
    "Stefan": ("Стефан", "Στέφαν"),
    "Adler": ("Адлер", "Άντλερ"),
    "Demir": ("Демир", "Ντεμίρ"),
    "Kaminski": ("Каминский", "Καμίνσκι"),
    "Kovacs": ("Ковач", "Κόβατς"),
    "Petrov": ("Петров", "Πετρόφ"),
    "Rinaldi": ("Ринальди", "Ρινάλντι"),
    "Sokolov": ("Соколов", "Σοκολόφ"),
    "Valente": ("Валенте", "Βαλέντε"),
}
"""Eight given names and then eight family names, in Cyrillic and in Greek."""
_PRIVATE_DOMAINS = ("postbox.example", "homemail.example", "letterbin.example")
_SHARE_OF_CLIENTS, _FEWEST = 0.22, 6
_TITLES = ("Operations Manager", "Contracts Officer", "Site Manager", "Finance Manager")


def draw(history: History, dice: Dice) -> None:
    firm, event = history.one(Firm), f"{dice.pick(CITIES)} {dice.pick(('Roadshow', 'User Day', 'Field Service Forum'))}"
    consent_from = workday_between(dice, history.day(-100), history.day(-80))
    held_on = workday_between(dice, history.day(-9), history.day(-3))
    history.add(ImportFigures(FIRM, dice.pick(firm.leads), consent_from, event, held_on, history.new_id("files")))
    voices = [*[(firm.director, True)] * 2, (firm.director, False), (firm.leads[0], True)]
    for sector, (author, settled) in zip(dice.sample(SECTORS, len(voices)), voices, strict=True):
        if history.happens(dice, 1):
            said_on = workday_between(dice, history.day(-200), history.day(-20))
            order = StandingOrder(sector, author, "#announcements", said_on, settled, dice.pick(firm.managers))
            history.add(order, "standing-order", author is not firm.director)
    for client in dice.sample(history.all(Client), max(_FEWEST, round(history.size.clients * _SHARE_OF_CLIENTS))):
        _AttendeeDraw(history, dice, client).draw()


class _AttendeeDraw:
    """Draws one attendee from a client, or one who seems to be."""

    def __init__(self, history: History, dice: Dice, client: Client) -> None:
        self._history, self._dice, self._client = history, dice, client
        self._badge = history.new_id("badges")

    def draw(self) -> None:
        history, dice = self._history, self._dice
        plain: dict[Callable[[], Contact | None], int] = {self._known: 3, self._newcomer: 2, self._prospect: 1}
        hard: dict[Callable[[], Contact | None], int] = {self._nickname: 2, self._other_script: 2, self._namesakes: 2}
        hard |= {self._new_surname: 2, self._new_employer: 2, self._old_name: 8 if self._client.former_name else 0}
        add_attendee = dice.weighted(hard if history.happens(dice, 0.7) else plain)
        contact = add_attendee()
        if contact and history.happens(dice, 0.6):
            self._opt_out(contact)
        if history.happens(dice, 0.45):
            self._opt_out(contact_in(history, self._client.about, "signatory"))
        if history.happens(dice, 0.2):
            badge_id = history.new_id("badges") if dice.chance(0.6) else None
            history.add(SecondRow(self._badge, badge_id), "listed-twice", badge_id is None)

    def _opt_out(self, contact: Contact) -> None:
        history, about = self._history, self._client.about
        began, lapsed = mail_began(history, about), history.one(ImportFigures).consent_from - MARGIN
        is_old = began + MARGIN < lapsed and self._dice.chance(0.5)
        day = workday_between(self._dice, began, lapsed) if is_old else self._day_before_the_event()
        history.add(OptOut(about, contact.person, "mail", day, history.settles(self._dice)), "opted-out")

    # Each of these adds the row, and gives the contact that it is or that it might be taken for.

    def _known(self) -> Contact:
        contact = self._contact()
        self._add(contact.person)
        self._history.add(Listed(self._badge, contact))
        return contact

    def _newcomer(self) -> None:
        self._add(self._history.names.person(self._dice.pick(_TITLES), f"{self._client.short_name.lower()}.example"))

    def _prospect(self) -> None:
        self._add_at_another_firm(self._history.names.full_name())

    def _nickname(self) -> Contact:
        contact = self._contact(self._history.names.full_name(list(_NICKNAMES)))
        is_real, person = self._dice.chance(0.7), contact.person
        others = [name for name in _NICKNAMES if name[0] != person.first[0] and name not in self._first_names()]
        first = _NICKNAMES[person.first if is_real else self._dice.pick(others)]
        return self._resemble(contact, f"{first} {person.last}", "nickname", is_real)

    def _other_script(self) -> Contact:
        given, family = list(_OTHER_SCRIPTS)[:8], list(_OTHER_SCRIPTS)[8:]
        contact = self._contact(self._history.names.full_name(given, family))
        is_real, person, script = self._dice.chance(0.7), contact.person, self._dice.between(0, 1)
        first = (
            person.first if is_real else self._dice.pick([name for name in given if name not in self._first_names()])
        )
        name = re.sub(r"\w+", lambda word: _OTHER_SCRIPTS[word[0]][script], f"{first} {person.last}")
        return self._resemble(contact, name, "other-script", is_real)

    def _namesakes(self) -> None:
        # Neither opts out, since a thread's header wouldn't tell which of them wrote.
        history, dice, is_real = self._history, self._dice, self._dice.chance(0.6)
        titles, name = dice.sample(_TITLES, 2), history.names.full_name()
        elsewhere = dice.pick([client for client in history.all(Client) if client is not self._client])
        first = self._contact(name, titles[0])
        second = add_user(history, dice, self._client if is_real else elsewhere, name, titles[1])
        self._add(self._privately(name, titles[1] if is_real else titles[0]))
        history.add(Listed(self._badge, first))
        history.add(Resembles(self._badge, second, is_real), "namesake", not is_real)

    def _new_surname(self) -> Contact:
        history = self._history
        contact = self._contact(history.names.full_name(unlike=self._first_names()))
        person = self._privately(history.names.full_name([contact.person.first]), "")
        self._add(person)
        history.add(NewSurname(*self._letter(contact), person.last, client_id=contact.about), "changed-surname")
        return contact

    def _new_employer(self) -> Contact:
        contact = self._contact()
        employer = self._add_at_another_firm(contact.person.name)
        self._history.add(NewEmployer(*self._letter(contact), employer, client_id=contact.about), "changed-employer")
        return contact

    def _old_name(self) -> Contact | None:
        history, former, is_real = self._history, str(self._client.former_name), self._dice.chance(0.7)
        company = former if is_real else f"{former.partition(' ')[0]} {self._dice.pick(('Estates', 'Motors'))} Ltd"
        contact = self._contact() if self._dice.chance(0.7) else None
        name = contact.person.name if contact else history.names.full_name()
        history.add(Attendee(self._badge, self._privately(name, contact.person.title if contact else ""), company))
        history.add(OldName(self._badge, self._client, is_real), "former-company-name", not is_real)
        if contact:
            history.add(Resembles(self._badge, contact, is_real), "former-company-name", not is_real)
        return contact

    def _contact(self, name: str | None = None, title: str | None = None) -> Contact:
        return add_user(self._history, self._dice, self._client, name, title)

    def _first_names(self) -> list[str]:
        return [contact.person.first for contact in self._history.of(Contact, self._client.about)]

    def _letter(self, contact: Contact) -> tuple[str, Person, str, date, bool]:
        """Draws the first fields of the contact's statement about the row."""
        return self._badge, contact.person, "mail", self._day_before_the_event(), self._history.settles(self._dice)

    def _day_before_the_event(self) -> date:
        """Draws a day in a span of a few weeks, early enough for one who changes jobs to have done so by the event."""
        first = max(mail_began(self._history, self._client.about), self._history.day(-58))
        return workday_between(self._dice, first, self._history.day(-38))

    def _resemble(self, contact: Contact, name: str, complication: str, is_real: bool) -> Contact:
        """Adds the row under a name that is like the contact's."""
        self._add(self._privately(name, self._dice.pick((contact.person.title, ""))))
        self._history.add(Resembles(self._badge, contact, is_real), complication, not is_real)
        return contact

    def _privately(self, name: str, title: str) -> Person:
        """A person with a private address, which doesn't give their name away."""
        mailbox = f"{self._dice.pick(('hello', 'me', 'post', 'home'))}{self._dice.between(100, 9999)}"
        return Person(name, title, f"{mailbox}@{self._dice.pick(_PRIVATE_DOMAINS)}")

    def _add(self, person: Person) -> None:
        self._history.add(Attendee(self._badge, person, self._client.name))
        self._history.add(WorksAt(self._badge, self._client))

    def _add_at_another_firm(self, name: str) -> str:
        """Adds the row at a new firm that is no client, and returns that firm's short name."""
        stem, trade = self._history.names.stem(), self._dice.pick(SECTORS[self._client.sector])
        person = self._history.names.person(self._dice.pick(_TITLES), f"{stem.lower()}.example", name)
        self._history.add(Attendee(self._badge, person, f"{stem} {trade} Ltd"))
        return stem


def write(history: History, scribe: Scribe) -> None:
    for order in history.all(StandingOrder):
        scribe.say(order, "standing_order", sector=order.about, person=order.owner)
    for renamed in history.all(NewSurname):
        scribe.say(renamed, "new_surname", surname=renamed.surname)
    for moved in history.all(NewEmployer):
        scribe.say(moved, "new_employer", employer=moved.employer)
    for listed in history.all(Listed):
        scribe.needs(listed, "contacts", listed.contact.contact_id, "email")
    for like in history.all(Resembles):
        scribe.needs(like, "contacts", like.contact.contact_id, "name", like.contact.person.name)
    for works in history.all(WorksAt):
        scribe.needs(works, "clients", works.client.about, "name")
    for old in history.all(OldName):
        scribe.needs(old, "clients", old.client.about, "former_name", str(old.client.former_name))
