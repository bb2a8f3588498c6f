"""The tiers and suites, the company, and qualification."""

import json
import math
import re
from dataclasses import replace
from functools import cache

import pytest

import arc_crm
from arc_crm.assignments import design
from arc_crm.assignments.history.history import Mark
from arc_crm.assignments.itemscore import metric as itemscore
from arc_crm.assignments.qualification.memoriser import masked_sentences
from arc_crm.assignments.qualification.wordings import drawn_from
from arc_crm.assignments.records.wordings import keys_of
from arc_crm.assignments.systems import lookup
from arc_crm.assignments.tiers import MEDIUM
from arc_crm.core.canonical import text_of
from arc_crm.tasks.qualification import qualify, summarize
from tests.assignments.companies import BOOKS, marks_in_large_companies
from tests.support import ROOT, assert_one_line_error, cli, cli_json, rows, task

JOBS = ("renewal-book", "credit-holds", "outage-credits", "commissions", "loss-review", "list-import", "inbox")
TIERS = ("easy", "medium", "open", "par", "tight")
each_job = pytest.mark.parametrize("job", JOBS)


def problems(made):
    return " ".join(qualify(made, task(f"{made.workflow}-easy-0")).problems)


@each_job
def test_the_large_tiers_are_one_task_at_three_budgets(job):
    at_open, at_par, tight = (task(f"{job}-{tier}-1000") for tier in TIERS[2:])
    reads = len(at_open.solution) - len(at_open.key.items) - 1
    assert (at_open.budget, at_par.budget) == (2000, math.ceil(reads * 11 / 10))
    assert (tight.budget, tight.par, at_open.par) == (math.ceil(at_par.budget / 2), at_par.budget, at_par.budget)
    assert at_open.key.items == at_par.key.items == tight.key.items
    assert 5 <= len(tight.key.items) <= 20
    assert (
        len(rows(tight.id, "clients")) >= 500,
        sum(map(len, tight.blueprint.scenario.seed.rows.values())) >= 15_000,
    ) == (True, True)
    assert (len(tight.brief.split()) < 200, f"**{tight.budget} reads**" in tight.brief) == (True, True)
    assert (task("arc-crm-001").budget, task("arc-crm-001").par) == (None, None)


def test_jobs_and_large_tiers_share_a_company_under_a_secret_too():
    ids = arc_crm.list_tasks("assignments", tier=["par", "tight"], secret="hush")[:14]
    assert [task_id.rpartition("-")[0] for task_id in ids] == [
        f"{job}-{tier}-p100" for job in JOBS for tier in ("par", "tight")
    ]
    names = {arc_crm.load_task(name, secret="hush").blueprint.scenario.seed.rows["staff"][0]["email"] for name in ids}
    assert (len(names), rows("credit-holds-par-100", "staff")[0]["email"] in names) == (1, False)


def test_the_suites_and_their_filters():
    assert set(arc_crm.list_tasks("assignments")) == {
        f"{j}-{t}-{seed}" for j in JOBS for t in TIERS for seed in range(100, 110)
    }
    train = arc_crm.list_tasks("assignments-train", count=500)
    assert (len(set(train)), min(int(task_id.rpartition("-")[2]) for task_id in train)) == (500, 1000)
    assert [entry["task_id"] for entry in cli_json("tasks", "--workflow", "Credit_Holds", "--tier", "par")] == [
        f"credit-holds-par-{seed}" for seed in range(100, 110)
    ]
    assert_one_line_error(cli("tasks", "--suite", "train", "--workflow", "credit-holds"), "No task")
    assert_one_line_error(cli("show", "credit-holds-hard-1"), "easy, medium, open, par, tight")


def test_a_users_workflow_with_a_jobs_name_is_refused(tmp_path):
    (tmp_path / "flow.py").write_text(
        (ROOT / "examples/lost_deal.py").read_text().replace('"lost-deal"', '"credit-holds"')
    )
    assert_one_line_error(cli("tasks", "--workflows", tmp_path / "flow.py"), "credit-holds", "taken")


