import hashlib
import json
import tracemalloc
import unicodedata
from urllib.parse import urlencode

import pytest

import arc_crm
from arc_crm.agents.connection import connect
from arc_crm.core.canonical import excerpt
from arc_crm.hosting.folder import open_episode, resume_or_start
from arc_crm.hosting.local import LocalServer
from arc_crm.surfaces import SURFACES
from arc_crm.world import world as world_module
from arc_crm.world.snapshot import Snapshot
from tests.support import calls, note_on_a_client, request, task

TASK = "arc-crm-001"
MIB = 2**20
CREATE, SEARCH = "arccrm.notes.create", "arccrm.notes.search"
EMOJI_NOTE = note_on_a_client("😀" * 10_000)
ALL_EMOJI = {"query": "😀", "limit": 50}


@pytest.fixture
def episode():
    with arc_crm.Episode(task(TASK)) as made:
        yield made


@pytest.fixture(scope="module")
def full():
    """An episode that has written 50 notes of emoji and then asked for all of them 40 times, and the 40 errors."""
    with arc_crm.Episode(task(TASK)) as made:
        assert all(made.call(CREATE, EMOJI_NOTE).ok for _ in range(50))
        yield made, [made.call(SEARCH, ALL_EMOJI).error for _ in range(40)]


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_episode_takes_no_call_after_128_mib(full):
    # An emoji is 12 bytes of JSON. A note counts as sent, as returned and eight times as a row: 50 come to 60 MB.
    # A search is 6 MB, so the 13th passes 134.2 MB.
    episode, errors = full
    assert [error and error.code for error in errors] == [None] * 13 + ["limit"] * 27
    assert "128 MiB" in errors[-1].message
    assert (len(episode.world.snapshot().trace), episode.done) == (63, False)


def test_a_full_episode_is_graded_saved_and_read_back_without_a_copy(full, tmp_path):
    snapshot, path = full[0].world.snapshot(), tmp_path / "snapshot.json"
    with path.open("w") as file:
        assert peak_bytes(lambda: file.writelines(snapshot.pieces())) < 48 * MIB
    assert peak_bytes(full[0].grade) < 48 * MIB
    # What is read back is itself 87 MiB.
    assert peak_bytes(lambda: Snapshot.load(path, path)) < (87 + 48) * MIB
    assert Snapshot.load(path, path) == snapshot


def test_2000_reads_of_15_kb_are_far_from_the_limit(episode):
    episode.call(CREATE, note_on_a_client("x" * 7500))
    episode.call(CREATE, note_on_a_client("x" * 7500))
    assert all(episode.call(SEARCH, {"query": "xxx"}).ok for _ in range(1998))
    assert 30_000_000 < episode.world._store.journal.size() < 128 * MIB / 4


@pytest.fixture
def small_limit(monkeypatch):
    """The reference calls stay below it, and the sixth failed call, at 32 KiB each, passes it."""
    monkeypatch.setattr(world_module, "MAX_EPISODE_BYTES", 180 * 1024)


def test_the_answer_is_still_taken_at_the_limit_and_the_work_passes(episode, small_limit):
    *work, answer = calls(TASK)
    assert all(episode.call(*pair).ok for pair in work)
    assert [episode.call("arccrm.clients.get", {"client_id": "X"}).error.code for _ in range(9)][-1] == "limit"
    assert episode.call(answer[0], {}).error.code == "invalid"
    assert episode.call(*answer).ok
    assert episode.grade().strict_pass


def test_every_surface_counts_the_same_bytes(small_limit):
    server, sizes = LocalServer(SURFACES), set()
    for surface in ("python", *SURFACES):
        with arc_crm.Episode(task(TASK)) as episode, connect(surface, episode.world, server) as crm:
            assert crm.call(CREATE, note_on_a_client("é😀")).ok
            # A form sends this number as text, so the trace keeps other arguments.
            codes = [crm.call(SEARCH, {"limit": 99}).error.code for _ in range(7)]
            assert codes == ["invalid"] * 6 + ["limit"], surface
            sizes.add(episode.world._store.journal.size())
    assert len(sizes) == 1


def test_the_limit_holds_after_a_restart_and_in_a_fork(tmp_path, small_limit):
    with resume_or_start(task(TASK), tmp_path) as episode:
        # 120 bytes for each emoji, so 156 kB. A search is 16 kB.
        assert episode.call(CREATE, note_on_a_client("😀" * 1300)).ok
    with open_episode(tmp_path) as reopened, reopened.fork() as fork:
        for branch in (reopened, fork):
            assert [branch.call(SEARCH, ALL_EMOJI).ok for _ in range(3)] == [True, True, False]


