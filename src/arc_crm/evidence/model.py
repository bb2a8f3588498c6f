"""The one source from which an evidence file's text and its native bytes both come."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import ClassVar

Cell = str | int | Decimal | date


@dataclass(frozen=True)
class Heading:
    """A block that gives the title of a section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """A block of plain prose."""

    text: str


@dataclass(frozen=True)
class Grid:
    """A block of cells in rows, under a header. As text, it is a line for each row, with " | " between cells."""

    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]

    @property
    def text(self) -> str:
        return "\n".join(" | ".join(map(str, row)) for row in (self.header, *self.rows))


Block = Heading | Paragraph | Grid


@dataclass(frozen=True)
class _Composed:
    """A document made of blocks, under its issuer, its title and its date."""

    issuer: str
    title: str
    issued_on: date
    blocks: tuple[Block, ...]

    @property
    def text(self) -> str:
        opening = f"{self.issuer}\n{self.title}\nIssued {self.issued_on}"
        return "\n\n".join([opening, *(block.text for block in self.blocks)]) + "\n"


@dataclass(frozen=True)
class Pdf(_Composed):
    """A document whose native file is a PDF."""

    media_type: ClassVar[str] = "application/pdf"
    extension: ClassVar[str] = "pdf"


@dataclass(frozen=True)
class Workbook(_Composed):
    """A document whose native file is an XLSX workbook of one sheet."""

    media_type: ClassVar[str] = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    extension: ClassVar[str] = "xlsx"


@dataclass(frozen=True)
class Mailbox:
    """The sender or the recipient of a mail."""

    name: str
    address: str

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>"


@dataclass(frozen=True)
class Mail:
    """A plain-text message, whose native file is an EML."""

    media_type: ClassVar[str] = "message/rfc822"
    extension: ClassVar[str] = "eml"

    sender: Mailbox
    recipient: Mailbox
    sent_at: datetime
    """When it was sent, with a time zone."""
    subject: str
    body: str
    message_id: str
    """The message's id. It is written without angle brackets, as are the references."""
    references: tuple[str, ...] = ()
    """The earlier messages of the thread, oldest first. The last is the one replied to."""

    @property
    def text(self) -> str:
        headers = [
            f"From: {self.sender}",
            f"To: {self.recipient}",
            f"Date: {self.sent_at.isoformat()}",
            f"Subject: {self.subject}",
            f"Message-ID: <{self.message_id}>",
        ]
        if self.references:
            headers.append(f"In-Reply-To: <{self.references[-1]}>")
            headers.append("References: " + " ".join(f"<{earlier}>" for earlier in self.references))
        return "\n".join(headers) + f"\n\n{self.body}\n"


Document = Pdf | Workbook | Mail
