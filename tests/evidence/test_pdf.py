from dataclasses import replace
from decimal import Decimal
from io import BytesIO

import pytest
from pypdf import PdfReader

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.model import Grid, Heading, Paragraph
from arc_crm.evidence.readback import pdf_runs, require_same_text
from arc_crm.evidence.render import render
from tests.evidence.samples import ISSUED_ON, LONG_CONTENT, PROSE, QUOTE, one_cell, pdf


def read(*blocks):
    return PdfReader(BytesIO(render(pdf(*blocks))))


def lines_by_page(*blocks):
    return [[line.strip() for line in page.extract_text().splitlines()] for page in read(*blocks).pages]


@pytest.mark.parametrize("name", ["long line", "many rows", "tall row"])
def test_long_content_runs_over_numbered_pages(name):
    pages = lines_by_page(*LONG_CONTENT[name])
    assert len(pages) > 1
    assert [page[-1] for page in pages] == [f"Page {n + 1} of {len(pages)}" for n in range(len(pages))]


def test_a_newline_breaks_the_line_and_markup_stays_text():
    (page,) = lines_by_page(Paragraph("<b>one</b> &amp;\r\ntwo<br/>\nthree"))
    assert page[3:-1] == ["<b>one</b> &amp;", "two<br/>", "three"]


def test_numbers_are_flush_right_under_their_header():
    (page,) = read(Grid(("Fee",), ((7,), (Decimal("12345.60"),)))).pages
    header, short, long = pdf_runs(page)[-4:-1]
    assert header.right == pytest.approx(short.right, abs=0.01) == pytest.approx(long.right, abs=0.01)
    assert short.left > long.left


def test_a_crowded_table_keeps_its_numbers_whole():
    (page,) = lines_by_page(Grid(("Terms", "Fee"), ((PROSE * 5, Decimal("123456789012345678901234567890123456.78")),)))
    assert any("123456789012345678901234567890123456.78" in line for line in page)


@pytest.mark.parametrize("filler", range(38, 46))
def test_a_heading_and_a_header_stay_with_the_first_row(filler):
    pages = lines_by_page(Paragraph("line\n" * filler), Heading("Fees"), one_cell("first"))
    assert pages[-1][-4:-1] == ["Fees", "Value", "first"]


def test_a_long_letterhead_wraps():
    document = replace(pdf(), issuer=PROSE * 3, title="W" * 200)
    require_same_text(document.media_type, render(document), document.text)


def test_more_letters_than_fit_one_font_subset():
    letters = "".join(map(chr, [*range(0xC0, 0x180), *range(0x3A3, 0x3CF), *range(0x400, 0x460)]))
    document = pdf(Heading(letters), Paragraph(letters))
    require_same_text(document.media_type, render(document), document.text)


@pytest.mark.parametrize(
    "character", ["漢", "א", "ع", "\u0301", "\u00ad", "\u200b", "\u202e", "\0", "\ud800", "😀"], ids=ascii
)
@pytest.mark.parametrize("block", [Paragraph, Heading, one_cell])
def test_a_character_that_cannot_be_drawn_is_named(character, block):
    with pytest.raises(EvidenceError, match=rf"U\+{ord(character):04X}"):
        render(pdf(block(f"a{character}b")))


def test_a_table_whose_numbers_cannot_fit_is_refused():
    with pytest.raises(EvidenceError, match="too wide"):
        render(pdf(Grid(("n",) * 30, ((123_456_789,) * 30,))))


def test_metadata_comes_from_the_document_and_nothing_is_compressed():
    metadata = read(*QUOTE).metadata
    assert (metadata.author, metadata.title) == ("Nordlicht Geräte GmbH", "Quotation Q-1042")
    assert metadata.creation_date.date() == metadata.modification_date.date() == ISSUED_ON
    assert b"/Filter" not in render(pdf(*QUOTE))
