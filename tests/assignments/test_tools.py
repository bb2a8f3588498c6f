"""The company's tools, and the budget."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arc_crm
from arc_crm.hosting.folder import open_episode, resume_or_start
from arc_crm.world.spelling import loose
from tests.support import calls, hashes, play, rows, task

RENEWALS, HOLDS, TIGHT = "renewal-book-medium-1000", "credit-holds-medium-1000", "credit-holds-tight-1000"


@pytest.fixture
def episode():
    with arc_crm.Episode(task(RENEWALS)) as started:
        yield started


def every_page(episode, tool, **filters):
    page = episode.call(tool, filters).data
    yield page
    while page["next_cursor"]:
        page = episode.call(tool, filters | {"cursor": page["next_cursor"]}).data
        yield page


def test_reads_cost_one_and_writes_and_malformed_calls_nothing(episode):
    write = next(call for call in calls(RENEWALS) if call[0].startswith("crm.renewals"))
    made = [
        ("hubbench.context.get", {}),
        ("crm.clients.get", {"client_id": "CL-1"}),
        ("crm.clients.get", {"client_id": "INV-1"}),
        ("crm.clients.get", "{oops"),
        ("no.such_tool", {}),
        write,
    ]
    results = [episode.call(*call) for call in made]
    assert [result.error and result.error.code for result in results] == [
        None,
        "not_found",
        "invalid",
        "invalid",
        "not_found",
        None,
    ]
    left = [result.reads_left for result in results]
    assert left == [result.data["reads_left"] for result in results] == [1999, *[1998] * 5]
    assert episode.grade().reads == 2
    assert arc_crm.Episode(task("arc-crm-001")).call("hubbench.context.get").reads_left is None


def test_a_spent_budget_stops_reads_and_no_write():
    made = task(TIGHT)
    with arc_crm.Episode(made) as episode:
        assert all(episode.call("hubbench.context.get").ok for _ in range(made.budget))
        real, unreal = (
            episode.call("crm.clients.get", {"client_id": client_id})
            for client_id in (rows(TIGHT, "clients")[0]["client_id"], "CL-1")
        )
        assert (real.data, real.error.code, real.reads_left) == (unreal.data, "limit", 0)
        for _ in range(600):
            episode.call("hubbench.context.get")
        for call in made.solution:
            episode.call(call.tool, call.arguments)
        assert (episode.grade().strict_pass, episode.grade().reads, episode.answered) == (True, made.budget, True)


def test_the_other_calls_have_a_limit_that_keeps_the_work(episode):
    *work, _ = calls(RENEWALS)
    writes = sum(episode.call(*call).data.keys() >= {"renewal_id"} for call in work)
    for _ in range(500 - writes):
        assert (episode.done, episode.call("crm.renewals.clear", {}).error.code) == (False, "invalid")
    assert (episode.done, episode.call("hubbench.submit_answer").error.code) == (True, "limit")
    assert (episode.grade().dense_reward, episode.grade().net) == (1, 0)


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("mail.threads.search", {"from": "x"}, 'no field "from". The fields are: query, client_id, sender, since'),
        ("mail.threads.search", {"cursor": "20-ABCD"}, "not from this search"),
        ("mail.threads.search", {"since": "2027-05-01", "until": "2027-04-01"}, "after `until`"),
        ("mail.threads.search", {"since": "01/02/2027"}, "YYYY-MM-DD"),
        ("mail.threads.search", {"limit": 21}, "from 1 to 20"),
        ("crm.renewals.decline", {"contract_id": "CL-123456", "reason": "notice_given"}, "the id of a client"),
        ("crm.renewals.decline", {"contract_id": "CTR-1", "reason": "tired"}, "notice_given, already_renewed"),
    ],
)
def test_bad_input_is_named_and_free(episode, tool, arguments, words):
    result = episode.call(tool, arguments)
    assert (result.error.code, result.reads_left) == ("invalid", 2000)
    assert words in result.error.message


@pytest.mark.parametrize("job", ["inbox", "commissions", "loss-review", "list-import"])
def test_no_extreme_value_of_any_argument_spoils_an_episode(job):
    extremes = ["0001-01-01", "9999-12-31", -(10**15), 0, 10**15, "X-0", "9" * 40, "-", "é" * 80]
    with arc_crm.Episode(task(f"{job}-medium-1000")) as episode:
        plain = {call.tool: call.arguments for call in task(f"{job}-medium-1000").solution}
        for tool in episode.tools():
            for name in tool["input_schema"]["properties"]:
                for value in extremes:
                    for others in ({}, plain.get(tool["name"], {})):
                        with episode.fork() as fork:
                            result = fork.call(tool["name"], others | {name: value})
                            assert result.ok or result.error.code in ("invalid", "not_found")


def test_a_search_from_the_last_day_finds_nothing(episode):
    assert episode.call("mail.threads.search", {"since": "9999-12-31"}).data["total"] == 0


def test_a_cursor_holds_only_for_its_own_filters_and_survives_writes():
    with arc_crm.Episode(task(HOLDS)) as episode:
        held = [row["client_id"] for row in rows(HOLDS, "clients", credit="on_hold")]
        seen, cursor = [], None
        for page in every_page(episode, "crm.clients.search", credit="on_hold", limit=3):
            for row in page["records"]:
                seen.append(row["client_id"])
                episode.call("crm.clients.set_credit", {"client_id": row["client_id"], "credit": "open"})
            cursor = page["next_cursor"] or cursor
        assert (seen, len(held) > 6) == (held, True)
        assert episode.call("crm.clients.search", {"credit": "open", "cursor": cursor}).error.code == "invalid"


def test_a_write_tells_nothing_of_the_records():
    with arc_crm.Episode(task(HOLDS)) as episode:
        ids = [rows(HOLDS, "clients", credit=credit)[0]["client_id"] for credit in ("open", "on_hold")]
        for client_id in (*ids, "CL-1"):
            sent = {"client_id": client_id, "credit": "on_hold", "overdue_minor": 5}
            assert episode.call("crm.clients.set_credit", sent).data == sent | {"reads_left": 2000}
        assert episode.call("crm.clients.get", {"client_id": ids[0]}).data["overdue_minor"] == 5
        assert episode.call("crm.clients.get", {"client_id": "CL-1"}).error.code == "not_found"


def test_a_stray_draft_can_be_taken_back():
    asked = {arguments.get("contract_id") for _, arguments in calls(RENEWALS)}
    other = {
        "contract_id": next(
            row["contract_id"] for row in rows(RENEWALS, "contracts") if row["contract_id"] not in asked
        )
    }
    stray = ("crm.renewals.decline", other | {"reason": "notice_given"})
    assert [item.status for item in play(RENEWALS, [stray, *calls(RENEWALS)]).items][-1] == "stray"
    assert play(RENEWALS, [stray, ("crm.renewals.clear", other), *calls(RENEWALS)]).strict_pass


def test_mail_and_papers_are_headers_until_they_are_opened(episode):
    for table, search, get, field in (
        ("thread", "mail.threads.search", "mail.threads.get", "messages"),
        ("paper", "legal.papers.search", "legal.papers.get", "text"),
    ):
        page = episode.call(search).data
        assert (len(page["records"]), page["total"]) == (20, len(rows(RENEWALS, f"{table}s")))
        assert field not in page["records"][0]
        assert episode.call(get, {f"{table}_id": page["records"][0][f"{table}_id"]}).data[field]


@settings(max_examples=40)
@given(st.data())
def test_a_search_pages_through_exactly_what_matches(data):
    posts = rows(RENEWALS, "posts")
    like, other = data.draw(st.sampled_from(posts)), data.draw(st.sampled_from(posts))
    word = data.draw(st.sampled_from([part for part in like["text"].split() if part.isascii() and part.isalnum()]))
    since, until = sorted(post["posted_at"][:10] for post in (like, other))
    tests = {
        "query": (f'"{word.upper()}"', lambda post: word.lower() in loose(post["text"])),
        "channel": (like["channel"], lambda post: post["channel"] == like["channel"]),
        "since": (since, lambda post: post["posted_at"][:10] >= since),
        "until": (until, lambda post: post["posted_at"][:10] <= until),
    }
    names = data.draw(st.sets(st.sampled_from(sorted(tests))))
    expected = [post for post in posts if all(tests[name][1](post) for name in names)]
    with arc_crm.Episode(task(RENEWALS)) as episode:
        pages = list(every_page(episode, "chat.posts.search", **{name: tests[name][0] for name in names}))
    assert [row for page in pages for row in page["records"]] == expected
    assert {page["total"] for page in pages} == {len(expected)}


def test_episodes_share_a_seed_that_nothing_changes(episode):
    thread = {"thread_id": rows(RENEWALS, "threads")[0]["thread_id"]}
    episode.call("mail.threads.get", thread).data["messages"].clear()
    episode.call("crm.contracts.search").data["records"][0].clear()
    *work, _ = calls(RENEWALS)
    with episode.fork() as fork:
        for call in work:
            fork.call(*call)
        assert (fork.grade().dense_reward, episode.grade().dense_reward) == (1, 0)
        assert [branch.call("crm.renewals.search").data["total"] > 0 for branch in (fork, episode)] == [True, False]
    assert episode.call("mail.threads.get", thread).data["messages"]
    assert episode.call("crm.contracts.search").data["records"][0]


def test_a_saved_episode_keeps_its_budget_and_is_small(tmp_path):
    task_id = "renewal-book-par-1000"
    made, steps = task(task_id), calls(task_id)
    for part in (steps[:30], steps[30:-3], steps[-3:]):
        with resume_or_start(made, tmp_path) as episode:
            left = [episode.call(*step).reads_left for step in part][-1]
    with open_episode(tmp_path, read_only=True) as episode:
        verdict = episode.grade()
    assert (hashes(verdict), verdict.strict_pass, left) == (
        hashes(play(task_id, steps)),
        True,
        made.par - verdict.reads,
    )
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2_000_000
