"""Mail threads, each filed under a client: their days, their headers, and all that surrounds what is said."""

from collections import defaultdict
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, Contact
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import next_workday, workday_between
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder, stamp
from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date

_LONGEST_ABSENCE = timedelta(days=7)
_LONGEST_QUOTE = 500


def write(builder: RecordsBuilder) -> None:
    writer = _MailWriter(builder)
    for exchange in builder.conversations:
        if exchange.place == "mail":
            writer.thread(exchange)
    builder.order("threads", "last_on")


class _MailWriter:
    """Writes mail threads. It treats them all alike, whatever they tell."""

    def __init__(self, builder: RecordsBuilder) -> None:
        self._builder, self._history, self._firm = builder, builder.history, builder.history.one(Firm)
        self._dice = builder.history.dice.fork("mail")
        self._framing = builder.framing(self._dice)
        self._days_at_work: dict[Person, list[tuple[Exchange, date]]] = defaultdict(list)
        for exchange in builder.conversations:
            for line in exchange.lines:
                self._days_at_work[line.author].append((exchange, line.day))

    def thread(self, exchange: Exchange) -> None:
        client, dice = self._history.one(Client, exchange.client_id), self._dice
        lines, automatic = self._spread_over_days(exchange, self._with_courtesies(exchange))
        times = sorted((line.day, dice.between(8 * 60, 17 * 60 + 30)) for line in lines)
        copied, messages = self._copied(client, lines), list[Record]()
        for number, (line, (day, minute)) in enumerate(zip(lines, times, strict=True)):
            assert line.to
            body = self._body(client, line, lines[number - 1] if number else None)
            cc = copied if copied not in (line.author, line.to) else None
            messages.append(_message(line.author, line.to, cc, stamp(day, minute + 3 * number), body))
            if number in automatic:
                messages.append(
                    _message(line.to, line.author, None, stamp(day, minute + 3 * number + 1), automatic[number])
                )
        if dice.chance(0.08 * self._history.size.chatter):
            messages += self._forward(client, lines, stamp(lines[-1].day, times[-1][1] + 3 * len(lines) + 9))
        row = self._builder.add(
            "threads",
            client_id=client.about,
            subject=exchange.subject,
            senders=", ".join(dict.fromkeys(line.author.name for line in lines)),
            began_on=lines[0].day,
            last_on=lines[-1].day,
            messages=messages,
        )
        self._builder.tells_all(exchange, "threads", row, "messages")

    def _with_courtesies(self, exchange: Exchange) -> list[Line]:
        first, *others = exchange.lines
        if self._builder.voices.of(first.author).is_courteous:
            key = self._dice.pick(("opener", "closer"))
            words = self._builder.voices.reworded(first.author, "mail", *self._framing.pick(key, {}))
            first = first._replace(words="\n\n".join([words, first.words][:: 1 if key == "opener" else -1]))
        # A script has an ending of its own.
        if others and not exchange.has_a_script and self._dice.chance(0.25):
            answerer, writer, day, *_ = others[-1]
            assert writer
            (thanks,) = self._framing.pick("last_word", {"first": answerer.first})
            others.append(Line(writer, answerer, day, thanks))
        return [first, *others]

    def _spread_over_days(self, exchange: Exchange, lines: list[Line]) -> tuple[list[Line], dict[int, str]]:
        """The lines, of which those around the facts may move to other days, and any automatic reply to one of them."""
        dice, today, automatic = self._dice, self._history.today, {}
        fixed = [number for number, line in enumerate(lines) if line.fact] or [dice.between(0, len(lines) - 1)]
        before, after = lines[fixed[0]].day, lines[fixed[-1]].day
        if before.weekday() and dice.chance(0.5):
            before -= timedelta(days=1)
        answerer = lines[fixed[-1] + 1].author if fixed[-1] + 1 < len(lines) else None
        if answerer and dice.chance(0.15) and self._may_be_away(answerer, exchange, after):
            after = workday_between(dice, after + timedelta(days=4), after + _LONGEST_ABSENCE)
            (automatic[fixed[-1]],) = self._framing.pick("out_of_office", {"back": spell_date(after)})
        elif next_workday(after) < today and dice.chance(0.5):
            after = next_workday(after)
        for number, line in enumerate(lines):
            if not fixed[0] <= number <= fixed[-1]:
                lines[number] = line._replace(day=before if number < fixed[0] else after)
        return lines, automatic

    def _may_be_away(self, person: Person, exchange: Exchange, day: date) -> bool:
        """Whether one of a client's people does nothing else about then. Our own staff always do."""
        if person in self._firm.roles or day + _LONGEST_ABSENCE >= self._history.today:
            return False
        others = (busy for other, busy in self._days_at_work[person] if other is not exchange)
        return all(abs(busy - day) > 2 * _LONGEST_ABSENCE for busy in others)

    def _copied(self, client: Client, lines: list[Line]) -> Person | None:
        """Who is in copy, if anybody. What a mere user writes is often about themself, and goes to one reader."""
        writers, contacts = {line.author for line in lines}, self._history.of(Contact, client.about)
        if writers <= self._firm.roles.keys():
            return client.owner
        if any(contact.role == "user" and contact.person in writers for contact in contacts):
            return None
        others = [client.owner, *(contact.person for contact in contacts if contact.role != "user")]
        return (
            self._dice.pick([person for person in others if person not in writers]) if self._dice.chance(0.25) else None
        )

    def _body(self, client: Client, line: Line, answered: Line | None) -> str:
        assert line.to
        author, manner = line.author, self._builder.voices.of(line.author)
        roles = {contact.person: contact.role for contact in self._history.of(Contact, client.about)}
        sign_off = manner.sign_off.format(
            first=author.first,
            # A user may have told us of a new surname, which their address doesn't show yet.
            full=author.first if roles.get(author) == "user" else author.name,
            initials=author.first[0],
            title=author.title,
            company=client.name if author in roles else self._firm.name,
        )
        paragraphs = [manner.greeting.format(first=line.to.first), line.words, sign_off]
        if answered and manner.quotes and len(answered.words) < _LONGEST_QUOTE:
            heading = self._framing.pick("quoting", {"date": spell_date(answered.day), "name": answered.author.name})
            paragraphs.append("\n".join([*heading, *(f"> {text}".rstrip() for text in answered.words.split("\n"))]))
        return "\n\n".join(filter(None, paragraphs))

    def _forward(self, client: Client, lines: list[Line], sent_at: str) -> list[Record]:
        """The message, if any, in which the account manager passes the client's longest one on to a team lead."""
        theirs = [line for line in lines if line.to is client.owner and line.author not in self._firm.roles]
        if not theirs:
            return []
        passed = max(theirs, key=lambda line: len(line.words))
        (note,) = self._framing.pick("forward_note", {"client": client.short_name})
        header = (
            f"---------- Forwarded message ----------\nFrom: {passed.author.address}\nDate: {spell_date(passed.day)}"
        )
        body = f"{self._builder.voices.reworded(client.owner, 'mail', note)}\n\n{header}\n\n{passed.words}"
        return [_message(client.owner, self._firm.leads[1], None, sent_at, body)]


def _message(author: Person, to: Person, copied: Person | None, sent_at: str, body: str) -> Record:
    return {"sent_at": sent_at, "from": author.address, "to": to.address, "cc": copied and copied.address, "body": body}