def test_the_limit_is_429_over_rest(episode, small_limit):
    with LocalServer(SURFACES).hosting(episode.world) as url:
        assert [request(f"{url}/api/v1/tools/nonesuch", {}).status for _ in range(7)] == [404] * 6 + [429]


def test_a_snapshots_file_is_plain_json_with_the_checksum_of_its_body(episode, tmp_path):
    for pair in [("no\nsuch", {"arguments": ['{"arguments":', 1.5]}), *calls(TASK)]:
        episode.call(*pair)
    snapshot, path = episode.world.snapshot(), tmp_path / "snapshot.json"
    stored = json.loads(snapshot.dumps())
    body = json.dumps(stored["body"], sort_keys=True, separators=(",", ":"))
    assert (stored["version"], stored["sha256"]) == (1, hashlib.sha256(body.encode()).hexdigest())
    for layout in (snapshot.dumps(), json.dumps(stored, indent=1), json.dumps(stored)):
        path.write_text(layout)
        assert Snapshot.load(path, "It") == snapshot
    lines = snapshot.dumps().splitlines(keepends=True)
    for damaged in (
        lines[:2] + lines[3:],
        lines[:-1],
        [*lines[:2], lines[2][:40]],
        [snapshot.dumps().replace("1.5", "2")],
    ):
        path.write_text("".join(damaged))
        with pytest.raises(arc_crm.InputError, match="It is damaged"):
            Snapshot.load(path, "It")


TOO_MANY_MARKS = {
    "two classes": "a" + "\u0316\u0301" * 20_000,
    "one too many": "a" + "\u0301" * 31,
    "one within the letter": "á" + "\u0316" * 30,
    "a vowel that is two marks": "\u0f40" + "\u0f73" * 16,
    "a letter that folds to a mark": "a" + "\u0301\uff9e" * 16,
    "parted by BOMs, which are dropped": "a" + "\u0301\ufeff\u0316" * 16,
}


@pytest.mark.parametrize("name", TOO_MANY_MARKS)
def test_a_long_run_of_marks_is_refused_before_it_is_normalised(episode, monkeypatch, name):
    text, normalize, lengths = TOO_MANY_MARKS[name], unicodedata.normalize, []
    monkeypatch.setattr(unicodedata, "normalize", lambda form, it: lengths.append(len(it)) or normalize(form, it))
    results = [
        episode.call(SEARCH, {"query": text}),
        episode.call("arccrm.clients.get", {"client_id": text}),
        episode.call(CREATE, note_on_a_client(text)),
        episode.call(CREATE, note_on_a_client("x") | {"evidence_ids": [text]}),
    ]
    assert {(got.error.code, "30 combining marks" in got.error.message) for got in results} == {("invalid", True)}
    assert max(lengths) == 1
    with LocalServer(SURFACES).hosting(episode.world) as url:
        page = request(f"{url}/app/arccrm/notes/search", urlencode({"query": text}).encode())
    assert (page.status, "30 combining marks" in page.text) == (400, True)


def test_text_in_any_script_is_kept_and_an_overlong_one_keeps_its_code(episode):
    texts = ["Tiếng Việt", "क्षत्रिय", "བསྒྲུབས་", "בְּרֵאשִׁית", "مُحَمَّدٌ", "น้ำที่", "ｶﾞｲﾄﾞ", "👩‍👩‍👧❤️", "x" + "\u0301" * 30]
    for text in (" ".join(texts), *(short * 300 for short in texts)):
        assert episode.call(CREATE, note_on_a_client(text)).data["content"] == unicodedata.normalize("NFC", text)
    assert episode.call(SEARCH, {"query": "\u0301" * 2**19}).error.code == "limit"


def test_an_excerpt_reads_only_as_much_as_it_shows():
    doubled = ["x"]
    for _ in range(100):
        doubled = [doubled, doubled]
    assert [excerpt(text, 4) for text in (doubled, "abcde", "abc", "ab")] == ["[[[[…", '"abc…', '"abc…', '"ab"']


@pytest.mark.parametrize("listed", ["a," * 2001, json.dumps(["a"] * 2001)], ids=["commas", "JSON"])
def test_a_list_in_one_form_field_does_not_become_endless_rows(episode, listed):
    with LocalServer(SURFACES).hosting(episode.world) as url:
        page = request(f"{url}/app/arccrm/notes/create", urlencode({"reference_ids": listed}).encode())
    assert (page.status, "2,000" in page.text, "<input" in page.text) == (413, True, False)
