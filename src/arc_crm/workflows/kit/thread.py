"""Request threads: somebody asks, the terms are corrected, and others chip in."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from arc_crm.canonical import Record
from arc_crm.evidence.model import Mail, Mailbox
from arc_crm.workflows.kit.desk import Desk

Terms = dict[str, str]
"""What a message asks for: a sentence or two on each topic."""

_GREETINGS = ("Hi {name},", "Hello {name},", "{name},", "Morning {name},")
_SIGN_OFFS = ("Thanks,", "Many thanks,", "Best,", "Cheers,")
_OWN_CORRECTIONS = (
    "Sorry, I wrote that from memory and got it wrong. Please drop my earlier message and go by this one.",
    "I've just come off a call with them, and things have changed. This replaces what I sent before.",
    "Hold on, I was looking at old notes. Forget my last request; here it is again, properly.",
)
_OVERRULINGS = (
    "I've been through this with {owner}, and the earlier request is withdrawn. Please do this instead.",
    "Stepping in here, as {owner} had old information. This replaces the request above.",
)
_OPINIONS = (
    "It's not my account and not my call, but here is what I would do.",
    "Only just seen this thread. I know I don't get to decide, but for what it's worth:",
)
_CHATTER = (
    "Following this one, as I'm with the client next week. Nothing to add from my side.",
    "Thanks for copying me. No technical concerns here.",
    "Noted. I'll keep an eye on the record for the handoff.",
)


class Mailroom:
    """Sends the messages of one thread, in order, over the last week."""

    def __init__(self, desk: Desk, subject: str, about: str) -> None:
        self._desk = desk
        self._subject = subject
        self._about = about
        self._thread_id = desk.new_id("THR")
        self._sent_at = datetime.combine(desk.today - timedelta(days=1), time(6), UTC)
        self._sent_at -= timedelta(days=max(0, self._sent_at.weekday() - 4))
        self._message_ids: list[str] = []

    def send(self, sender: Record, text: str) -> Record:
        desk, dice = self._desk, self._desk.dice
        self._sent_at += timedelta(minutes=dice.between(20, 95))
        greeting = dice.pick(_GREETINGS).format(name=first_name(desk.agent))
        body = f"{greeting}\n\n{text}\n\n{dice.pick(_SIGN_OFFS)}\n{first_name(sender)}"
        subject = f"Re: {self._subject}" if self._message_ids else self._subject
        request = desk.add(
            "requests",
            about=self._about,
            thread_id=self._thread_id,
            sent_at=self._sent_at.isoformat(),
            sender=sender["name"],
            sender_email=sender["email"],
            sender_role=sender["role"],
            subject=subject,
            body=body,
        )
        message_id = f"{request['request_id'].lower()}@{sender['email'].partition('@')[2]}"
        mailboxes = (Mailbox(each["name"], each["email"]) for each in (sender, desk.agent))
        mail = Mail(next(mailboxes), next(mailboxes), self._sent_at, subject, body, message_id, (*self._message_ids,))
        desk.file(mail, [([request], ("sent_at", "sender", "sender_email", "subject", "body"))], self._about)
        self._message_ids.append(message_id)
        return request


def first_name(employee: Record) -> str:
    return str(employee["name"].split()[0])


@dataclass(frozen=True)
class Thread:
    messages: list[Record]
    deciding: Record

    @property
    def first(self) -> Record:
        return self.messages[0]


def write_thread(desk: Desk, client: Record, subject: str, first: Terms, final: Terms, opinion: Terms) -> Thread:
    """The owner asks for `first`, which is replaced by `final`. A colleague with no say may then urge `opinion`."""
    dice, owner = desk.dice, desk.owner(client)
    mailroom = Mailroom(desk, subject, client["client_id"])
    messages = [mailroom.send(owner, _joined(first))]
    desk.supersede(messages[0])
    if dice.chance(0.4):
        messages.append(mailroom.send(desk.engineer, dice.pick(_CHATTER)))
    author, openings = (owner, _OWN_CORRECTIONS) if dice.chance(0.6) else (desk.director, _OVERRULINGS)
    deciding = mailroom.send(author, f"{dice.pick(openings).format(owner=first_name(owner))}\n\n{_joined(final)}")
    messages.append(deciding)
    if dice.chance(0.75):
        bystander = dice.pick([each for each in desk.executives if each is not owner])
        messages.append(mailroom.send(bystander, f"{dice.pick(_OPINIONS)} {_joined(opinion)}"))
    return Thread(messages, deciding)


def _joined(terms: Terms) -> str:
    return " ".join(terms.values())
