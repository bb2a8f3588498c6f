"""What Harbor does to a freeze when it publishes, and an episode at its limit in the real containers."""

import json

import pytest

from arc_crm.tasks.verdict import VERDICT
from tests.release.test_harbor import build, harbor_python, reward, trial
from tests.support import CORE, calls, cli_json, hashes, note_on_a_client, play

pytestmark = [pytest.mark.harbor, pytest.mark.xdist_group("harbor")]


def test_the_sync_that_publishing_does_leaves_the_freeze_as_it_was(tmp_path):
    cli_json("release", "build", tmp_path / "freeze", *CORE[:2])
    code = """
import sys, pathlib
from harbor.cli.sync import sync_dataset
print(*[change.name for change in sync_dataset(pathlib.Path(sys.argv[1]))])
"""
    assert harbor_python(code, tmp_path / "freeze") == [f"arc-crm/{each}" for each in CORE[:2]]
    assert cli_json("release", "verify", tmp_path / "freeze")["tasks"] == 2


def test_an_episode_at_its_limit_is_collected_and_graded(tmp_path):
    *work, (submit, answer) = calls(CORE[0])
    steps = [
        *((tool, arguments, 1) for tool, arguments in work),
        # No character folds to more than this one, so these notes take the most room in the world's tables.
        ("arccrm.notes.create", note_on_a_client("\ufdfa" * 10_000), 250),
        # A wrong answer is the only call that is still traced, and this is about the most that is kept of one.
        (submit, {"nonesuch": ["x" * 16] * 1000}, 1700),
        (submit, answer, 1),
    ]
    (tmp_path / "calls.json").write_text(json.dumps(steps))
    freeze = build(tmp_path / "freeze", CORE[0])
    place, result = trial(freeze, tmp_path, "glutton_agent:Glutton", "--ak", f"calls={tmp_path / 'calls.json'}")
    statuses = (place / "agent/statuses.txt").read_text().split()
    assert (list(dict.fromkeys(statuses)), statuses[-1]) == (["200", "429", "400"], "200")
    assert (place / "artifacts/snapshot/snapshot.json").stat().st_size > 60 * 2**20
    # The notes are strays.
    assert reward(result) == {"reward": 0}
    expected = play(CORE[0], [(tool, arguments) for tool, arguments, times in steps for _ in range(times)])
    assert hashes(VERDICT.load(place / "verifier/verdict.json")) == hashes(expected)
