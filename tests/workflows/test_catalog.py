"""Secrets, and loading one task from many threads."""

import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

import arc_crm
from arc_crm.assignments import design
from arc_crm.catalog.catalog import Catalog, load_shared
from tests.support import ROOT, assert_one_line_error, cli, cli_json


@pytest.mark.parametrize("blank", ["", " \t"])
def test_an_empty_secret_is_refused(blank):
    assert_one_line_error(cli("tasks", ARC_SECRET=blank), "secret is empty")
    assert cli_json("tasks", "--secret", "hush", "--count", 1, ARC_SECRET=blank)[0]["task_id"].count("-p100-") == 1


def test_a_secret_gives_the_suite_of_its_composed_form():
    composed = "cl\u00e9 priv\u00e9e"
    # The id that the composed form has always given.
    expected = ["contact-onboarding-standard-p1000-6f42a8"]
    for secret in (composed, unicodedata.normalize("NFD", composed)):
        assert arc_crm.list_tasks("train", count=1, secret=secret) == expected
        assert [
            entry["task_id"] for entry in cli_json("tasks", "--suite", "train", "--count", 1, ARC_SECRET=secret)
        ] == expected


def test_sixteen_attempts_at_once_generate_their_task_once(tmp_path):
    noting = (
        f"def draw(self, history, dice):\n        print('drawn', file=open({str(tmp_path / 'log')!r}, 'a'), flush=True)"
    )
    source = (ROOT / "examples/site_visits.py").read_text().replace("def draw(self, history, dice) -> None:", noting)
    (tmp_path / "job.py").write_text(source)
    (tmp_path / "idler.py").write_text("def play(episode):\n    pass\n")
    options = ("--workflows", tmp_path / "job.py", "--agent", "idler:play", "-k", 16, "-n", 16)
    assert len(cli_json("run", "site-visits-par-1000", *options, cwd=tmp_path)["results"]) == 16
    assert (tmp_path / "log").read_text() == "drawn\n"


def test_threads_that_ask_for_different_tasks_of_a_company_generate_it_once(monkeypatch):
    simulated, draw, together = [], design.Company, threading.Barrier(4)
    monkeypatch.setattr(design, "Company", lambda seed, *rest: simulated.append(seed) or draw(seed, *rest))

    def load(task_id):
        together.wait()
        return load_shared(Catalog(), task_id)

    with ThreadPoolExecutor(4) as threads:
        made = list(threads.map(load, [f"{job}-par-48611" for job in ("inbox", "inbox", "commissions", "loss-review")]))
    assert (simulated, made[0] is made[1], len({id(one.design.company) for one in made})) == (["48611/0"], True, 1)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_secret_given_as_an_option_is_hidden_in_what_a_job_prints(tmp_path, form):
    secret = unicodedata.normalize(form, "cl\u00e9-of-2031")
    source = (ROOT / "examples/site_visits.py").read_text()
    (tmp_path / "job.py").write_text(f"{source}\nimport sys\nprint('Run as', *sys.argv)\n")
    finished = cli("tasks", "--workflows", tmp_path / "job.py", "--secret", secret)
    assert (finished.returncode, "--secret [hidden]" in finished.stderr) == (0, True), finished.stderr


def test_a_worker_hides_the_secret_too(tmp_path):
    source = (ROOT / "examples/lost_deal.py").read_text()
    noting = "import multiprocessing, sys\nif multiprocessing.parent_process():\n    print('A worker of', *sys.argv)\n"
    (tmp_path / "flow.py").write_text(f"{source}\n{noting}")
    options = ("--workflows", tmp_path / "flow.py", "--secret", "suite-of-2031", "--count", 2, "--workers", 2)
    printed = cli("qualify", *options, "--quick").stderr
    assert ("A worker of" in printed, "suite-of-2031" in printed) == (True, False), printed
