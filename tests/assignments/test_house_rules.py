"""Each company's own rules, its handbook, and a user's job that has them."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

import arc_crm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.job import check
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.tiers import SMALL
from tests.assignments.test_pinned_suite import PINNED_ASSIGNMENTS
from tests.support import ROOT, assert_one_line_error, cli, play, rows, task

each_job = pytest.mark.parametrize("job", THE_SEVEN, ids=lambda job: job.name)


def pattern(sentence):
    return ".+".join(map(re.escape, re.split(r"\{\w+\}", sentence)))


@each_job
def test_training_companies_draw_every_option_but_those_held_out(job):
    check(job)
    for pool, draws_all in (("train", False), ("held_out", True)):
        histories = [History(str(seed), SMALL, pool) for seed in range(60)]
        for rule in job.rules:
            expected = {option for option in rule.options if draws_all or option != rule.held_out}
            assert {history.rule(rule) for history in histories} == expected


@each_job
def test_the_article_gives_the_option_that_was_drawn_and_no_other_in_varying_order(job):
    orders = set()
    for task_id in (f"{job.name}-easy-{seed}" for seed in range(8)):
        (article,) = rows(task_id, "articles", title=job.article_title)
        history = task(task_id).design.company.history
        found = {
            (rule, option): match.start()
            for rule in job.rules
            for option, sentences in rule.options.items()
            for sentence in sentences
            if (match := re.search(f"^- {pattern(sentence)}$", article["text"], re.MULTILINE))
        }
        assert (list(found), "{" in article["text"]) == ([(rule, history.rule(rule)) for rule in job.rules], False)
        orders.add(tuple(rule for rule, _ in sorted(found, key=found.get)))
    assert len(orders) > 4


@each_job
def test_a_wrong_case_shows_rules_from_the_handbook_and_its_working(job):
    task_id = f"{job.name}-open-1000"
    verdict = play(task_id, [(call.tool, call.arguments) for call in task(task_id).naive_calls()])
    handbook = "\n".join(article["text"] for article in rows(task_id, "articles"))
    shown = [rule for case in verdict.cases if not case.right for rule in case.rules]
    assert shown
    assert [rule for rule in shown if f"- {rule}" not in handbook] == []
    assert [case.id for case in verdict.cases if not case.right and not case.rules + case.working] == []


WORDS = "amber birch cedar dune ember fern grove heath iris jade kelp larch moss nettle oak pine"


@pytest.fixture
def trials(tmp_path):
    """Writes the job of docs/jobs.md, with any one change, and wordings that say nothing."""
    (source,) = re.findall(r"```python\n(from dataclasses.*?)```", (ROOT / "docs/jobs.md").read_text(), re.DOTALL)
    tables = []
    for number, key in enumerate(("question", "reply", "reply_twin", "correction", "correction_twin")):
        texts = [f"{word} {number} {{{'days' if number else 'client'}}}" for word in WORDS.split()]
        tables.append(f"[{key}]\nheld_out = {json.dumps(texts[:8])}\ntrain = {json.dumps(texts[8:])}\n")
    # As Notepad saves it.
    (tmp_path / "trials.toml").write_text("".join(tables), encoding="utf-8-sig", newline="\r\n")

    def write(*changes):
        text = source
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "trials.py").write_text(text)
        return tmp_path / "trials.py"

    return write


@pytest.mark.slow
def test_the_job_in_the_docs_qualifies_and_a_correction_is_a_reply_in_its_thread(trials):
    finished = cli("qualify", "--workflows", trials(), "--count", 5)
    assert (finished.returncode, "Qualified: all 5 tasks" in finished.stdout) == (0, True), finished.stdout
    made = arc_crm.load_task("trials-open-1000", workflows=trials())
    item = next(item for item in made.key.items if sum(record.words != "" for record in item.records) == 3)
    with arc_crm.Episode(made) as episode:
        thread = episode.call("chat.posts.get", {"post_id": item.records[-2].record_id}).data["thread"]
    assert [post["text"].split()[1] for post in thread] == ["0", "1", "3"]
    assert int(thread[-1]["text"].split()[2]) == item.values["days"]


@pytest.mark.slow
@pytest.mark.parametrize("place", ["mail", "call", "support ticket", "billing ticket"])
def test_the_same_job_qualifies_in_any_other_place(trials, place):
    reads = {"mail": "mail.threads", "call": "phone.calls"}.get(place, "support.tickets")
    searched = 'reader.read_all("chat.posts.search", channel="sales", query=reader.named[client_id])'
    path = trials(
        ('"#sales"', f'"{place}"'),
        (searched, f'reader.headers([client_id], "{place}")[client_id]'),
        ("chat.posts", reads),
    )
    finished = cli("qualify", "trials-easy-1000", "trials-medium-1000", "--workflows", path, "--quick")
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_a_complication_in_a_row_of_the_jobs_own_table_qualifies(trials):
    path = trials(
        ('"start")]', '"start"), Table("grants", "GRA", "Grants.", [Field("days", "integer", "Granted.")])]'),
        (
            'scribe.say(reply, "reply" if isinstance(reply.follows, Question) else "correction",',
            'scribe.row(reply, "grants",',
        ),
        (
            "            for post in",
            '            reader.read_all("apps.grants.search", client_id=client_id)\n            for post in',
        ),
    )
    finished = cli("qualify", "trials-medium-1000", "--workflows", path, "--quick")
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("    rules = [GRANTED_BY]\n", "", "uses the rule granted-by, which isn't in its `rules`"),
        ("rules = [GRANTED_BY]", "rules = GRANTED_BY", "`rules` of trials is a list of Rule"),
        ("    },\n)", '    },\n    "nobody",\n)', 'holds out "nobody", which is none of its options'),
        ('["{director} or {controller} can grant more days, and nobody else."]', '"Either."', "a dict of lists"),
        ('"#sales", day', '"sales", day', "place is one of mail, call"),
        ("client.owner,", '"owner",', "author is a Person"),
        ("history.all(Question):", "():", "trials.py: This Reply follows a statement that hasn't been said yet"),
        ("facts.rule(GRANTED_BY)", '"boss"', 'There is no role "boss"'),
        ("trials.toml", "trial.toml", "trial.toml"),
    ],
)
def test_a_usual_mistake_is_one_clear_line(trials, old, new, words):
    assert_one_line_error(cli("solution", "trials-medium-1000", "--workflows", trials((old, new))), words)


def test_adding_a_job_a_table_and_a_tool_to_the_package_changes_no_other_task_and_no_suite(tmp_path, trials):
    package = shutil.copytree(ROOT / "src/arc_crm", tmp_path / "arc_crm", ignore=shutil.ignore_patterns("__pycache__"))

    def edit(name, old, new):
        text = (package / "assignments" / name).read_text()
        assert old in text
        (package / "assignments" / name).write_text(text.replace(old, new + old, 1))

    edit("systems/tables.py", '        _table("staff"', '        _table("polls", "poll", "POLL", "poll_id text"),\n')
    edit("systems/reads.py", "    context,\n", '    search_tool("crm.polls.search", "polls", "List polls.", {}),\n')
    trials(
        ("    easy_reads", '    reads = ["crm.polls.search"]\n    easy_reads'),
        ("        for question in", '        scribe.row(None, "polls", text="Why?")\n        for question in'),
    )
    for name in ("trials.py", "trials.toml"):
        shutil.copy(tmp_path / name, package / "assignments/jobs")
    with (package / "assignments/task.py").open("a") as file:
        file.write('from arc_crm.assignments.jobs.trials import Trials\nJOBS["trials"] = JobGenerator(Trials())\n')
    code = """
import arc_crm, json
from tests.assignments.test_pinned_suite import fingerprints
ids = arc_crm.list_tasks("assignments")
polls = arc_crm.Episode(arc_crm.load_task("trials-medium-100")).call("crm.polls.search").data["total"]
few = [task_id for task_id in ids if task_id.endswith(("easy-100", "medium-100", "holds-par-100"))]
print(json.dumps([polls, ids, arc_crm.list_tasks("assignments-train"), fingerprints(few)]))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    polls, suite, train, found = json.loads(printed)
    assert (polls, suite, train) == (1, arc_crm.list_tasks("assignments"), arc_crm.list_tasks("assignments-train"))
    assert (len(found), found.items() <= json.loads(PINNED_ASSIGNMENTS.read_text()).items()) == (15, True)
