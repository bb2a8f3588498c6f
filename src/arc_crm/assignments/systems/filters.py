"""The kinds of filter that a search has. Each reads what people and models type, and selects rows by it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from arc_crm.assignments.systems.people import Identity, colleagues, matching, writers_of
from arc_crm.assignments.systems.queries import terms_of
from arc_crm.world.arguments import MAX_INTEGER, Argument, choice, day, line, minor_units, or_nothing
from arc_crm.world.rows import END_OF_TEXT, Rows, positions_in
from arc_crm.world.shared import SharedSession
from arc_crm.world.spelling import loose

_TIME = re.compile(r"(?<=[0-9])[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)? ?(Z|UTC|[+-][0-9]{2}:?[0-9]{2})?$", re.I)
_MENTION = re.compile(r"^@(?=\w)")
_DOMAIN = re.compile(r"(?:https?://)?(?:www\.|(?P<mailbox>[^@ ]*)@)?(?P<domain>(?:[a-z0-9-]+\.)+[a-z]{2,})/?")


@dataclass(frozen=True)
class Filter:
    """One optional argument of a search, and what selects the rows that pass it. See `world.rows` for a selection."""

    argument: Argument
    select: Callable[[SharedSession, Rows, Any], int]


def equal(column: str, argument: Argument) -> Filter:
    """A filter for the rows that have the argument's value in this column."""
    return Filter(or_nothing(argument), lambda _, rows, value: rows.equal_to(column, value))


def one_of(column: str, options: Sequence[str]) -> Filter:
    """A filter for the rows whose column has the chosen option."""
    return equal(column, choice("Only these.", options))


def channel(options: Sequence[str]) -> Filter:
    """A filter for a chat channel, which may be written as `#deal-desk` or "deal desk"."""
    return equal("channel", _tidied(choice("Only these.", options), lambda text: re.sub("[ _]", "-", text.lstrip("#"))))


def amount() -> Filter:
    """A filter for `amount_minor`. Models send 0 for a number that they don't need, so that counts as left out."""
    exact = minor_units("Exactly.", least=-MAX_INTEGER)
    return equal("amount_minor", Argument(exact.schema, lambda value, path: exact.read(value, path) or None))


def dated(what: str, first: str, last: str | None = None) -> dict[str, Filter]:
    """The filters `since` and `until`, both inclusive. A row from `first` to `last` matches if they overlap it."""

    def whole_day(description: str) -> Argument:
        return or_nothing(_tidied(day(description), lambda text: _TIME.sub("", text)))

    return {
        "since": Filter(whole_day(f"{what} on or after."), lambda _, rows, since: rows.since(last or first, since)),
        "until": Filter(whole_day(f"{what} on or before."), lambda _, rows, until: rows.until(first, until)),
    }


def words(description: str, columns: str) -> Filter:
    """A filter for words and phrases in these columns, whose names are separated by spaces.

    Every one must occur, however it is spelt, also inside a longer word. A mail domain also stands for its client.
    """

    searched = tuple(columns.split())

    def select(session: SharedSession, rows: Rows, text: str) -> int:
        terms = terms_of(text)
        found = rows.containing(searched, *(_MENTION.sub("", term) for term in terms if not _DOMAIN.fullmatch(term)))
        for domain in filter(None, map(_DOMAIN.fullmatch, terms)):
            if found:
                found &= rows.containing(searched, domain[0]) | _at_domain(session, rows, domain)
        return found

    return Filter(_terms(description), select)


def _at_domain(session: SharedSession, rows: Rows, term: re.Match[str]) -> int:
    """The selection of the rows of any client whose people have their mail at the term's domain."""
    # A whole address stands for its client only among clients. Elsewhere it means that one person.
    if rows.key == "contact_id" or (term["mailbox"] and rows.key != "client_id"):
        return 0
    contacts = session.rows("contacts")
    there = positions_in(contacts.containing(("email",), f"@{term['domain']}{END_OF_TEXT}"))
    return rows.equal_to("client_id", *{contacts.rows[position]["client_id"] for position in there})


def colleague(description: str, column: str) -> Filter:
    """A filter for the colleague whose name this column has."""

    def select(session: SharedSession, rows: Rows, text: str) -> int:
        staff = colleagues(session.rows("staff"))
        known = {person.name: person for person in staff}
        names = {name: loose(name or "") for name in rows.values(column)}
        people = {name: known.get(spelt) or Identity(spelt, "") for name, spelt in names.items()}
        found = set(matching(people.values(), text, staff))
        return rows.equal_to(column, *(name for name, person in people.items() if person in found))

    return Filter(or_nothing(_terms(description)), select)


def sender(description: str) -> Filter:
    """A filter for the mail threads in which one writer has all the words."""

    def select(session: SharedSession, rows: Rows, text: str) -> int:
        threads = rows.grouped(writers_of)
        found = matching(threads, text, colleagues(session.rows("staff")))
        return rows.selection(position for person in found for position in threads[person])

    return Filter(or_nothing(_terms(description)), select)


def _terms(description: str) -> Argument:
    """A line of words and phrases. It is checked before any row is seen, and is traced as it was typed."""
    plain = line(description)

    def read(value: object, path: str) -> str:
        text: str = plain.read(value, path)
        terms_of(text, path)
        return text

    return Argument(plain.schema, read)


def _tidied(argument: Argument, tidy: Callable[[str], str]) -> Argument:
    """The argument, with any text tidied before it is read."""
    return Argument(
        argument.schema, lambda value, path: argument.read(tidy(value.strip()) if type(value) is str else value, path)
    )
