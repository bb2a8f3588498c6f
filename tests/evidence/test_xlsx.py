import zipfile
from datetime import date, datetime
from decimal import Decimal
from io import BytesIO

import openpyxl
import pytest

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence import xlsx
from arc_crm.evidence.model import Grid, Paragraph
from arc_crm.evidence.render import render
from tests.evidence.samples import PROSE, QUOTE, one_cell, workbook


def read(*blocks):
    return openpyxl.load_workbook(BytesIO(render(workbook(*blocks)))).active


@pytest.mark.parametrize(
    ("value", "stored", "number_format"),
    [
        (12, 12, "0"),
        (999_999_999_999_999, 999_999_999_999_999, "0"),
        (Decimal("1480.50"), 1480.5, "0.00"),
        (Decimal("-0.125"), -0.125, "0.000"),
        (Decimal("7"), 7, "0"),
        (date(2026, 3, 9), datetime(2026, 3, 9), "yyyy-mm-dd"),
    ],
)
def test_cells_are_typed(value, stored, number_format):
    cell = read(one_cell(value))["A6"]
    assert (cell.value, cell.number_format) == (stored, number_format)


@pytest.mark.parametrize(
    "text", ["=1+1", "{=A1}", "https://example.com/a", "007", "#N/A", "<r>a & b</r>", "_x0041_", " a\nb ", "漢字 א"]
)
def test_strings_stay_strings(text):
    cell = read(one_cell(text))["A6"]
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


def test_the_header_is_bold_and_columns_fit_their_cells():
    sheet = read(Grid(("Fee", "Terms"), ((Decimal("1234567890123.45"), PROSE * 5),)))
    assert (sheet["A5"].font.bold, sheet["A6"].font.bold) == (True, False)
    assert 16 < sheet.column_dimensions["A"].width < sheet.column_dimensions["B"].width < 62
    assert sheet["B6"].alignment.wrap_text


def test_prose_too_tall_for_one_row_continues_in_the_next():
    sheet = read(Paragraph(PROSE * 100))
    assert sheet.max_row > 5
    assert all(row.height <= 409 for row in sheet.row_dimensions.values())


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (10**15 + 1, "round"),
        (Decimal("0.1234567890123456"), "round"),
        (Decimal("NaN"), "as it is written"),
        (Decimal("1E+3"), "as it is written"),
        (Decimal("-0.00"), "as it is written"),
        (True, "as it is written"),
        (date(1900, 2, 28), "before"),
        (datetime(2026, 3, 9, 12), "drop the time"),
        pytest.param("a" * 32_768, "cut off", id="long text"),
        pytest.param("😀" * 16_384, "cut off", id="long in UTF-16"),
        ("a\x07", r"U\+0007"),
        ("_x0041_x0042_", "escape"),
    ],
)
def test_what_a_cell_would_change_is_refused(value, reason):
    with pytest.raises(EvidenceError, match=reason):
        render(workbook(one_cell(value)))


def test_a_table_beyond_the_sheet_is_refused(monkeypatch):
    with pytest.raises(EvidenceError, match="columns"):
        render(workbook(Grid(("a",) * 16_385, ())))
    monkeypatch.setattr(xlsx, "_MOST_ROWS", 5)
    with pytest.raises(EvidenceError, match="rows"):
        render(workbook(one_cell(1)))


def test_the_archive_is_stored_with_fixed_dates():
    members = zipfile.ZipFile(BytesIO(render(workbook(*QUOTE)))).infolist()
    assert {(m.compress_type, m.date_time) for m in members} == {(zipfile.ZIP_STORED, (1980, 1, 1, 0, 0, 0))}
