"""Ordinary mail, tickets and calls: who has them with whom, and how what is said in passing is woven into them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, contact_in, contact_of
from arc_crm.assignments.history.contracts import mail_began
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History, workday_between
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder
from arc_crm.assignments.records.scripts import Script, scripts_between
from arc_crm.core.dice import Dice

_WRITERS = ("signatory", "signatory", "buyer", "buyer", "admin")
_FEWEST_DAYS_TO_DRAW_ON = 30
_NEAR = timedelta(days=14)
_SHARE_WITH_TWO_MATTERS = 0.15
_SHARE_OF_CALLS_THAT_GO_ON = 0.35
"""Otherwise the calls that are about their news would be the shortest."""


def write(builder: RecordsBuilder) -> None:
    """Adds exchanges that tell nothing, and gives a script to each that has no subject yet."""
    dice = builder.history.dice.fork("small talk")
    builder.conversations += list(_idle(builder.history, dice, builder.conversations))
    weaver = _Weaver(builder, dice)
    for exchange in builder.conversations:
        if not exchange.is_about_its_news:
            weaver.give_a_script(exchange)
        elif exchange.place == "call" and dice.chance(_SHARE_OF_CALLS_THAT_GO_ON):
            weaver.go_on(exchange)


def _idle(history: History, dice: Dice, told: Sequence[Exchange]) -> Iterator[Exchange]:
    """Yields empty exchanges. They have the writers and dates of those that tell something, so headers say little."""
    days, counts, managers = [], Counter[str](), history.one(Firm).managers
    for exchange in (exchange for exchange in told if not exchange.is_chat):
        author, to, day, *_ = next(line for line in exchange.lines if line.fact)
        if exchange.place == "mail" and to in managers:
            days.append(day)
            counts[exchange.client_id] += 1
        if dice.chance(0.3 * history.size.chatter):
            first, last = max(day - _NEAR, mail_began(history, exchange.client_id)), min(day + _NEAR, history.day(-1))
            near = workday_between(dice, first, last) if (last - first).days > 2 else day
            yield Exchange(exchange.place, exchange.client_id, [Line(author, to, near)])
    for client in history.all(Client):
        yield from _of_any_client(history, dice, client, days, counts[client.about])


def _of_any_client(
    history: History, dice: Dice, client: Client, days: Sequence[date], threads_told: int
) -> Iterator[Exchange]:
    """Yields a client's everyday mail, tickets and calls. `days` are those on which clients wrote of what matters."""
    firm, began, chatter = history.one(Firm), mail_began(history, client.about), history.size.chatter

    def exchange(place: str, ours: Person, role: str, day: date = date.min) -> Exchange:
        day = day if day >= began else workday_between(dice, began, history.day(-1))
        return Exchange(place, client.about, [Line(contact_in(history, client.about, role).person, ours, day)])

    for _ in range(max(1, round(dice.between(1, 3) * chatter)) - threads_told):
        day = dice.pick(days) if len(days) >= _FEWEST_DAYS_TO_DRAW_ON else date.min
        yield exchange("mail", client.owner, dice.pick(_WRITERS), day)
    for _ in range(round(dice.between(0, 2) * chatter)):
        yield exchange("support ticket", dice.pick(firm.engineers), "admin")
    if dice.chance(0.1 * chatter):
        yield exchange("billing ticket", firm.controller, "buyer")
    if dice.chance(0.1 * chatter):
        yield exchange("call", client.owner, dice.pick(("admin", "buyer")))


class _Weaver:
    """Gives exchanges their scripts. A client has none twice, for as long as there are others."""

    def __init__(self, builder: RecordsBuilder, dice: Dice) -> None:
        self._history, self._voices, self._dice = builder.history, builder.voices, dice
        self._roles = builder.history.one(Firm).roles
        self._framing = builder.framing(dice)
        self._used: set[tuple[str, Script]] = set()

    def give_a_script(self, exchange: Exchange) -> None:
        """Makes an exchange an ordinary one, in which whatever it held comes as a further matter."""
        first = exchange.lines[0]
        exchange.subject, lines = self._scripted(exchange, *self._pick(exchange, self._suitable(exchange)))
        further = exchange.lines if first.words else self._second_matter(exchange)
        if exchange.place == "call":
            lines = self._one_after_the_other(lines, further)
        else:
            turns = [number for number, line in enumerate(lines) if line.author is first.author]
            for number, line in enumerate(further, self._dice.pick(turns)):
                if number < len(lines):
                    lines[number] = line._replace(words=f"{lines[number].words}\n\n{line.words}")
                else:
                    lines.append(line)
        exchange.lines, exchange.has_a_script = lines, True

    def go_on(self, call: Exchange) -> None:
        """Has a call turn to an ordinary matter, after the one that it is about."""
        # Routine talk of an invoice would ignore what has just been said of it.
        choices = [choice for choice in self._suitable(call) if "{invoice}" not in "".join(choice[0].turns)]
        call.lines = self._one_after_the_other(call.lines, self._scripted(call, *self._pick(call, choices))[1])

    def _one_after_the_other(self, first: list[Line], second: list[Line]) -> list[Line]:
        """Two matters of a call, of which the second is invited by whoever is to hear it."""
        if not second:
            return first
        speaker, listener, day, *_ = second[0]
        assert listener
        (question,) = self._framing.pick("further", {})
        return [*first, Line(listener, speaker, day, question), *second]

    def _second_matter(self, exchange: Exchange) -> list[Line]:
        if exchange.place == "mail" and self._dice.chance(_SHARE_WITH_TWO_MATTERS):
            short = [(script, True) for script, starts in self._suitable(exchange) if starts and len(script.turns) == 2]
            if fresh := [choice for choice in short if (exchange.client_id, choice[0]) not in self._used]:
                return self._scripted(exchange, *self._pick(exchange, fresh))[1]
        return []

    def _suitable(self, exchange: Exchange) -> list[tuple[Script, bool]]:
        """The scripts that suit an exchange, each with whether the author of its first line starts it."""
        author, to, day, *_ = exchange.lines[0]
        assert to
        # Of two colleagues, the account manager takes the client's side.
        is_ours = author in self._roles and not (to in self._roles and self._roles[author] == "manager")
        ours, theirs = (author, to) if is_ours else (to, author)
        role = "manager" if theirs in self._roles else contact_of(self._history, exchange.client_id, theirs).role
        # Those who only use the product write of what its administrators do.
        pair = self._roles.get(ours, "manager"), role.replace("user", "admin")
        return [
            (script, we_start == is_ours)
            for script, we_start in scripts_between(self._history.pool, exchange.place, *pair)
            if script.suits(self._history, exchange.client_id, day)
        ]

    def _pick(self, exchange: Exchange, choices: Sequence[tuple[Script, bool]]) -> tuple[Script, bool]:
        fresh = [choice for choice in choices if (exchange.client_id, choice[0]) not in self._used]
        script, starts = self._dice.pick(fresh or choices)
        self._used.add((exchange.client_id, script))
        return script, starts

    def _scripted(self, exchange: Exchange, script: Script, author_starts: bool) -> tuple[str, list[Line]]:
        one, other, day, *_ = exchange.lines[0]
        assert other
        one, other = (one, other) if author_starts else (other, one)
        subject, *turns = script.composed(self._history, self._dice, exchange.client_id, day)
        lines = []
        for words in turns:
            lines.append(Line(one, other, day, self._voices.reworded(one, exchange.place, words)))
            one, other = other, one
        return subject, lines
