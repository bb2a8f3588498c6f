"""A document as a workbook of one sheet, its blocks one below another."""

import re
import textwrap
import zipfile
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from io import BytesIO

import xlsxwriter
from xlsxwriter.format import Format

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.content import check_shape, describe, is_number, number_columns, split_lines
from arc_crm.evidence.model import Cell, Grid, Heading, Paragraph, Workbook

_Look = dict[str, str | int]

_ISSUER: _Look = {"bold": True, "font_size": 13, "font_color": "#1F3A5F"}
_TITLE: _Look = {"bold": True, "font_size": 16}
_DATE: _Look = {"font_size": 10, "font_color": "#5F6B7A"}
_HEADING: _Look = {"bold": True, "font_size": 12, "font_color": "#1F3A5F"}
_PROSE: _Look = {"font_size": 11}
_CELL: _Look = {"border": 1, "border_color": "#9AA5B1", "valign": "top", "text_wrap": True}
_HEADER: _Look = _CELL | {"bold": True, "bg_color": "#E8EDF3"}

# Widths are in digits of the default font.
_NARROWEST_COLUMN, _WIDEST_COLUMN, _NARROWEST_SHEET = 10, 60, 80
_DEFAULT_FONT_SIZE = 11
_TALLEST_ROW = 409
_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384


def render_xlsx(document: Workbook) -> bytes:
    output = BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        created = datetime.combine(max(document.issued_on, FIRST_DATE), time())
        book.set_properties(
            {"title": cell_text(document.title), "author": cell_text(document.issuer), "created": created}
        )
        sheet = _Sheet(book, _column_widths(document))
        sheet.add_text(document.issuer, _ISSUER)
        sheet.add_text(document.title, _TITLE)
        sheet.add_text(f"Issued {document.issued_on}", _DATE)
        for previous, block in zip((None, *document.blocks), document.blocks, strict=False):
            # A blank row comes before each block, except straight after a heading.
            if not isinstance(previous, Heading):
                sheet.next_row()
            match block:
                case Heading():
                    sheet.add_text(block.text, _HEADING)
                case Paragraph():
                    sheet.add_text(block.text, _PROSE)
                case Grid():
                    sheet.add_table(block)
    return _stored(output)


class _Sheet:
    """A worksheet that is written from the top down."""

    def __init__(self, book: xlsxwriter.Workbook, widths: list[int]) -> None:
        self._book, self._widths = book, widths
        self._sheet = book.add_worksheet()
        self._formats: dict[frozenset[tuple[str, str | int]], Format] = {}
        self._rows = 0
        self._sheet.hide_gridlines(2)
        self._sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)

    def next_row(self) -> int:
        """Takes the next free row, and gives its index. A row that isn't then written to stays blank."""
        if self._rows == _MOST_ROWS:
            raise EvidenceError(f"An XLSX sheet holds {_MOST_ROWS} rows, and would drop the rest.")
        self._rows += 1
        return self._rows - 1

    def add_text(self, text: str, look: _Look) -> None:
        """Writes text across the whole sheet.

        A merged cell doesn't grow to fit its text, so the height is estimated.
        """
        size = int(look["font_size"])
        leading = size + 4
        line_length = sum(self._widths) * _DEFAULT_FONT_SIZE * 9 // (size * 10)
        cell_format = self._format(look | {"text_wrap": True, "valign": "top"})
        for line in split_lines(cell_text(text)):
            wrapped = textwrap.wrap(line, line_length, expand_tabs=False, drop_whitespace=False) or [""]
            lines_per_row = _TALLEST_ROW // leading
            for start in range(0, len(wrapped), lines_per_row):
                part = wrapped[start : start + lines_per_row]
                row = self.next_row()
                self._sheet.set_row(row, len(part) * leading + 2)
                self._sheet.merge_range(row, 0, row, len(self._widths) - 1, "", cell_format)
                self._sheet.write_string(row, 0, "".join(part), cell_format)

    def add_table(self, table: Grid) -> None:
        self._add_cells(table.header, _HEADER, number_columns(table))
        for cells in table.rows:
            self._add_cells(cells, _CELL, [is_number(cell) for cell in cells])

    def _add_cells(self, cells: Sequence[Cell], shared: _Look, flush_right: list[bool]) -> None:
        row = self.next_row()
        for column, cell in enumerate(cells):
            look = shared | {"align": "right" if flush_right[column] else "left"}
            if isinstance(cell, str):
                self._sheet.write_string(row, column, cell_text(cell), self._format(look))
            elif isinstance(cell, date):
                moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
                self._sheet.write_datetime(row, column, moment, self._format(look | {"num_format": date_format(cell)}))
            else:
                number_look = look | {"num_format": number_format(cell)}
                self._sheet.write_number(row, column, float(cell), self._format(number_look))

    def _format(self, look: _Look) -> Format:
        """The workbook's format for this look, which is made only once."""
        key = frozenset(look.items())
        if key not in self._formats:
            self._formats[key] = self._book.add_format(look)
        return self._formats[key]


