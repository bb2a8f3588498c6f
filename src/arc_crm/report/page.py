"""The report's page. Its figures are plain HTML, and one script opens an episode from packed details."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2

from arc_crm.core.canonical import counted, excerpt
from arc_crm.core.folders import OwnFile
from arc_crm.core.money import spell_dollars
from arc_crm.families import metrics
from arc_crm.report import spelling
from arc_crm.report.details import ReportedEpisode, packs
from arc_crm.report.leaderboard import Standing, leaderboard, ranking_of
from arc_crm.report.run import Run, comparisons
from arc_crm.report.spelling import cost_axis
from arc_crm.report.weeks import shift_plot
from arc_crm.runs.causes import describe, describe_end
from arc_crm.runs.summary import compare
from arc_crm.tasks.verdict import WRONG_SIGN_OFFS

PAGE = OwnFile(
    "a report", lambda file: b"script'\">\n<title>arc-crm report</title>" in file.read(1000).replace(b"\r", b"")
)


@dataclass(frozen=True)
class _Cause:
    """One cause of failure in a run, with its episodes: by the trap that led to it, or else in `others`."""

    name: str
    count: int
    by_trap: list[tuple[str, list[ReportedEpisode]]]
    """Commonest first. An episode may be under several traps."""
    others: list[ReportedEpisode]


def _causes(standing: Standing, episodes: Sequence[ReportedEpisode]) -> list[_Cause]:
    """A run's causes of failure, commonest first."""
    by_trap: dict[str, dict[str, list[ReportedEpisode]]] = defaultdict(lambda: defaultdict(list))
    others: dict[str, list[ReportedEpisode]] = defaultdict(list)
    for played in episodes:
        traps_taken = standing.run.traps(played.result)
        for cause in played.causes:
            traps = dict.fromkeys(taken.trap for taken in traps_taken if cause in taken.causes)
            for trap in traps:
                by_trap[cause][trap].append(played)
            if not traps:
                others[cause].append(played)
    return [
        _Cause(cause, count, sorted(by_trap[cause].items(), key=lambda trap: -len(trap[1])), others[cause])
        for cause, count in standing.run.summary.causes.items()
    ]


def as_html(runs: Sequence[Run]) -> bytes:
    """The report on these runs, as one self-contained page. Each later run is compared with the first."""
    standings = leaderboard(runs)
    by_run = {
        standing.id: [ReportedEpisode(standing, result) for result in standing.run.results] for standing in standings
    }
    by_task: dict[str, list[ReportedEpisode]] = defaultdict(list)
    for episodes in by_run.values():
        for played in episodes:
            by_task[played.result.task_id].append(played)
    folder = files("arc_crm.report") / "templates"
    script = "".join((folder / name).read_text(encoding="utf-8") for name in ("report.js", "filters.js"))
    page = _templates().get_template("report.html")
    html = page.render(
        standings=standings,
        metrics=metrics(),
        ranking=ranking_of(runs),
        shift_plot=shift_plot(standings),
        wrong_sign_offs=WRONG_SIGN_OFFS,
        names={standing.run: standing.name for standing in standings},
        first=runs[0],
        comparisons=[
            (run, compared, compare(runs[0].tasks, run.tasks, at_worst=True)) for run, compared in comparisons(runs)
        ],
        axis=cost_axis([run.cost_per_episode for run in runs if run.cost_per_episode is not None]),
        by_run=by_run,
        by_task=by_task,
        causes={standing.id: _causes(standing, by_run[standing.id]) for standing in standings},
        packs=(pack for episodes in by_task.values() for pack in packs(episodes)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return html.encode(errors="backslashreplace")


def _templates() -> jinja2.Environment:
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader("arc_crm.report"), jinja2.PackageLoader("arc_crm", "")])
    templates = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {
        "percent": spelling.percent,
        "dollars": spell_dollars,
        "short": spelling.count,
        "duration": spelling.duration,
        "counted": counted,
        "n": "{:,}".format,
        "points": lambda share: f"{100 * share:+.1f}",
        "net": "{:.2f}".format,
        "gain": "{:+.2f}".format,
        "css": lambda share: f"{100 * share:.1f}%",
        "excerpt": excerpt,
        "describe": describe,
        "ending": describe_end,
        "words": spelling.words,
        "json": json.dumps,
    }
    return templates
