"""The ways in which a person is named: by name, address, `Name <address>`, `@Name` or a colleague's id."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arc_crm.assignments.systems.queries import terms_of
from arc_crm.core.canonical import Record
from arc_crm.world.rows import Rows
from arc_crm.world.spelling import loose

_NAME_PARTS = re.compile(r"[^\s,;<>()\[\]]+")


class Identity(NamedTuple):
    """Someone's name, address and staff id, spelt loosely. The last two may be empty."""

    name: str
    address: str
    staff_id: str = ""

    def has_handle(self, word: str) -> bool:
        """Whether the word is their id, their address, or their name without its spaces."""
        return word in (self.staff_id, self.address, self.address.partition("@")[0], self.name.replace(" ", ""))


def colleagues(staff: Rows) -> list[Identity]:
    """The staff, in the order of their rows."""
    return [*staff.grouped(_colleague)]


def _colleague(row: Record) -> list[Identity]:
    return [Identity(loose(row["name"]), loose(row.get("email") or ""), loose(row["staff_id"]))]


def writers_of(thread: Record) -> list[Identity]:
    """Those who wrote a mail thread's messages."""
    parts = (loose(message["from"]).removesuffix(">").partition(" <") for message in thread["messages"])
    return [Identity(name, address) for name, _, address in parts]


def matching(people: Iterable[Identity], text: str, staff: Sequence[Identity]) -> list[Identity]:
    """Those of the people who each have all the words of a search's filter.

    A plain word is sought in the name alone, or "Ash" would find everyone at ashton.example.
    """
    found, addresses = list(people), {person.staff_id: person.address for person in staff}
    for word in _words(" ".join(terms_of(text))):
        if address := addresses.get(word) or (word if "." in word or "@" in word else ""):
            domain = f"@{address}"
            found = [who for who in found if who.address.startswith(address) or who.address.endswith(domain)]
        else:
            found = [who for who in found if word in who.name or word == who.name.replace(" ", "")]
    return found


def colleague_named(staff: Rows, text: str) -> str | None:
    """The name of the one colleague whom the text names, by whole words. None if it names nobody, or several."""
    words = set(_words(loose(text)))
    named = {person: row["name"] for person, row in zip(colleagues(staff), staff.rows, strict=True)}
    # "Ana Lee" is Ana Lee, even beside an Ana Lee Park.
    found = [person for person in named if words == set(person.name.split())]
    found = found or [person for person in named if _is_named(person, words)]
    return named[found[0]] if len(found) == 1 else None


def _is_named(person: Identity, words: set[str]) -> bool:
    """Whether each word is a handle of theirs, a part of their name or, beside one of those, another part's initial."""
    parts = {*person.name.split(), *person.name.replace("-", " ").split()}
    others = {word for word in words - parts if not person.has_handle(word)}
    return others < words and others <= {part[0] for part in parts - words}


def _words(text: str) -> list[str]:
    """The words that name someone, without the punctuation around them."""
    return [word for part in _NAME_PARTS.findall(text) if (word := part.lstrip("@").rstrip("."))]
