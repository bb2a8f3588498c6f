"""Mail threads, each filed under a client: their days, their headers, and all that surrounds what is said."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from arc_crm.assignments.history.clients import Client, Contact, contact_of
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import next_workday, workday_between
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder, stamp
from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date

_LONGEST_ABSENCE = timedelta(days=7)
_LONGEST_QUOTE, _LONGEST_WITHOUT_CEREMONY = 500, 70
"""In characters."""


class _Mail(NamedTuple):
    """One message, with its whole body."""

    author: Person
    to: Person
    day: date
    body: str
    cc: Person | None = None
    is_automatic: bool = False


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
        client = self._history.one(Client, exchange.client_id)
        lines, away_after = self._spread_over_days(exchange, self._with_courtesies(exchange))
        copied = self._copied(client, lines)
        mails = [self._mail(client, lines[: number + 1], copied) for number in range(len(lines))]
        if away_after is not None:
            sender, absent, day, *_ = mails[away_after]
            (body,) = self._framing.pick("out_of_office", {"back": spell_date(lines[-1].day)})
            mails.insert(away_after + 1, _Mail(absent, sender, day, body, is_automatic=True))
        if self._dice.chance((0.25 if exchange.is_about_its_news else 0.01) * self._history.size.chatter):
            mails += self._forward(client, lines)
        row = self._builder.add(
            "threads",
            client_id=client.about,
            subject=exchange.subject,
            senders=", ".join(dict.fromkeys(line.author.name for line in lines)),
            began_on=lines[0].day,
            last_on=lines[-1].day,
            messages=list(self._sent(mails)),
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

    def _spread_over_days(self, exchange: Exchange, lines: list[Line]) -> tuple[list[Line], int | None]:
        """The lines, of which those around the facts may move to other days, and any whose reader was away."""
        dice, today, away_after = self._dice, self._history.today, None
        fixed = [number for number, line in enumerate(lines) if line.fact] or [dice.between(0, len(lines) - 1)]
        before, after = lines[fixed[0]].day, lines[fixed[-1]].day
        if before.weekday() and dice.chance(0.5):
            before -= timedelta(days=1)
        answerer = lines[fixed[-1] + 1].author if fixed[-1] + 1 < len(lines) else None
        if answerer and dice.chance(0.25) and self._may_be_away(answerer, exchange, after):
            after = workday_between(dice, after + timedelta(days=4), after + _LONGEST_ABSENCE)
            away_after = fixed[-1]
        elif next_workday(after) < today and dice.chance(0.5):
            after = next_workday(after)
        for number, line in enumerate(lines):
            if not fixed[0] <= number <= fixed[-1]:
                lines[number] = line._replace(day=before if number < fixed[0] else after)
        return lines, away_after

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
        people = (client.owner, *(contact.person for contact in contacts if contact.role != "user"))
        others = [person for person in people if person not in writers]
        return self._dice.pick(others) if others and self._dice.chance(0.25) else None

    def _mail(self, client: Client, so_far: list[Line], copied: Person | None) -> _Mail:
        """The last of these lines as a message, in its author's manner."""
        *earlier, (author, to, day, words, *_) = so_far
        assert to
        manner, paragraphs = self._builder.voices.of(author), [words]
        if len(words) > _LONGEST_WITHOUT_CEREMONY or all(line.author is not author for line in earlier):
            paragraphs = [manner.greeting.format(first=to.first), words, self._sign_off(client, author)]
        if earlier and manner.quotes and len((answered := earlier[-1]).words) < _LONGEST_QUOTE:
            heading = self._framing.pick("quoting", {"date": spell_date(answered.day), "name": answered.author.name})
            paragraphs.append("\n".join([*heading, *(f"> {text}".rstrip() for text in answered.words.split("\n"))]))
        return _Mail(author, to, day, "\n\n".join(filter(None, paragraphs)), None if copied in (author, to) else copied)

    def _sign_off(self, client: Client, author: Person) -> str:
        is_ours = author in self._firm.roles
        # A user may have told us of a new surname, which their address doesn't show yet.
        is_a_user = not is_ours and contact_of(self._history, client.about, author).role == "user"
        return self._builder.voices.of(author).sign_off.format(
            first=author.first,
            full=author.first if is_a_user else author.name,
            initial=author.first[0],
            title=author.title,
            company=self._firm.name if is_ours else client.name,
        )

    def _forward(self, client: Client, lines: list[Line]) -> Iterator[_Mail]:
        """Yields the message, if any, in which the account manager passes the client's longest on to a team lead."""
        if theirs := [line for line in lines if line.to is client.owner and line.author not in self._firm.roles]:
            author, _, day, words, *_ = max(theirs, key=lambda line: len(line.words))
            (note,) = self._framing.pick("forward_note", {"client": client.short_name})
            header = f"---------- Forwarded message ----------\nFrom: {author.address}\nDate: {spell_date(day)}"
            body = "\n\n".join((self._builder.voices.reworded(client.owner, "mail", note), header, words))
            yield _Mail(client.owner, self._firm.leads[1], lines[-1].day, body)

    def _sent(self, mails: list[_Mail]) -> Iterator[Record]:
        """Yields the messages as a thread holds them, each with its time."""
        times, minute = sorted((mail.day, self._dice.between(8 * 60, 17 * 60 + 30)) for mail in mails), 0
        for number, (mail, (day, drawn)) in enumerate(zip(mails, times, strict=True)):
            minute = minute + 1 if mail.is_automatic else drawn + 4 * number
            header = {"from": mail.author.address, "to": mail.to.address, "cc": mail.cc and mail.cc.address}
            yield {"sent_at": stamp(day, minute), **header, "body": mail.body}
