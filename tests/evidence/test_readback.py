"""The comparison vouches for every evidence file, so it has to be able to fail."""

import pytest

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.model import Paragraph
from arc_crm.evidence.readback import require_same_text
from arc_crm.evidence.render import render
from arc_crm.evidence.typeface import Style
from tests.evidence.samples import ONE_OF_EACH, PROSE, pdf

WRONG_TEXTS = {
    "changed digit": lambda text: text.replace("480.50", "480.60"),
    "dropped zero": lambda text: text.replace("480.50", "480.5"),
    "dropped accent": lambda text: text.replace("ë", "e"),
    "shorter start": lambda text: text[1:],
    "shorter end": lambda text: text[:-2],
    "longer end": lambda text: text + "x",
    "reordered": lambda text: "\n".join(reversed(text.splitlines())),
    "empty": lambda text: "",
}


@pytest.mark.parametrize("name", ONE_OF_EACH)
@pytest.mark.parametrize("mistake", WRONG_TEXTS)
def test_a_wrong_text_fails(name, mistake):
    document = ONE_OF_EACH[name]
    with pytest.raises(EvidenceError, match="where the file says"):
        require_same_text(document.media_type, render(document), WRONG_TEXTS[mistake](document.text))


def test_a_bar_or_a_page_number_in_prose_counts():
    document = pdf(Paragraph("a|b\nPage 1 of 1"))
    native = render(document)
    require_same_text(document.media_type, native, document.text)
    for dropped in ("|", "Page 1 of 1"):
        with pytest.raises(EvidenceError, match="where the file says"):
            require_same_text(document.media_type, native, document.text.replace(dropped, ""))


def test_a_line_that_runs_off_the_page_fails(monkeypatch):
    monkeypatch.setattr(Style, "wrap", lambda style, text, width: [text])
    document = pdf(Paragraph(PROSE * 2))
    with pytest.raises(EvidenceError, match="outside the margins"):
        require_same_text(document.media_type, render(document), document.text)


def test_lines_that_run_into_the_footer_fail(monkeypatch):
    monkeypatch.setattr("arc_crm.evidence.pdf._END_MARGIN", 10)
    document = pdf(Paragraph("line\n" * 60))
    with pytest.raises(EvidenceError, match="outside the margins"):
        require_same_text(document.media_type, render(document), document.text)
