from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arc_crm
from arc_crm.core.canonical import fold
from arc_crm.workflows.crm.domain import DOMAIN
from arc_crm.workflows.hubscore.metric import grade
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Fault
from arc_crm.world.session import Session
from arc_crm.world.snapshot import Snapshot
from arc_crm.world.store import MemoryStore
from arc_crm.world.world import World
from tests.support import CORE, arguments_of, calls, task

FURTHER = ["lead-intake-standard-1", "contact-change-standard-1", "renewal-clone-standard-1"]
FURTHER += ["duplicate-cleanup-standard-1", "pipeline-review-standard-1"]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=()), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.sampled_from([*CORE, *FURTHER]), st.data())
def test_random_calls_break_nothing_and_the_log_equals_a_full_diff(task_id, data):
    """Real calls, right and wrong, with fields swapped for other rows' values or for junk."""
    made = task(task_id)
    seed = made.blueprint.scenario.seed.rows
    traps = [[step.tool, step.arguments] for trap in made.key.solution.traps for step in trap.calls]
    writes = [pair for pair in calls(task_id) if made.blueprint.tool(pair[0]).kind == "write"] + traps
    with arc_crm.Episode(made) as episode:
        for _ in range(data.draw(st.integers(1, 25))):
            tool, arguments = data.draw(st.sampled_from(writes) | st.sampled_from(calls(task_id)[:-1]))
            arguments = dict(arguments)
            for field in data.draw(st.lists(st.sampled_from([*arguments, "extra"]), max_size=1)):
                known = [row[field] for rows in seed.values() for row in rows if field in row]
                arguments[field] = data.draw(st.sampled_from(known) | JUNK if known else JUNK)
            if data.draw(st.integers(0, 9)) == 0:
                tool = data.draw(st.sampled_from([offered["name"] for offered in episode.tools()]) | JUNK)
            before = episode.grade().state_sha256
            assert episode.call(tool, arguments).ok or episode.grade().state_sha256 == before

        snapshot, full_diff = episode.world.audit()
        assert snapshot.net_changes == full_diff
        assert [entry.step for entry in snapshot.trace] == list(range(1, len(snapshot.trace) + 1))
        assert grade(made.key, Snapshot.loads(snapshot.dumps().encode(), "copy")) == episode.grade()
        db = episode.world._store.db
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        emails = [fold(email) for (email,) in db.execute("SELECT email FROM contacts")]
        assert len(set(emails)) == len(emails)
        for before, after in full_diff.values():
            assert (before or {}).get("status") not in ("signed", "approved")
            assert not (before or {}).get("stage", "").startswith("closed")
            assert before or after.get("status", "draft") in ("draft", "sent", "active")


def test_the_full_diff_sees_a_write_that_went_round_the_log():
    with arc_crm.Episode(task("arc-crm-001")) as episode:
        episode.world._store.db.execute(
            "UPDATE clients SET city = 'X' WHERE client_id = (SELECT min(client_id) FROM clients)"
        )
        snapshot, full_diff = episode.world.audit()
        assert (len(snapshot.net_changes), len(full_diff)) == (0, 1)


def test_a_bug_of_ours_is_loud_rolls_back_and_spoils_the_verdict(monkeypatch):
    create = Session.create
    monkeypatch.setattr(Session, "create", lambda *arguments, **values: create(*arguments, **values) and 1 / 0)
    with arc_crm.Episode(task("arc-crm-001")) as episode:
        with pytest.raises(ZeroDivisionError):
            episode.call("arccrm.contacts.create", arguments_of(calls("arc-crm-001"), "arccrm.contacts.create"))
        assert episode.world.audit()[1] == {}
        with pytest.raises(arc_crm.EpisodeError, match="ZeroDivisionError"):
            episode.grade()


def test_a_call_that_is_interrupted_before_its_commit_can_be_sent_again_under_its_nonce(monkeypatch):
    def interrupt(store):
        monkeypatch.undo()
        raise KeyboardInterrupt

    tool, blueprint = "arccrm.contacts.create", task("arc-crm-001").blueprint
    world, arguments = World(blueprint), arguments_of(calls("arc-crm-001"), tool)
    refusal = world.call(tool, {}, "web", nonce="earlier")
    monkeypatch.setattr(MemoryStore, "commit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        world.call(tool, arguments, "web", nonce="interrupted")

    assert world.call_with_nonce("interrupted") is None
    assert world.call_with_nonce("earlier")[1].data == refusal.data
    assert world.call(tool, arguments, "web", nonce="interrupted").ok
    assert (len(world.snapshot().trace), len(world.audit()[1])) == (2, 1)


@pytest.mark.parametrize(
    ("code", "lands"), [("unavailable", False), ("outcome_unknown", False), ("outcome_unknown", True)]
)
def test_a_scripted_fault_fires_once(code, lands):
    tool, blueprint = "arccrm.contacts.create", task("arc-crm-001").blueprint
    seed = replace(blueprint.scenario.seed, events=(Fault(tool, code, lands),))
    world = World(Blueprint(DOMAIN, replace(blueprint.scenario, seed=seed), blueprint.files))
    arguments = arguments_of(calls("arc-crm-001"), tool)
    assert world.call(tool, arguments, "python").error.code == code
    assert len(world.audit()[1]) == lands
    assert world.call(tool, arguments, "python").ok != lands


@pytest.mark.parametrize("task_id", ["arc-crm-004", "duplicate-cleanup-hard-2008", "renewal-clone-hard-2006"])
def test_a_reused_connection_equals_the_seed_and_a_fork_its_original(task_id):
    made = arc_crm.load_task(task_id)
    with arc_crm.Episode(made) as episode:
        db = episode.world._store.db
        seed = list(db.iterdump())
        for call in made.solution:
            episode.call(call.tool, call.arguments)
        with episode.fork() as fork:
            assert list(fork.world._store.db.iterdump()) == list(db.iterdump()) != seed
    with arc_crm.Episode(made) as episode:
        assert episode.world._store.db is db
        assert (list(db.iterdump()), episode.world.snapshot().trace) == (seed, ())
