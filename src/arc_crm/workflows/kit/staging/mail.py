"""Sending mail: each message is a request in the inbox, and an EML file in the vault."""

from datetime import UTC, datetime, time, timedelta

from arc_crm.core.canonical import Record
from arc_crm.evidence.model import Mail, Mailbox
from arc_crm.workflows.kit.staging.desk import Desk

_GREETINGS = ("Hi {name},", "Hello {name},", "{name},", "Morning {name},")
_SIGN_OFFS = ("Thanks,", "Many thanks,", "Best,", "Cheers,")


class Mailroom:
    """Sends the messages of one thread, in order, on a working day."""

    def __init__(self, desk: Desk, subject: str, about: str | None, days_ago: int = 1) -> None:
        self._desk = desk
        self._subject = subject
        self._about = about
        self._thread_id = desk.new_id("THR")
        self._sent_at = datetime.combine(desk.today - timedelta(days=days_ago), time(6), UTC)
        # A Saturday or a Sunday moves back to the Friday.
        self._sent_at -= timedelta(days=max(0, self._sent_at.weekday() - 4))
        self._message_ids: list[str] = []

    def skip_to_today(self) -> None:
        """Moves the clock to this morning, so that the next messages are sent today."""
        self._sent_at = datetime.combine(self._desk.today, time(7), UTC)

    def send(self, sender: Record, text: str) -> Record:
        """Sends the agent a message, a little after the last one. Returns its row among the requests."""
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
        author = Mailbox(sender["name"], sender["email"])
        recipient = Mailbox(desk.agent["name"], desk.agent["email"])
        mail = Mail(author, recipient, self._sent_at, subject, body, message_id, tuple(self._message_ids))
        desk.file(mail, [([request], ("sent_at", "sender", "sender_email", "subject", "body"))], self._about)
        self._message_ids.append(message_id)
        return request


def first_name(employee: Record) -> str:
    return str(employee["name"].split()[0])


def mail_from_outside(desk: Desk, name: str, address: str, subject: str, text: str, about: str | None) -> Record:
    """Sends the agent a message from outside the company, some days ago and in a thread of its own."""
    sender = {"name": name, "email": address, "role": "External"}
    return Mailroom(desk, subject, about, desk.dice.between(4, 12)).send(sender, text)
