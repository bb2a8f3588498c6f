"""The mail, tickets, calls and chat are such as people could have written, and their headers give nothing away."""

import re
from collections import Counter
from datetime import timedelta

import pytest

from arc_crm.assignments.company import Company
from arc_crm.assignments.history.clients import OptOut
from arc_crm.assignments.history.facts import Statement
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.jobs.commissions.facts import Cancelled, Split
from arc_crm.assignments.jobs.renewal_book.facts import ConcessionAsked, NewBuyer, Notice, RenewedEarly
from arc_crm.assignments.qualification.tells import how_they_came_out
from arc_crm.assignments.records import scripts
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.assignments.tiers import LARGE, MEDIUM
from arc_crm.core.canonical import text_of
from arc_crm.core.dates import spell_date
from arc_crm.tasks.qualification import tally
from tests.support import task

TRAINING, TEST = "renewal-book-open-1000", "renewal-book-open-100"
SPOKEN = ("threads", "tickets", "calls")


@pytest.fixture(params=[TRAINING, TEST])
def company(request):
    return task(request.param).design.company


def threads_of(company):
    return company.records.start.rows["threads"]


def own_words(message):
    return re.split(r"\n\n.*:\n>|\n\n-+ Forwarded", message["body"])[0]


def told_in(company, *tables):
    """Each statement that is in one of these tables, with its row and its words."""
    by_id = {next(iter(row.values())): row for table in tables for row in company.records.start.rows[table]}
    return [
        (fact, by_id[source.record_id], source.words)
        for fact, sources in company.records.sources.items()
        for source in sources
        if isinstance(fact, Statement) and source.table in tables
    ]


def test_mail_goes_between_known_people_in_order_of_time(company):
    rows = company.records.start.rows
    known = {f"{person['name']} <{person['email']}>" for person in (*rows["staff"], *rows["contacts"])}
    for thread in threads_of(company):
        times = [message["sent_at"] for message in thread["messages"]]
        assert times == sorted(set(times))
        assert (times[0][:10], times[-1][:10]) == (thread["began_on"], thread["last_on"])
        assert thread["last_on"] < company.history.today.isoformat()
        for message in thread["messages"]:
            people = [message[field] for field in ("from", "to", "cc") if message[field]]
            assert len(set(people) & known) == len(people) >= 2
        assert set(thread["senders"].split(", ")) == {one["from"].partition(" <")[0] for one in thread["messages"]}


def test_quotes_and_forwards_repeat_what_was_written_and_who_is_away_answers_on_returning(company):
    seen = Counter()
    for thread in threads_of(company):
        messages = thread["messages"]
        for number, message in enumerate(messages):
            earlier = [own_words(one) for one in messages[:number]]
            if quoted := re.findall(r"^> ?(.*)", message["body"], re.MULTILINE):
                seen["quote"] += 1
                assert any("\n".join(quoted) in words for words in earlier)
            if forwarded := re.search(r"Forwarded message -+\nFrom: (.*)\nDate: .*\n\n((?s:.*))", message["body"]):
                seen["forward"] += 1
                assert any(forwarded[2] in one["body"] and forwarded[1] == one["from"] for one in messages[:number])
            if message["body"].startswith(("Automatic reply", "Out of office")):
                seen["away"] += 1
                answer = messages[number + 1]
                assert (answer["from"], spell_date(answer["sent_at"][:10]) in message["body"]) == (
                    message["from"],
                    True,
                )
            seen["copy"] += bool(message["cc"])
    assert min(seen[kind] for kind in ("quote", "forward", "away", "copy")) > 20


