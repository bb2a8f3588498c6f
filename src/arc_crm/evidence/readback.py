"""Reads native files back with code other than their writers', and compares them with the document's text."""

import re
from datetime import datetime
from decimal import Decimal
from email import message_from_bytes, policy
from io import BytesIO
from typing import Any, NamedTuple

import openpyxl
from pypdf import PageObject, PdfReader
from pypdf.generic import ContentStream

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.model import Mail, Pdf, Workbook

SIDE_MARGIN = 56
END_MARGIN = 56
FOOTER_MARGIN = 36
_UNEXPECTED = "The file uses a feature that our writers never do."


def require_same_text(media_type: str, native: bytes, text: str) -> None:
    """Raises EvidenceError unless the file holds all of the text, in order, and nothing else.

    Whitespace, the " | " between cells and page footers don't count.
    """
    read = {Pdf.media_type: pdf_text, Workbook.media_type: xlsx_text, Mail.media_type: eml_text}[media_type]
    found = _squeeze(read(native))
    # A " | " may be a cell separator, which the file lacks, or part of a sentence, which it has.
    # So `starts` holds every place in the file's text at which the next piece could begin.
    starts = {0}
    for piece in map(_squeeze, text.split(" | ")):
        ends = {start + len(piece) for start in starts if found.startswith(piece, start)}
        if not ends:
            raise EvidenceError(_difference(piece, found[max(starts) :]))
        starts = ends | {end + 1 for end in ends if found.startswith("|", end)}
    _require(len(found) in ends, _difference("", found[max(ends) :]))


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise EvidenceError(problem)


def _squeeze(text: str) -> str:
    """The text without any whitespace."""
    return "".join(text.split())


def _difference(expected: str, found: str) -> str:
    """A sentence that quotes both texts around the place where they first differ."""
    pairs = enumerate(zip(expected, found, strict=False))
    shorter = min(len(expected), len(found))
    first_difference = next((index for index, (ours, theirs) in pairs if ours != theirs), shorter)
    start = max(first_difference - 30, 0)
    return f"The text says {expected[start : start + 90]!r} where the file says {found[start : start + 90]!r}"


class TextBox(NamedTuple):
    """The box around one drawn string."""

    left: float
    right: float
    bottom: float
    top: float


def pdf_text(native: bytes) -> str:
    """A PDF's text, less its footers. Raises EvidenceError if a footer is missing, or text is outside the margins."""
    pages = PdfReader(BytesIO(native), strict=True).pages
    bodies = []
    for number, page in enumerate(pages, start=1):
        _require_within_margins(page, number)
        text, footer = page.extract_text().rstrip(), f"Page {number} of {len(pages)}"
        _require(text.endswith(footer), f"The footer {footer!r} is missing")
        bodies.append(text.removesuffix(footer))
    return "\n".join(bodies)


def _require_within_margins(page: PageObject, number: int) -> None:
    width, height = float(page.mediabox.width), float(page.mediabox.height)
    runs = pdf_runs(page)
    for index, run in enumerate(runs):
        floor = FOOTER_MARGIN if index == len(runs) - 1 else END_MARGIN
        across = run.left >= SIDE_MARGIN - 0.01 and run.right <= width - SIDE_MARGIN + 0.01
        down = run.bottom >= floor and run.top <= height - END_MARGIN
        _require(across and down, f"Page {number} has text outside the margins: {run}")


def pdf_runs(page: PageObject) -> list[TextBox]:
    """The box of each string on the page, measured with the widths that the file declares.

    It refuses the operators that it doesn't follow.
    """
    runs: list[TextBox] = []
    saved = []
    origin_x = origin_y = x = y = size = 0.0
    font: Any = None
    resources: Any = page["/Resources"]
    for operands, operator in ContentStream(page.get_contents(), page.pdf, "bytes").operations:
        _require(
            operator not in (b"TJ", b"'", b'"', b"Td", b"TD", b"Tc", b"Tw", b"Tz", b"Ts", b"Tr", b"Do", b"W", b"W*"),
            _UNEXPECTED,
        )
        # q and Q save and restore the state, cm moves the origin, Tm places text, Tf sets the font, and Tj draws.
        if operator == b"q":
            saved.append((origin_x, origin_y, font, size))
        elif operator == b"Q":
            origin_x, origin_y, font, size = saved.pop()
        elif operator == b"cm":
            _require(operands[:4] == [1, 0, 0, 1], _UNEXPECTED)
            origin_x, origin_y = origin_x + operands[4], origin_y + operands[5]
        elif operator == b"Tm":
            _require(operands[:4] == [1, 0, 0, 1], _UNEXPECTED)
            x, y = origin_x + operands[4], origin_y + operands[5]
        elif operator == b"Tf":
            font, size = resources["/Font"][operands[0]], float(operands[1])
        elif operator == b"Tj":
            widths, first, descriptor = font["/Widths"], font["/FirstChar"], font["/FontDescriptor"]
            advance = sum(widths[code - first] for code in bytes(operands[0])) * size / 1000
            bottom, top = (y + descriptor[edge] * size / 1000 for edge in ("/Descent", "/Ascent"))
            runs.append(TextBox(x, x + advance, bottom, top))
            x += advance
    return runs


def xlsx_text(native: bytes) -> str:
    """What a workbook's cells show, one to a line, in reading order."""
    book = openpyxl.load_workbook(BytesIO(native))
    cells = (cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None)
    return "\n".join(map(_shown, cells))


def _shown(cell: Any) -> str:
    """The text that a spreadsheet would show for the cell. Raises EvidenceError if that isn't its exact value."""
    _require(cell.data_type in ("s", "n", "d"), f"{cell.coordinate} is a formula or an error")
    if isinstance(cell.value, str):
        return cell.value
    if isinstance(cell.value, datetime):
        _require(cell.number_format == "yyyy-mm-dd", _UNEXPECTED)
        return cell.value.isoformat().removesuffix("T00:00:00")
    _require(re.fullmatch(r"0(\.0+)?", cell.number_format), _UNEXPECTED)
    value = Decimal(str(cell.value))
    shown = f"{value:.{len(cell.number_format.partition('.')[2])}f}"
    _require(Decimal(shown) == value, f"{cell.coordinate} holds {value} but shows {shown}")
    return shown


def eml_text(native: bytes) -> str:
    """A message's headers and body, decoded, less the MIME headers. Raises EvidenceError for a bad line or header."""
    _require(re.fullmatch(rb"([\t -~]{0,998}\r\n)+", native), "The message isn't made of ASCII lines that end in CRLF")
    message: Any = message_from_bytes(native, policy=policy.strict)
    lines = []
    for name, header in message.items():
        _require(not header.defects, f"{name}: {header.defects}")
        if name in ("From", "To"):
            (mailbox,) = header.addresses
            lines.append(f"{name}: {mailbox.display_name} <{mailbox.addr_spec}>")
        elif name == "Date":
            lines.append(f"{name}: {header.datetime.isoformat()}")
        elif name not in ("MIME-Version", "Content-Type", "Content-Transfer-Encoding"):
            lines.append(f"{name}: {header}")
    return "\n".join([*lines, message.get_content(errors="strict")])
