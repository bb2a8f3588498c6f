import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import cli_json, require

RUN = ("run", "--suite", "train", "--count", "24", "--tier", "standard", "-k", "2", "--agent", "oracle")


def untimed(summary):
    return summary | {"seconds": None, "results": [each | {"seconds": None} for each in summary["results"]]}


def test_workers_give_identical_results():
    first, *others = (untimed(cli_json(*RUN, *each)) for each in (("--workers", 2), ("--workers", 1), ("-n", 3)))
    assert others == [first, first]


@pytest.mark.slow
def test_a_ray_run_that_loses_a_node_has_each_result_once(tmp_path):
    # Ray asks cloud-metadata addresses at start, so it gets a namespace with no network but loopback.
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    possible = shutil.which("unshare") and shutil.which("ip") and subprocess.run([*unshare, "true"]).returncode == 0
    require(possible, "unshare and ip, and the right to make a network namespace")
    script = [sys.executable, Path(__file__).with_name("ray_cluster.py"), tmp_path / "run", *RUN, "--json"]
    # Ray's socket paths must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        settings = {"HOME": home, "RAY_TMPDIR": home, "RAY_USAGE_STATS_ENABLED": "0"}
        command = [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *script]
        finished = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=400)
    assert finished.returncode == 0, finished.stderr
    assert untimed(json.loads(finished.stdout)) == untimed(cli_json(*RUN))
    assert len(list(tmp_path.glob("run/episodes/*/*/result.json"))) == 48
