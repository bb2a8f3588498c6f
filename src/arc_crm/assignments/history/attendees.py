"""Who came to the firm's latest event, and who they really are. A spreadsheet lists those that a request is about."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from arc_crm.assignments.history.clients import USER_TITLES, Client, Contact, NamedPerson, add_user
from arc_crm.assignments.history.concessions import Said
from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History, workday_between
from arc_crm.assignments.history.letters import Letter, OptOut, mail_began
from arc_crm.assignments.history.names import CITIES, SECTORS, Person, given_names, named
from arc_crm.core.dice import Dice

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


@dataclass(frozen=True, eq=False)
class ImportRules(Fact):
    """The rules on loading a list: who gives standing orders, and who owns new prospects."""

    in_crm = True
    director: Person
    prospects_owner: Person


@dataclass(frozen=True, eq=False)
class Event(Fact):
    """The firm's latest event. `asset_id` is that of its spreadsheet."""

    name: str
    held_on: date
    asset_id: str


@dataclass(frozen=True, eq=False)
class Attendee(NamedPerson):
    """A row of the spreadsheet, as they filled it in. It is about its badge's id."""

    company: str


@dataclass(frozen=True, eq=False)
class Listed(Fact):
    """The first contact with the row's address, or else with its name and company, letter for letter."""

    in_crm = True
    contact: Contact


@dataclass(frozen=True, eq=False)
class Resembles(Fact):
    """A contact whose name is like the row's, or the same."""

    contact: Contact
    is_the_same: bool


@dataclass(frozen=True, eq=False)
class WorksAt(Fact):
    """The row's company is this client's name."""

    in_crm = True
    client: Client


@dataclass(frozen=True, eq=False)
class OldName(Fact):
    """The row's company is this client's former name, or another firm's that is like it."""

    client: Client
    is_the_same: bool


@dataclass(frozen=True, eq=False)
class NewSurname(Letter):
    """A contact's word that their surname has changed. It is filed under the badge too."""

    surname: str


@dataclass(frozen=True, eq=False)
class NewEmployer(Letter):
    """A contact's word that they are moving to another firm. It is filed under the badge too."""

    employer: str


@dataclass(frozen=True, eq=False)
class SecondRow(Fact):
    """The person is further down the sheet again: with another badge, or as a booking that got none."""

    badge_id: str | None


@dataclass(frozen=True, eq=False)
class Correspondent(Fact):
    """A contact whose mail could bear on a row. It is about their client."""

    contact: Contact


@dataclass(frozen=True, eq=False)
class StandingOrder(Said):
    """An announcement of who owns the new contacts in a sector. It is about the sector."""

    owner: Person


def badge_number(badge_id: str) -> int:
    return int(badge_id.partition("-")[2])


def day_before_the_event(history: History, dice: Dice, client_id: str) -> date:
    """Draws a day in a span of a few weeks, early enough for one who changes jobs to have done so by the event."""
    return workday_between(dice, max(mail_began(history, client_id), history.day(-70)), history.day(-38))


