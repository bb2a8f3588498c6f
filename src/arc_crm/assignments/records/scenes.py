"""How a statement comes up: in a record that is about it or in passing, and with what is said before and after."""

from collections.abc import Mapping
from datetime import date

from arc_crm.assignments.history.clients import Client, contact_in
from arc_crm.assignments.history.facts import Fact, Statement
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder
from arc_crm.assignments.records.wordings import WordingPicker
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError

_SHARE_IN_PASSING = 0.22
_SHARE_PROMPTED = 0.7


class Scenes:
    """Adds one job's statements to the company's conversations. Nothing but their words depends on their outcome."""

    def __init__(self, builder: RecordsBuilder, dice: Dice, wordings: WordingPicker) -> None:
        self._builder, self._history, self._dice, self._wordings = builder, builder.history, dice, wordings
        self._firm = builder.history.one(Firm)
        self._framing = builder.framing(dice.fork("framing"))
        self._exchanges: dict[Statement, Exchange] = {}

    def add(self, statement: Statement, key: str, slots: Mapping[str, object]) -> None:
        """Adds a statement, in a wording of the key or of its twin."""
        place, author, day, to = statement.place, statement.author, statement.day, self._addressee(statement)
        exchange, is_prompted = self._taken_up(statement, key), False
        if exchange is None:
            exchange = Exchange(place, statement.filed_under, [], self._subject(statement, key, slots))
            self._builder.conversations.append(exchange)
            # What comes in passing has no subject to introduce it, so it is always asked about.
            if to and (not exchange.is_about_its_news or self._dice.chance(_SHARE_PROMPTED)):
                for prompt in self._wordings.several(key, 1, slots, "prompt"):
                    exchange.lines.append(Line(to, author, day, self._builder.voices.reworded(to, place, prompt)))
                    is_prompted = True
        elif place == "call" and to and exchange.lines[-1].author is to:
            # Nobody has checked the papers before they have heard the question.
            asks, agrees, returns = self._framing.pick("holding", {})
            exchange.lines += [Line(author, to, day, asks), Line(to, author, day, agrees)]
            exchange.lines.append(Line(author, to, day, returns))
        most = self._builder.voices.of(author).most_background
        count = self._dice.between(0, most if place == "mail" else min(most, 1)) if exchange.is_about_its_news else 0
        background = " ".join(self._wordings.several(key, count, slots, "background"))
        told = key if statement.settled else f"{key}_twin"
        said, *reply = self.lines(statement, told, slots, place, author, to, day)
        if background:
            parts = [self._builder.voices.reworded(author, place, background), said.words]
            # A question gets its answer first.
            said = said._replace(words=("\n\n" if count > 1 else " ").join(parts[::-1] if is_prompted else parts))
        exchange.lines += [said, *reply]
        self._exchanges[statement] = exchange

    def lines(
        self,
        fact: Fact,
        key: str,
        slots: Mapping[str, object],
        place: str,
        author: Person,
        to: Person | None,
        day: date,
    ) -> list[Line]:
        """The line that tells a fact, and any reply to it."""
        words, *replies = self._wordings.pick(key, slots)
        reworded = self._builder.voices.reworded
        words = reworded(author, place, words) if self._wordings.may_be_reworded(key) else words
        said = Line(author, to, day, words, fact, words)
        return [said, *(Line(to, author, day, reworded(to, place, reply)) for reply in replies)] if to else [said]

    def _subject(self, statement: Statement, key: str, slots: Mapping[str, object]) -> str:
        """The subject of the record that a statement begins, or "" if it comes in passing."""
        is_in_a_series = statement.follows or self._history.is_followed(statement)
        if not (is_in_a_series or self._wordings.table(key).get("own_record")) and self._dice.chance(_SHARE_IN_PASSING):
            return ""
        return "".join(self._wordings.several(key, 1, slots, "subject"))

    def _taken_up(self, statement: Statement, key: str) -> Exchange | None:
        """The exchange that a statement carries on, or None if it begins one."""
        if statement.follows is None:
            return None
        kind = type(statement).__name__
        if (earlier := self._exchanges.get(statement.follows)) is None:
            raise WorkflowError(f"This {kind} follows a statement that hasn't been said yet. Say that one first.")
        if statement.day < statement.follows.day:
            raise WorkflowError(f"This {kind} of {statement.day} follows a statement of {statement.follows.day}.")
        if earlier.place != statement.place or not earlier.is_about_its_news:
            return None
        if statement.day == statement.follows.day or earlier.is_chat:
            return earlier
        starts_afresh = statement.place == "call" or ("subject" in self._wordings.table(key) and self._dice.chance(0.6))
        return None if starts_afresh else earlier

    def _addressee(self, statement: Statement) -> Person | None:
        """Whom a statement is said to. A post may be to nobody."""
        author, earlier = statement.author, statement.follows
        while earlier and earlier.author is author:
            earlier = earlier.follows
        if to := statement.to or (earlier.author if earlier and author in self._firm.roles else None):
            return to
        if statement.place.startswith("#"):
            return None
        if author in self._firm.roles:
            role = "admin" if author in self._firm.engineers else "buyer"
            return contact_in(self._history, statement.filed_under, role).person
        queues = {"support ticket": self._firm.engineers[0], "billing ticket": self._firm.controller}
        return queues.get(statement.place) or self._history.one(Client, statement.filed_under).owner
