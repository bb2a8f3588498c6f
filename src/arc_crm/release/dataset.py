"""Laying a freeze out as a Hugging Face dataset folder. It publishes nothing."""

import json
from collections.abc import Iterator
from pathlib import Path

from arc_crm.core.canonical import sha256
from arc_crm.core.errors import InputError
from arc_crm.release.admit import RECEIPT, RECEIPT_FILES
from arc_crm.release.packages import templates
from arc_crm.release.records import QUALIFICATION, QUALIFICATION_FILE, RELEASE_FILE, TASKS_FOLDER, Release
from arc_crm.release.trees import require_unused, write_new
from arc_crm.release.verify import verify
from arc_crm.world.seed import SCENARIO


def lay_out(folder: Path, out: Path) -> None:
    """Verifies the freeze in `folder`, and writes its dataset to the new folder `out`."""
    require_unused(out)
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{out} is inside the freeze, which must not change.")
    write_new(out, _files(folder, verify(folder)))


def _files(folder: Path, release: Release) -> Iterator[tuple[str, bytes]]:
    """The dataset's files, as paths and bytes: the freeze, its reference runs, the task list, receipts and the card."""
    for name in (*release.files, RELEASE_FILE):
        yield f"frozen/{name}", (folder / name).read_bytes()
    qualification, rows = QUALIFICATION.load(folder / QUALIFICATION_FILE), []
    for task in release.tasks:
        scenario, snapshot = SCENARIO.load(folder / task.scenario), qualification.reference(task.task_id)
        brief = scenario.brief
        rows.append(
            {
                "task_id": task.task_id,
                "workflow": task.workflow,
                "tier": task.tier,
                "state_sha256": task.state_sha256,
                "trace_sha256": task.trace_sha256,
                "twists": " ".join(task.twists),
                "title": brief.title,
                "brief": brief.text,
                "budget": scenario.budget or 0,
                "shifts": scenario.shifts,
                "reference_calls": len(snapshot.trace),
                "harbor_digest": task.digest,
                "harbor_path": f"frozen/{TASKS_FOLDER}/{task.task_id}",
            }
        )
        trace = [{"tool": entry.tool, "arguments": entry.arguments, "result": entry.result} for entry in snapshot.trace]
        yield f"evidence/{task.task_id}/snapshot.json", snapshot.dumps().encode()
        yield f"evidence/{task.task_id}/trace.jsonl", _lines(trace)
    yield "data/tasks.jsonl", _lines(rows)

    ours = sha256((folder / RELEASE_FILE).read_bytes())
    beside = (folder.resolve().parent / name for name in RECEIPT_FILES.values())
    receipts = [path for path in beside if path.exists() and RECEIPT.load(path).release_sha256 == ours]
    yield from ((f"evidence/{path.name}", path.read_bytes()) for path in receipts)
    values = {"release": release, "rows": rows, "report": qualification.report}
    card = templates().get_template("card.md.jinja").render(values, receipts=[path.name for path in receipts])
    yield "README.md", card.encode()


def _lines(rows: list[dict[str, object]]) -> bytes:
    """The rows as JSON Lines."""
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()
