"""A document as an A4 PDF on its issuer's letterhead."""

import hashlib
import threading
from io import BytesIO

from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, HRFlowable, PageTemplate

from arc_crm.evidence.model import Grid, Heading, Paragraph, Pdf
from arc_crm.evidence.pdf_table import table_rows
from arc_crm.evidence.typeface import BOLD, REGULAR, Style, load_font

# Lengths that get added up are whole points, because sum() rounds floats differently from Python 3.12 on.
_PAGE_WIDTH, _PAGE_HEIGHT = 595, 842
_SIDE_MARGIN, _END_MARGIN = 56, 64
_WIDTH = _PAGE_WIDTH - 2 * _SIDE_MARGIN
_HEIGHT = _PAGE_HEIGHT - 2 * _END_MARGIN
_FOOTER_BASELINE = 40

_NAVY, _GREY = "#1f3a5f", "#5f6b7a"
_ISSUER = Style(BOLD, 13, 18, _NAVY)
_TITLE = Style(BOLD, 17, 22)
_DATE = Style(REGULAR, 9, 13, _GREY)
_HEADING = Style(BOLD, 11.5, 16, _NAVY)
_PROSE = Style(REGULAR, 10, 14)
_FOOTER = Style(REGULAR, 8, 10, _GREY)

# ReportLab's fonts are global, and they change while a document is written.
_REPORTLAB = threading.Lock()


def render_pdf(document: Pdf) -> bytes:
    with _REPORTLAB:
        load_font(REGULAR)
        # The footer needs the number of pages, which only a layout can tell. It doesn't affect the layout.
        content, pages = _build(document, pages=1)
        return content if pages == 1 else _build(document, pages)[0]


class _TextLine(Flowable):
    """One line of plain text. ReportLab's Paragraph would parse markup, and squeeze lines past the margin."""

    def __init__(self, text: str, style: Style) -> None:
        super().__init__()
        self._text, self._style = text, style
        self.width, self.height = _WIDTH, style.leading

    def draw(self) -> None:
        self.canv.setFillColor(self._style.colour)
        self.canv.setFont(self._style.font, self._style.size)
        self.canv.drawString(0, self.height - self._style.size, self._text)


def _lines(text: str, style: Style) -> list[Flowable]:
    return [_TextLine(line, style) for line in style.wrap(text, _WIDTH)]


def _spaced(flowables: list[Flowable], before: int, after: int) -> list[Flowable]:
    """Sets the space above the first flowable and below the last, and gives the list back."""
    flowables[0].spaceBefore = before
    flowables[-1].spaceAfter = after
    return flowables


def _story(document: Pdf) -> list[Flowable]:
    """The document as ReportLab's "story": the flowables that it lays out down the pages, in order."""
    story = [
        *_lines(document.issuer, _ISSUER),
        HRFlowable(width=_WIDTH, thickness=1, lineCap="butt", color=_NAVY, spaceBefore=4, spaceAfter=18),
        *_lines(document.title, _TITLE),
        *_spaced(_lines(f"Issued {document.issued_on}", _DATE), before=2, after=16),
    ]
    for block in document.blocks:
        match block:
            case Heading():
                story += _spaced(_lines(block.text, _HEADING), before=14, after=4)
                story[-1].keepWithNext = True
            case Paragraph():
                story += _spaced(_lines(block.text, _PROSE), before=0, after=8)
            case Grid():
                story += _spaced(table_rows(block, _WIDTH, _HEIGHT), before=4, after=12)
    return story


def _build(document: Pdf, pages: int) -> tuple[bytes, int]:
    """Lays the document out with footers that say "of `pages`". Gives its bytes, and how many pages it really has."""

    def draw_footer(canvas: Canvas, template: BaseDocTemplate) -> None:
        canvas.setFillColor(_FOOTER.colour)
        canvas.setFont(_FOOTER.font, _FOOTER.size)
        canvas.drawRightString(_PAGE_WIDTH - _SIDE_MARGIN, _FOOTER_BASELINE, f"Page {template.page} of {pages}")

    def pin_metadata(canvas: Canvas, template: BaseDocTemplate) -> None:
        # Even in its invariant mode, ReportLab takes the dates and the file's id from SOURCE_DATE_EPOCH.
        if template.page == 1:
            canvas.setDateFormatter(lambda *_: f"D:{document.issued_on.isoformat().replace('-', '')}000000Z")
            canvas._doc.signature = hashlib.md5(document.text.encode(), usedforsecurity=False)  # type: ignore[attr-defined]

    output = BytesIO()
    body = Frame(
        _SIDE_MARGIN, _END_MARGIN, _WIDTH, _HEIGHT, leftPadding=0, bottomPadding=0, rightPadding=0, topPadding=0
    )
    template = BaseDocTemplate(
        output,
        pagesize=(_PAGE_WIDTH, _PAGE_HEIGHT),
        pageTemplates=[PageTemplate(frames=[body], onPage=pin_metadata, onPageEnd=draw_footer)],
        title=document.title,
        author=document.issuer,
        creator=document.issuer,
        subject="",
        initialFontName=REGULAR,
        invariant=1,
        # Compressed bytes differ between builds of zlib.
        pageCompression=0,
    )
    template.build(_story(document))
    return output.getvalue(), template.page