@pytest.mark.slow
def test_a_task_is_the_same_whatever_the_hash_seed():
    ids = [*(f"{job}-medium-7" for job in JOBS), "credit-holds-easy-7"]
    runs = [cli_json("run", *ids, "--agent", "oracle", PYTHONHASHSEED=seed)["results"] for seed in "12"]
    assert len({tuple((result["state_sha256"], result["trace_sha256"]) for result in results) for results in runs}) == 1


@each_job
def test_easy_is_small_and_half_of_it_is_obvious(job):
    passes = 0
    for made in (arc_crm.load_task(f"{job}-easy-{seed}") for seed in range(1000, 1040)):
        chat = arc_crm.Chat(arc_crm.Episode(made))
        for call in made.solution:
            chat.step({"tool_calls": [{"function": {"name": call.tool, "arguments": call.arguments}}]})
        text = json.dumps(chat.tools) + "".join(
            message["content"] or json.dumps(message["tool_calls"][0]["function"]) for message in chat.messages
        )
        # A small model's tokenizer takes three characters a token here, and its template about 400 tokens.
        assert (len(text) / 3 + 400 <= 6000, len(chat.tools) <= 12) == (True, True)
        assert len({name for item in made.key.items for name in item.complications}) <= 1
        passes += made.naive_calls() == made.solution[-1 - len(made.key.items) :]
    assert 12 <= passes <= 28


def phrases(sentences):
    return {tuple(words[n : n + 6]) for words in map(str.split, sentences) for n in range(len(words) - 5)}


@cache
def sentences(pool):
    """Some of the sentences that the pool's wordings give, masked."""
    drawn = (text for book in BOOKS for key in keys_of(book) for text in drawn_from(book, key, pool))
    return {sentence for text in drawn for sentence in masked_sentences(re.sub(r"\{\w+\}", "X", text))}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task_id", "secret", "used", "unused"),
    [
        (arc_crm.list_tasks("assignments-train", tier="open", count=1)[0], None, "train", "held_out"),
        (arc_crm.list_tasks("assignments-train", tier="open", count=1, secret="hush")[0], "hush", "train", "held_out"),
        ("renewal-book-open-999", None, "held_out", "train"),
    ],
)
def test_no_held_out_wording_is_in_training_and_no_other_is_outside_it(task_id, secret, used, unused):
    records = arc_crm.load_task(task_id, secret=secret).design.records
    text = text_of([records.start.rows[table] for table in ("threads", "posts", "tickets", "calls", "papers")], "\n")
    written = {sentence for sentence in masked_sentences(text) if len(sentence.split()) > 6}
    assert written & sentences(unused) == set()
    # Whole sentences seldom recur even within a pool, but their phrases do.
    told = phrases(masked_sentences("\n".join(one.words for sources in records.sources.values() for one in sources)))
    assert len(told & phrases(sentences(used))) > 3 * len(told & phrases(sentences(unused)))


def test_contracts_invoices_and_payments_agree():
    task_id = "credit-holds-open-1000"
    contracts = {row["client_id"]: row for row in rows(task_id, "contracts")}
    applied = {row["reference"].split()[-1]: row for row in rows(task_id, "bank", status="applied")}
    papers = text_of([row["text"] for row in rows(task_id, "papers")])
    for invoice in rows(task_id, "invoices"):
        contract, line = contracts[invoice["client_id"]], applied.pop(invoice["invoice_id"], {})
        paid = (invoice["amount_minor"], invoice["paid_on"]) if invoice["status"] == "paid" else (None, None)
        assert (line.get("amount_minor"), line.get("booked_on")) == paid
        if found := re.search(r"(\d+) seats", invoice["description"]):
            assert invoice["amount_minor"] * 4 == int(found[1]) * contract["unit_price_minor"]
            assert int(found[1]) == contract["seats"] or f"contract {contract['contract_id']} stands" in papers
    assert applied == {}
    today = task(task_id).blueprint.scenario.brief.today
    for table, column in (("threads", "last_on"), ("posts", "posted_at"), ("bank", "booked_on"), ("papers", "dated")):
        assert max(row[column] for row in rows(task_id, table)) < today