def draw(history: History) -> None:
    """Draws the rules on imports, the event, the standing orders and the attendees."""
    dice, firm = history.dice.fork("attendees"), history.one(Firm)
    history.add(ImportRules(FIRM, firm.director, dice.pick(firm.deputies)))
    name = f"{dice.pick(CITIES)} {dice.pick(('Roadshow', 'User Day', 'Field Service Forum'))}"
    history.add(Event(FIRM, name, workday_between(dice, history.day(-9), history.day(-3)), history.new_id("files")))
    binding, only_proposed, without_a_say = (firm.director, True), (firm.director, False), (firm.deputies[0], True)
    voices = (binding, binding, binding, only_proposed, without_a_say)
    for sector, (author, settled) in zip(dice.sample(SECTORS, len(voices)), voices, strict=True):
        if history.happens(dice, 1):
            said_on = workday_between(dice, history.day(-200), history.day(-20))
            order = StandingOrder(sector, author, said_on, settled, dice.pick(firm.managers))
            history.add(order, "standing-order", not settled or author is not firm.director)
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
        hard: list[Callable[[], Contact | None]] = [self._nickname, self._other_script, self._namesakes]
        hard += [self._new_surname, self._new_employer, self._new_surname, self._new_employer]
        if self._client.former_name:
            hard += [self._old_name] * 4
        add_attendee = dice.pick(hard) if history.happens(dice, 0.65) else dice.weighted(plain)
        contact = add_attendee()
        if contact and history.happens(dice, 0.5):
            letter = OptOut(self._client.about, contact, self._some_day(), dice.chance(0.6))
            history.add(letter, "opted-out", not letter.settled)
        if history.happens(dice, 0.14):
            badge_id = history.new_id("badges") if dice.chance(0.6) else None
            history.add(SecondRow(self._badge, badge_id), "listed-twice", badge_id is None)

    # Each of these adds the row, and gives the contact that it is if that contact could have opted out.

    def _known(self) -> Contact:
        contact = self._contact()
        self._add(contact.person)
        self._history.add(Listed(self._badge, contact))
        return contact

    def _newcomer(self) -> None:
        self._add(
            self._history.names.person(self._dice.pick(USER_TITLES), f"{self._client.short_name.lower()}.example")
        )

    def _prospect(self) -> None:
        self._add_at_another_firm(self._history.names.full_name())

    def _nickname(self) -> Contact | None:
        contact = self._contact(self._history.names.full_name(list(_NICKNAMES)))
        is_real, person = self._dice.chance(0.6), contact.person
        others = [nickname for nickname in _NICKNAMES if nickname[0] != person.first[0]]
        first = _NICKNAMES[person.first if is_real else self._dice.pick(others)]
        return self._resemble(contact, f"{first} {person.last}", "nickname", is_real)

    def _other_script(self) -> Contact | None:
        given, family = list(_OTHER_SCRIPTS)[:8], list(_OTHER_SCRIPTS)[8:]
        contact = self._contact(self._history.names.full_name(given, family))
        is_real, person, script = self._dice.chance(0.6), contact.person, self._dice.between(0, 1)
        # The twin's given name is nobody's at the client.
        taken = [colleague.person.first for colleague in self._history.of(Contact, self._client.about)]
        first = person.first if is_real else self._dice.pick([other for other in given if other not in taken])
        name = re.sub(r"\w+", lambda word: _OTHER_SCRIPTS[word[0]][script], f"{first} {person.last}")
        return self._resemble(contact, name, "other-script", is_real)

    def _namesakes(self) -> None:
        history, dice, is_real = self._history, self._dice, self._dice.chance(0.6)
        titles, name = dice.sample(USER_TITLES, 2), history.names.full_name()
        elsewhere = dice.pick([client for client in history.all(Client) if client is not self._client])
        first = self._contact(name, titles[0])
        second = add_user(history, dice, self._client if is_real else elsewhere, name, titles[1])
        self._add(self._privately(name, titles[1] if is_real else titles[0]))
        history.add(Listed(self._badge, first))
        history.add(Resembles(self._badge, second, is_real), "namesake", not is_real)

    def _new_surname(self) -> Contact | None:
        history, client_id = self._history, self._client.about
        taken = [colleague.person.first for colleague in history.of(Contact, client_id)]
        contact = self._contact(history.names.full_name([name for name in given_names() if name not in taken]))
        person = self._privately(history.names.full_name([contact.person.first]), "")
        self._add(person)
        letter = NewSurname(client_id, contact, self._some_day(), self._dice.chance(0.65), person.last)
        history.file_under(history.add(letter, "changed-surname", not letter.settled), self._badge)
        return contact if letter.settled else None

    def _new_employer(self) -> None:
        history, contact = self._history, self._contact()
        employer = self._add_at_another_firm(contact.person.name)
        letter = NewEmployer(self._client.about, contact, self._some_day(), self._dice.chance(0.65), employer)
        history.file_under(history.add(letter, "changed-employer", not letter.settled), self._badge)

    def _old_name(self) -> None:
        former, is_real = str(self._client.former_name), self._dice.chance(0.65)
        company = former if is_real else f"{former.partition(' ')[0]} {self._dice.pick(('Estates', 'Motors'))} Ltd"
        person = self._privately(self._history.names.full_name(), self._dice.pick(USER_TITLES))
        self._history.add(Attendee(self._badge, person, company))
        self._history.add(OldName(self._badge, self._client, is_real), "former-company-name", not is_real)

    def _contact(self, name: str | None = None, title: str | None = None) -> Contact:
        """Adds a contact at the client, whose mail could bear on the row."""
        contact = add_user(self._history, self._dice, self._client, name, title)
        self._history.add(Correspondent(self._client.about, contact))
        return contact

    def _resemble(self, contact: Contact, name: str, complication: str, is_real: bool) -> Contact | None:
        """Adds the row under a name that is like the contact's. Returns the contact if the row really is them."""
        self._add(self._privately(name, self._dice.pick((contact.person.title, ""))))
        self._history.add(Resembles(self._badge, contact, is_real), complication, not is_real)
        return contact if is_real else None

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
        person = named(name, self._dice.pick(USER_TITLES), f"{stem.lower()}.example")
        self._history.add(Attendee(self._badge, person, f"{stem} {trade} Ltd"))
        return stem

    def _some_day(self) -> date:
        return day_before_the_event(self._history, self._dice, self._client.about)
