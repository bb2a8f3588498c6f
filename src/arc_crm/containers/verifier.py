"""The verifier's container. It writes a reward only for a snapshot that it could grade."""

import sys
from pathlib import Path

from arc_crm.core.errors import ArcCrmError
from arc_crm.tasks.metric import load_grader
from arc_crm.tasks.verdict import VERDICT
from arc_crm.world.snapshot import Snapshot


def verify(key: Path, snapshot: Path, out: Path) -> None:
    """Grades the snapshot against the key, and writes `verdict.json` and `reward.txt` in `out`."""
    verdict = load_grader(key).grade(Snapshot.load(snapshot, snapshot))
    (out / "verdict.json").write_text(VERDICT.dumps(verdict), encoding="utf-8")
    (out / "reward.txt").write_text(f"{verdict.reward}\n")


if __name__ == "__main__":
    try:
        verify(*map(Path, sys.argv[1:]))
    except ArcCrmError as error:
        sys.exit(f"arc-crm verifier: {error}")
