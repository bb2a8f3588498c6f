"""All that the page's script shows of each episode, packed so that only the one that is opened is unpacked."""

import base64
import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from arc_crm.core.canonical import Record
from arc_crm.core.money import spell_dollars
from arc_crm.families import metric_named
from arc_crm.report.leaderboard import Standing
from arc_crm.report.spelling import duration, words
from arc_crm.report.timeline import split_opening, timeline
from arc_crm.report.weeks import notebooks
from arc_crm.runs.causes import causes_of, describe, describe_end, records_right
from arc_crm.runs.records import EpisodeResult
from arc_crm.tasks.verdict import Verdict
from arc_crm.world.snapshot import Change

_EPISODES_A_PACK = 32


@dataclass(frozen=True)
class ReportedEpisode:
    """One episode of one run."""

    standing: Standing
    result: EpisodeResult

    @property
    def id(self) -> str:
        return f"{self.standing.id}-{self.result.task_id}-{self.result.attempt}"

    @property
    def grade(self) -> str:
        """The outcome, with `near` for a failure that left the records right."""
        return "near" if self.result.outcome == "fail" and records_right(self.result) else self.result.outcome

    @property
    def causes(self) -> list[str]:
        return causes_of(self.result)


@dataclass(frozen=True)
class Pack:
    """The details of some episodes, compressed together, and those episodes' ids."""

    ids: list[str]
    content: str
    """JSON, gzipped, in base64."""


def packs(episodes: Sequence[ReportedEpisode]) -> Iterator[Pack]:
    """Packs the details of one task's episodes, which share their brief and most of their results."""
    for start in range(0, len(episodes), _EPISODES_A_PACK):
        texts: dict[str, int] = {}
        details = {played.id: _details(played, texts) for played in episodes[start : start + _EPISODES_A_PACK]}
        content = json.dumps({"episodes": details, "texts": list(texts)}, separators=(",", ":"))
        yield Pack(list(details), base64.b64encode(gzip.compress(content.encode(), 6, mtime=0)).decode())


def _details(played: ReportedEpisode, texts: dict[str, int]) -> Record:
    """All that the page shows of one episode.

    The brief, the prompt and each result are given as positions in `texts`, which holds each text once.
    """

    def pooled(text: str) -> int:
        return texts.setdefault(text, len(texts))

    run, result = played.standing.run, played.result
    snapshot, transcript, verdict = run.folder.snapshot(result), run.folder.transcript(result), result.verdict
    problems = metric_named(verdict.metric).problems(verdict) if verdict else []
    prompt, brief, _ = split_opening(transcript.messages)
    items = list(timeline(transcript, snapshot.trace))
    for item in items:
        if item["kind"] == "call":
            item["result"] = pooled(item["result"])
    return {
        "title": f"{result.task_id}, attempt {result.attempt}",
        "run": f"{played.standing.name}: {run.folder.settings.name}",
        "grade": played.grade,
        "facts": _facts(result),
        "marks": metric_named(verdict.metric).marks(verdict) if verdict else [],
        "error": result.error,
        "detail": result.detail or transcript.detail,
        "causes": [
            {"title": describe(cause), "problems": [asdict(problem) for problem in problems if problem.cause == cause]}
            for cause in played.causes
        ],
        "traps": [
            {"text": f"{taken.trap}. {taken.detail}".strip(), "steps": taken.steps} for taken in run.traps(result)
        ],
        "further": [asdict(problem) for problem in problems if problem.cause is None],
        "prompt": pooled(prompt),
        "brief": pooled(brief),
        "changes": [_change(change) for change in snapshot.changes],
        "notebooks": list(notebooks(snapshot)),
        "timeline": items,
        "output": transcript.output,
    }


def _facts(result: EpisodeResult) -> list[tuple[str, str]]:
    """The names and values of an episode's figures, without those that it lacks."""
    facts = {
        "Score": f"{result.verdict.score:g}" if result.verdict else "",
        **_net_facts(result.verdict),
        "How it ended": describe_end(result.end) if result.end else "",
        "Calls": f"{result.calls:,}",
        "Reads": "" if result.verdict is None or result.verdict.reads is None else f"{result.verdict.reads:,}",
        "Tokens in": f"{result.input_tokens:,} ({result.cached_tokens:,} cached)",
        "Tokens out": f"{result.output_tokens:,} ({result.reasoning_tokens:,} reasoning)",
        "Time": duration(result.seconds),
        "Cost": spell_dollars(result.cost),
        "Discarded cost": spell_dollars(result.discarded_cost) if result.discarded_cost else "",
        "Twists": ", ".join(map(words, result.twists)),
        "Name": result.play_id or "",
    }
    return [(name, value) for name, value in facts.items() if value]


def _net_facts(verdict: Verdict | None) -> dict[str, str]:
    if not (verdict and (cases := verdict.cases)):
        return {}
    return {
        "Net": f"{verdict.net:.2f}",
        "Cases right": f"{sum(case.right for case in cases)} of {len(cases)}",
        "Signed off": f"{sum(case.signed_off for case in cases)} of {len(cases)}",
    }


def _change(change: Change) -> Record:
    """A changed row as the page shows it, with each column's value before and after."""

    def spelled(row: Record | None, column: str) -> str | None:
        if row is None:
            return None
        value = row.get(column)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    if change.before is None:
        verb = "added"
    elif change.after is None:
        verb = "removed"
    else:
        verb = "changed"
    return {
        "text": f"{change.record_id} {verb}{' by a scripted event' if change.actor == 'event' else ''}",
        "steps": [change.step],
        "columns": [(name, spelled(change.before, name), spelled(change.after, name)) for name in change.columns],
    }
