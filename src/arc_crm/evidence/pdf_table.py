"""Ruled tables for the PDF, as one flowable for each row.

Text extraction has to give the cells once each and in order. So the header isn't repeated on later pages, and a
row is kept on one page unless it is taller than a page.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

from reportlab.platypus import Flowable

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.content import check_shape, is_number, number_columns
from arc_crm.evidence.model import Cell, Grid
from arc_crm.evidence.typeface import BOLD, REGULAR, Style

_PADDING = 4
_FONT_SIZES = (9, 8, 7, 6)
_LONGEST_WHOLE_WORD = 20
"""In ems. The font doesn't shrink for the sake of a longer word: the word is broken."""
_RULE = "#9aa5b1"
_HEADER_FILL = "#e8edf3"


@dataclass(frozen=True)
class _Box:
    """One cell of a row, with its text already wrapped."""

    lines: Sequence[str]
    width: int
    flush_right: bool


class _RuledRow(Flowable):
    """One ruled row of a table, or one slice of it. A row in bold is the header, and is shaded."""

    def __init__(self, boxes: list[_Box], style: Style, *, opens: bool = True, closes: bool = True) -> None:
        """A row that spans pages comes in slices, of which the first opens it and the last closes it."""
        super().__init__()
        self._boxes, self._style, self._opens, self._closes = boxes, style, opens, closes
        self.width = sum(box.width for box in boxes)
        self._top_padding = _PADDING if opens else 0
        bottom_padding = _PADDING if closes else 0
        self.height = max(len(box.lines) for box in boxes) * style.leading + self._top_padding + bottom_padding

    def draw(self) -> None:
        canvas, style = self.canv, self._style
        if style.font == BOLD:
            canvas.setFillColor(_HEADER_FILL)
            canvas.rect(0, 0, self.width, self.height, stroke=0, fill=1)
        canvas.setStrokeColor(_RULE)
        canvas.setLineWidth(0.5)
        if self._opens:
            canvas.line(0, self.height, self.width, self.height)
        if self._closes:
            canvas.line(0, 0, self.width, 0)
        canvas.line(0, 0, 0, self.height)
        canvas.setFillColor(style.colour)
        canvas.setFont(style.font, style.size)
        left = 0
        for box in self._boxes:
            right = left + box.width
            canvas.line(right, 0, right, self.height)
            for index, line in enumerate(box.lines):
                baseline = self.height - self._top_padding - style.size - index * style.leading
                if box.flush_right:
                    canvas.drawRightString(right - _PADDING, baseline, line)
                else:
                    canvas.drawString(left + _PADDING, baseline, line)
            left = right


def table_rows(table: Grid, width: int, page_height: int) -> list[Flowable]:
    """The table as flowables: one for each row, or for each slice of a row that is taller than a page."""
    check_shape(table)
    style, widths = _fit(table, width)

    def lay_out(cells: Sequence[Cell], style: Style, flush_right: list[bool]) -> list[Flowable]:
        boxes = [
            _Box(style.wrap(str(cell), column - 2 * _PADDING), column, right)
            for cell, column, right in zip(cells, widths, flush_right, strict=True)
        ]
        whole = _RuledRow(boxes, style)
        return [whole] if whole.height <= page_height else list(_slices(boxes, style))

    rows = lay_out(table.header, replace(style, font=BOLD), number_columns(table))
    rows[-1].keepWithNext = bool(table.rows)
    for cells in table.rows:
        rows += lay_out(cells, style, [is_number(cell) for cell in cells])
    return rows


def _slices(boxes: list[_Box], style: Style) -> Iterator[_RuledRow]:
    """Cuts a row into slices of one line each.

    A cell starts on the line where the cell before it ends, so no page break reorders them.
    """
    slices: list[dict[int, str]] = [{}]
    for column, box in enumerate(boxes):
        slices[-1][column] = box.lines[0]
        slices += [{column: line} for line in box.lines[1:]]
    for index, lines in enumerate(slices):
        parts = [replace(box, lines=[lines[column]] if column in lines else []) for column, box in enumerate(boxes)]
        yield _RuledRow(parts, style, opens=index == 0, closes=index == len(slices) - 1)


def _fit(table: Grid, width: int) -> tuple[Style, list[int]]:
    """The largest type in which words stay whole, and the columns' widths in whole points."""
    for size in _FONT_SIZES:
        style = Style(REGULAR, size, leading=size + 3)
        least, comfortable, unwrapped = _needs(table, style)
        if sum(unwrapped) <= width:
            return style, _stretch(unwrapped, width)
        if sum(comfortable) <= width:
            return style, _grow(comfortable, unwrapped, width)
    if sum(least) > width:
        raise EvidenceError(f"The table {table.header} is too wide for a PDF page.")
    return style, _grow(least, comfortable, width)


def _needs(table: Grid, style: Style) -> tuple[list[int], list[int], list[int]]:
    """Each column's width if only numbers and dates stay whole, if words do too, and if nothing wraps."""
    least, comfortable, unwrapped = [], [], []
    bold = replace(style, font=BOLD)
    for heading, *cells in zip(table.header, *table.rows, strict=True):
        lines = [(bold, line) for line in bold.lines(heading)]
        lines += [(style, line) for cell in cells for line in style.lines(str(cell))]
        words = {(face, word) for face, line in lines for word in line.split(" ")}
        characters = {(face, character) for face, line in lines for character in line}
        values = {(style, str(cell)) for cell in cells if not isinstance(cell, str)}
        unbreakable = max((face.width(text) for face, text in characters | values), default=0)
        longest_word = min(max(face.width(word) for face, word in words), _LONGEST_WHOLE_WORD * style.size)
        least.append(_padded(unbreakable))
        comfortable.append(_padded(max(unbreakable, longest_word)))
        unwrapped.append(_padded(max(face.width(line) for face, line in lines)))
    return least, comfortable, unwrapped


def _padded(text_width: float) -> int:
    return ceil(text_width) + 2 * _PADDING


def _stretch(widths: list[int], total: int) -> list[int]:
    """Widens the columns in proportion, to fill `total`. The first takes what the rounding leaves over."""
    stretched = [width * total // sum(widths) for width in widths]
    stretched[0] += total - sum(stretched)
    return stretched


def _grow(widths: list[int], wanted: list[int], total: int) -> list[int]:
    """Gives each spare point to the narrowest column that wants it, so that only the longest cells wrap."""
    grown = list(widths)
    for _ in range(total - sum(widths)):
        _, narrowest = min((width, column) for column, width in enumerate(grown) if width < wanted[column])
        grown[narrowest] += 1
    return grown