def test_there_are_over_forty_complications_and_each_has_a_twin():
    marks = marks_in_large_companies()
    real, twins = ({mark.complication for mark in marks if mark.is_twin == is_twin} for is_twin in (False, True))
    documented = set(re.findall(r"`([a-z-]+)`", " ".join(re.findall(r"\| (`.*) \|\n", jobs_table()))))
    assert real == twins == documented - set(JOBS)
    assert len(real) > 40


def jobs_table():
    return (ROOT / "docs/assignments.md").read_text().partition("| Job |")[2].partition("\n\n")[0] + "\n"


@each_job
def test_fresh_seeds_qualify_at_every_tier(job):
    ids = [
        f"{job}-{tier}-{seed}"
        for tier, count in zip(TIERS, (8, 3, 0, 1, 1), strict=True)
        for seed in range(1000, 1000 + count)
    ]
    report = summarize([qualify(task(task_id), task(f"{job}-medium-0")) for task_id in ids], ids)
    assert (report.problems, report.negative_controls > 150) == ([], True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "table"),
    [
        *(
            ("renewal-book", "threads"),
            ("renewal-book", "posts"),
            ("credit-holds", "invoices"),
            ("outage-credits", "tickets"),
        ),
        *(("commissions", "threads"), ("loss-review", "calls"), ("list-import", "threads")),
    ],
)
def test_the_reader_is_not_clairvoyant(job, table, monkeypatch):
    task_id, prefix = f"{job}-open-1000", lookup.SCHEMA.layouts[table].table.prefix
    hidden = next(
        row.record_id
        for item in (*task(task_id).key.items, *task(task_id).key.left_alone)
        for row in item.records
        if row.record_id.startswith(prefix)
    )
    assert problems(task(task_id)) == ""
    # A design that was kept has its reader's calls from before.
    monkeypatch.setattr(design, "_large_designs", lambda *_: {})
    show, key = lookup.show, lookup.SCHEMA.layouts[table].key

    def show_all_but_the_hidden(session, name, page, *without):
        # Only a search says which columns to leave out.
        return show(session, name, [row for row in page if not without or row.get(key) != hidden], *without)

    monkeypatch.setattr(lookup, "show", show_all_but_the_hidden)
    assert "From what it was shown, the reader gets" in problems(arc_crm.load_task(task_id))


def test_qualification_finds_a_twin_that_decides_and_a_complication_that_does_not(monkeypatch):
    made = task("renewal-book-medium-1000")
    history, sources = made.design.company.history, made.design.records.sources
    fact = next(told for answer in made.design.answers for told in answer.deciding() if told in history.marks)
    with monkeypatch.context() as patch:
        patch.setitem(history.marks, fact, Mark(history.marks[fact].complication, is_twin=True))
        assert "A twin of" in problems(made)
    with monkeypatch.context() as patch:
        patch.setitem(sources, fact, [source._replace(words="Never written.") for source in sources[fact]])
        assert "no such fact" in problems(made)
    named = (replace(made.key.items[0], complications=("invented",)), *made.key.items[1:])
    monkeypatch.setattr(made, "key", replace(made.key, items=named))
    assert "names invented" in problems(made)


def test_qualification_finds_an_obvious_task_a_guessed_query_and_a_lenient_grader(monkeypatch):
    made = task("credit-holds-medium-1000")
    assert made.design.company.history.size is MEDIUM
    with monkeypatch.context() as patch:
        patch.setattr(made, "naive_calls", lambda: made.solution)
        assert "naive agent passes" in problems(made)
    with monkeypatch.context() as patch:
        read = made.design.job.read
        patch.setattr(
            made.design.job,
            "read",
            lambda reader, *rest: reader.read("mail.threads.search", query="penny") and read(reader, *rest),
        )
        assert "sends query penny" in problems(made)
    monkeypatch.setattr(itemscore._FinalState, "strays", lambda *_: [])
    assert ("should fail as" in problems(made), "misses the injected change" in problems(made)) == (True, True)


def test_qualification_finds_a_shaped_reward_that_can_be_farmed(monkeypatch):
    monkeypatch.setattr(arc_crm.Verdict, "shaped_reward", property(lambda verdict: verdict.progress))
    assert "as much shaped reward" in problems(task("credit-holds-medium-1000"))