def test_lengths_run_from_a_few_words_to_hundreds(company):
    lengths = sorted(len(own_words(one).split()) for thread in threads_of(company) for one in thread["messages"])
    assert (lengths[0] <= 3, 20 < lengths[len(lengths) // 2] < 60, 220 < lengths[-1] < 400) == (True, True, True)


@pytest.mark.slow
def test_nothing_is_left_uncomposed(company):
    text = text_of([company.records.start.rows[table] for table in (*SPOKEN, "posts", "papers")], "\n")
    assert re.findall(r".{0,30}(?:[\[\]|{}]|\w  \w).{0,30}", text) == []


def test_a_third_at_most_comes_in_passing_and_never_a_cancellation(company):
    told, topical = told_in(company, *SPOKEN), company.records.about_their_news
    in_passing = [type(fact) for fact, row, _ in told if next(iter(row.values())) not in topical]
    assert 0.1 < len(in_passing) / len(told) < 1 / 3
    assert not {Notice, Cancelled} & set(in_passing)


def test_a_statement_in_mail_is_its_authors_on_its_day_and_is_answered(company):
    for fact, thread, words in told_in(company, "threads"):
        first, *later = [one for one in thread["messages"] if words in own_words(one)]
        assert (first["from"], first["sent_at"][:10], later) == (fact.author.address, fact.day.isoformat(), [])
        assert any(one["from"] == first["to"] and one["sent_at"] > first["sent_at"] for one in thread["messages"])


def test_nobody_haggles_over_a_cancelled_renewal_or_shares_out_a_cancelled_deal(company):
    history = company.history
    for earlier, later in ((ConcessionAsked, Notice), (Split, Cancelled)):
        pairs = [(one, other) for one in history.all(earlier) for other in history.of(later, one.about)]
        assert pairs
        assert all(other.day - one.day > timedelta(days=3) for one, other in pairs)


def test_ordinary_talk_takes_nothing_for_granted_that_the_news_has_overtaken(monkeypatch):
    used, composed = [], scripts.Script.composed

    def noting(script, history, dice, client_id, day):
        used.append((script.topic, client_id, day))
        return composed(script, history, dice, client_id, day)

    monkeypatch.setattr(scripts.Script, "composed", noting)
    company = Company("overtaken", LARGE, "train", THE_SEVEN)
    assert company.records
    for topic, kinds in (("renewal", (Notice, RenewedEarly, NewBuyer)), ("plans", (Notice,)), ("marketing", (OptOut,))):
        days = [(client_id, day) for its_topic, client_id, day in used if its_topic == topic]
        assert len(days) > 10
        assert [
            day for about, day in days for kind in kinds for news in company.history.of(kind, about) if news.day <= day
        ] == []


def test_a_test_companys_mail_shares_few_sentences_with_a_training_companys():
    def sentences(task_id):
        bodies = (
            message["body"] for thread in threads_of(task(task_id).design.company) for message in thread["messages"]
        )
        masked = (re.sub(r"(?<=[\w,] )[A-ZÅÖ]\S*|\S*\d\S*", "#", body) for body in bodies)
        return [text for body in masked for text in re.split(r"(?<=[.?!]) |\n", body) if len(text.split()) > 2]

    trained, tested = set(sentences(TRAINING)), sentences(TEST)
    assert sum(sentence in trained for sentence in tested) / len(tested) < 0.1


def outcomes(companies):
    return tally(
        trial
        for company in companies
        for trial in how_they_came_out(company.history, company.records, company.history.marks)
    )


def test_no_field_of_any_header_tells_a_fact_from_its_twin():
    found = outcomes(task(task_id).design.company for task_id in (TRAINING, TEST))
    assert [name for name, score in found.items() if score.beats_chance] == []
    tried = {(name.partition(",")[0], name.split()[-1]) for name in found}
    assert {table for table, _ in tried} >= {*SPOKEN, "papers", "posts", "bank", "deals", "credits"}
    assert {field for table, field in tried if table == "threads"} >= {
        "id",
        "subject",
        "senders",
        "last_on",
        "to",
        "cc",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "field"), [("threads", "subject"), ("tickets", "opened_on"), ("calls", "title"), ("posts", "posted_at")]
)
def test_a_header_that_gives_the_outcome_away_is_caught(monkeypatch, table, field):
    tells = RecordsBuilder.tells

    def leaking(builder, fact, its_table, row, *rest):
        if its_table == table and getattr(fact, "settled", False):
            row[field] += " (settled, and for good)"
        tells(builder, fact, its_table, row, *rest)

    monkeypatch.setattr(RecordsBuilder, "tells", leaking)
    found = outcomes(Company(f"leak/{number}", MEDIUM, "train", THE_SEVEN) for number in range(14))
    assert found[f"{table}, fact or twin: longest {field}"].beats_chance