def _column_widths(document: Workbook) -> list[int]:
    """The width of each of the sheet's columns, which all its tables share: to fit the longest cell, within limits."""
    tables = [block for block in document.blocks if isinstance(block, Grid)]
    widths = [_NARROWEST_COLUMN] * max((len(table.header) for table in tables), default=1)
    if len(widths) > _MOST_COLUMNS:
        raise EvidenceError(f"An XLSX sheet holds {_MOST_COLUMNS} columns, and would drop the rest.")
    for table in tables:
        check_shape(table)
        for row in (table.header, *table.rows):
            for column, cell in enumerate(row):
                longest = max(map(len, split_lines(str(cell))))
                widths[column] = max(widths[column], min(longest + longest // 8 + 2, _WIDEST_COLUMN))
    # An empty last column gives prose room beside a narrow table. A merge also needs two columns.
    if sum(widths) < _NARROWEST_SHEET:
        widths.append(_NARROWEST_SHEET - sum(widths))
    return widths


def _stored(archive: BytesIO) -> bytes:
    """The zip archive written again, so that its bytes are the same everywhere.

    It has no compression, which differs between builds of zlib, and none of the machine's or the clock's marks.
    """
    output = BytesIO()
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(output, "w", zipfile.ZIP_STORED) as target:
        for name in source.namelist():
            member = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            # Made on Unix, as a regular file with the mode 644.
            member.create_system = 3
            member.external_attr = 0o100644 << 16
            target.writestr(member, source.read(name))
    return output.getvalue()


FIRST_DATE = date(1900, 3, 1)
"""Spreadsheets disagree about earlier dates, because Excel takes 1900 for a leap year."""
_MOST_DIGITS = 15
_MOST_CHARACTERS = 32_767
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# XLSX reads _x0041_ as "A". XlsxWriter protects such text, but not where two share an underscore.
_OVERLAPPING_ESCAPES = re.compile(r"(_x[0-9A-Fa-f]{4}){2}_")


def cell_text(text: str) -> str:
    """The text for a cell, with each line break as a newline. Raises EvidenceError if a cell can't hold it exactly."""
    if found := _NOT_XML.search(text):
        raise EvidenceError(f"An XLSX cell can't carry {describe(found[0])}.")
    if found := _OVERLAPPING_ESCAPES.search(text):
        raise EvidenceError(f"An XLSX cell can't carry {found[0]!r}, which would be read as an escape.")
    if len(text.encode("utf-16-le")) // 2 > _MOST_CHARACTERS:
        raise EvidenceError(f"An XLSX cell holds {_MOST_CHARACTERS} characters, and would cut off {text[:40]!r}...")
    return "\n".join(split_lines(text))


def number_format(number: int | Decimal) -> str:
    """The format that shows the number as it is written. Raises EvidenceError if a cell can't do that."""
    plain = re.fullmatch(r"-?(\d+)(?:\.(\d+))?", str(number))
    if not plain or (number == 0 and str(number).startswith("-")):
        raise EvidenceError(f"An XLSX cell can't show the number {number} as it is written.")
    whole, places = plain.groups("")
    if len((whole + places).lstrip("0")) > _MOST_DIGITS:
        raise EvidenceError(f"An XLSX cell holds {_MOST_DIGITS} digits, and would round {number}.")
    return "0." + "0" * len(places) if places else "0"


def date_format(day: date) -> str:
    """The format that shows the date as the text does. Raises EvidenceError if it has a time, or is too early."""
    if isinstance(day, datetime):
        raise EvidenceError(f"An XLSX date cell would drop the time from {day}.")
    if day < FIRST_DATE:
        raise EvidenceError(f"An XLSX cell can't hold {day}, which is before {FIRST_DATE}.")
    return "yyyy-mm-dd"
