"""Runs as one self-contained HTML page, and as CSV."""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import jinja2

from arc_crm.canonical import printable
from arc_crm.grading.records import changed_columns
from arc_crm.grading.verdict import WEIGHTS
from arc_crm.hosting.folder import WORLD_FILE
from arc_crm.runs.folder import RunFolder
from arc_crm.runs.records import EpisodeResult
from arc_crm.runs.summary import Comparison, Summary, compare, summarize
from arc_crm.world.durable import read_snapshot
from arc_crm.world.snapshot import Snapshot

_CAUSES = {
    "read": "Wrote without reading a deciding record",
    "write": "A required write is missing or wrong",
    "escalation": "Didn't escalate rightly",
    "work_done": "Did none of the work",
    "stray_rows": "Changed something else",
    "rework": "Changed a record twice",
    "rejected_writes": "Had a write rejected",
    "questions": "Asked needless questions",
    "blind_retry": "Retried without looking",
    "readback": "Didn't read a write back",
    "note_entity": "The note is missing or misplaced",
    "note_links": "The note lacks a link",
    "note_cites": "The note lacks evidence",
    "note_relevant": "The note rests on stale or unrelated records",
    "note_fact": "A fact of the note is missing or wrong",
    "answer_field": "The answer is missing or wrong",
}


@dataclass
class Run:
    folder: RunFolder
    results: list[EpisodeResult]

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.results)

    @property
    def name(self) -> str:
        return self.folder.path.resolve().name

    @property
    def unplayed(self) -> int:
        return len(self.folder.settings.tasks) * self.folder.settings.attempts - len(self.results)

    def snapshot(self, result: EpisodeResult) -> Snapshot:
        path = self.folder.episode_path(result.task_id, result.attempt) / WORLD_FILE
        return read_snapshot(path, result.scenario_sha256)


def comparisons(runs: Sequence[Run]) -> list[tuple[Run, Comparison | None]]:
    return [(run, compare(runs[0].results, run.results)) for run in runs[1:]]


def _clipped(value: object, length: int) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return printable(text[:length]) + "…" * (len(text) > length)


def as_html(runs: Sequence[Run]) -> bytes:
    loader = jinja2.PackageLoader("arc_crm.runs")
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"clipped": _clipped, "columns": changed_columns, "percent": "{:.0%}".format, "n": "{:,}".format}
    html = pages.get_template("report.html").render(runs=runs, comparisons=comparisons(runs), causes=_CAUSES)
    return html.encode(errors="backslashreplace")


def as_csv(runs: Sequence[Run]) -> bytes:
    described = ("task_id", "workflow", "tier", "attempt", "status", "end", "calls", "input_tokens", "output_tokens")
    graded = ("score", "reward", "dense_reward")
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("run", "agent", "isolated", *described, "twists", *graded, *WEIGHTS, "first_problem"))
    for run in runs:
        for result in run.results:
            verdict, settings = result.verdict, run.folder.settings
            row = [run.name, settings.label, settings.isolated, *(getattr(result, each) for each in described)]
            row.append(" ".join(result.twists))
            if verdict:
                row += [*(getattr(verdict, each) for each in graded), *(each.score for each in verdict.milestones)]
                row.append(next((check.message for check in verdict.failures), ""))
            else:
                row += [*[""] * (len(graded) + len(WEIGHTS)), result.error]
            writer.writerow(map(_inert, row))
    # Without the mark, Excel takes the text for a local code page.
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula, also after a semicolon where that separates cells."""
    if not isinstance(cell, str):
        return cell
    return re.sub(r"(^|;)(?=[\s\"]*[=+@-])", r"\1'", printable(cell))
