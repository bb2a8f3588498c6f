import hashlib
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.model import Grid, Heading, Mailbox, Paragraph
from arc_crm.evidence.readback import require_same_text
from arc_crm.evidence.render import RenderedFiles, render
from tests.evidence.samples import EVERY_SAMPLE, MAIL, ONE_OF_EACH, pdf, workbook

texts = st.text("abW019 \n\t|<>&=?_()\\\"',.;éßΩжЯ€\u00a0", max_size=120)
cells = st.one_of(
    texts,
    st.integers(-(10**9), 10**9),
    st.decimals(-(10**6), 10**6, places=2).map(lambda number: number + 0),
    st.dates(min_value=date(1900, 3, 1)),
)
tables = st.integers(1, 6).flatmap(
    lambda n: st.builds(Grid, st.tuples(*[texts] * n), st.lists(st.tuples(*[cells] * n), max_size=4).map(tuple))
)
blocks = st.lists(st.builds(Heading, texts) | st.builds(Paragraph, texts) | tables, max_size=4)


def run_python(code, **environment):
    return subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], env=os.environ | environment, text=True
    )


@pytest.fixture
def renderer(monkeypatch):
    spy = Mock(wraps=render)
    monkeypatch.setattr("arc_crm.evidence.render.render", spy)
    return spy


@pytest.mark.parametrize("name", EVERY_SAMPLE)
def test_the_file_says_the_same_as_the_text(name):
    document = EVERY_SAMPLE[name]
    require_same_text(document.media_type, render(document), document.text)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(blocks, texts)
def test_any_file_says_the_same_as_its_text(blocks, text):
    line = text.replace("\n", " ")
    mail = replace(MAIL, sender=Mailbox(line, "a@b.example"), subject=line, body=text)
    for document in (pdf(*blocks), workbook(*blocks), mail):
        require_same_text(document.media_type, render(document), document.text)


@pytest.mark.parametrize("compose", [pdf, workbook])
@pytest.mark.parametrize("table", [Grid((), ()), Grid(("a", "b"), ((1,),)), Grid(("a",), ((1, 2),))])
def test_a_misshapen_table_is_refused(compose, table):
    with pytest.raises(EvidenceError, match="table"):
        render(compose(table))


@pytest.mark.parametrize(
    "environment",
    [
        {"TZ": "XST-13:45", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "1", "SOURCE_DATE_EPOCH": "86400"},
        {"TZ": "YST8", "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "2", "SOURCE_DATE_EPOCH": "1700000000"},
    ],
)
def test_the_bytes_depend_on_neither_the_environment_nor_the_order(environment):
    backwards = run_python(
        "import hashlib\n"
        "from arc_crm.evidence.render import render\n"
        "from tests.evidence.samples import EVERY_SAMPLE\n"
        "for document in reversed(EVERY_SAMPLE.values()): print(hashlib.sha256(render(document)).hexdigest())",
        **environment,
    )
    assert backwards.split()[::-1] == [hashlib.sha256(render(sample)).hexdigest() for sample in EVERY_SAMPLE.values()]


def test_importing_loads_no_writer():
    loaded = run_python("import sys, arc_crm.evidence.render; print(*sys.modules)").split()
    assert not {"reportlab", "xlsxwriter"} & set(loaded)


def test_listing_files_renders_nothing(renderer):
    files = RenderedFiles(ONE_OF_EACH)
    assert (list(files), len(files)) == (list(ONE_OF_EACH), 3)
    assert "quote.pdf" in files
    assert "missing" not in files
    assert files.get("missing") is None
    renderer.assert_not_called()


def test_each_file_is_rendered_once_for_all_threads(renderer):
    files = RenderedFiles(ONE_OF_EACH)
    names = sorted([*ONE_OF_EACH] * 8)
    with ThreadPoolExecutor(8) as pool:
        contents = list(pool.map(files.__getitem__, names))
    assert renderer.call_count == len(ONE_OF_EACH)
    assert contents == [render(ONE_OF_EACH[name]) for name in names]


def test_threads_that_render_at_once_get_the_same_bytes():
    with ThreadPoolExecutor(8) as pool:
        contents = list(pool.map(render, EVERY_SAMPLE.values()))
    assert contents == list(map(render, EVERY_SAMPLE.values()))


def test_a_refused_file_does_not_spoil_the_others():
    expected = render(ONE_OF_EACH["quote.pdf"])
    files = RenderedFiles(ONE_OF_EACH | {"bad": pdf(Paragraph("漢"))})
    with pytest.raises(EvidenceError):
        files["bad"]
    assert files["quote.pdf"] == expected


def test_files_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(RenderedFiles(ONE_OF_EACH)))["reply.eml"] == render(MAIL)
