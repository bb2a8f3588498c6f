"""Runs as text for other programs: a CSV row for each episode, and the leaderboard in Markdown."""

import csv
import io
import re
from collections.abc import Sequence

from arc_crm.canonical import printable
from arc_crm.grading.verdict import WEIGHTS
from arc_crm.money import spell_dollars
from arc_crm.runs.causes import causes_of, records_right
from arc_crm.runs.report.figures import count, percent
from arc_crm.runs.report.leaderboard import Standing, leaderboard
from arc_crm.runs.report.run import Run

_HEADER = (
    "| # | Run | Agent | Strict pass rate | 95% interval | Worst case | Records right | Episodes | Errors "
    "| Cost | Cost per episode | Tokens in | Tokens out | Calls | Notes |"
)
_ALIGNMENT = "| ---: | --- | --- |" + " ---: |" * 11 + " --- |"


def as_csv(runs: Sequence[Run]) -> bytes:
    """A CSV file with a row for each episode of each run."""
    described = ("task_id", "workflow", "tier", "attempt", "status", "end", "calls", "input_tokens", "output_tokens")
    graded = ("score", "reward", "dense_reward")
    used = ("cached_tokens", "reasoning_tokens", "cost", "discarded_cost", "seconds", "detail")
    explained = ("records_right", "causes", "traps")
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        ("run", "agent", "isolated", *described, "twists", *graded, *WEIGHTS, "first_problem", *used, *explained)
    )
    for run in runs:
        for result in run.results:
            verdict, settings = result.verdict, run.folder.settings
            row = [run.name, settings.label, settings.isolated, *(getattr(result, each) for each in described)]
            row.append(" ".join(result.twists))
            if verdict:
                scores = {each.name: each.score for each in verdict.milestones}
                row += [*(getattr(verdict, each) for each in graded), *(scores.get(name, "") for name in WEIGHTS)]
                row.append(next(iter(verdict.problems), ""))
            else:
                row += [""] * (len(graded) + len(WEIGHTS)) + [result.error]
            row += [getattr(result, each) for each in used]
            row.append(int(records_right(result)) if verdict else "")
            row.append(" ".join(causes_of(result)))
            row.append(" | ".join(dict.fromkeys(fall.trap for fall in run.falls(result))))
            writer.writerow(map(_inert, row))
    # Without the mark, Excel takes the text for a local code page.
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    """Makes a cell safe for a spreadsheet, by putting `'` before text that starts like a formula.

    A spreadsheet would run such text, also after a semicolon where that separates cells.
    """
    if not isinstance(cell, str):
        return cell
    return re.sub(r"(^|;)(?=[\s\"]*[=+@-])", r"\1'", printable(cell))


def as_markdown(runs: Sequence[Run]) -> bytes:
    """The leaderboard as a Markdown table."""
    rows = [f"| {' | '.join(_cells(standing))} |" for standing in leaderboard(runs)]
    return "\n".join([_HEADER, _ALIGNMENT, *rows, ""]).encode()


def is_leaderboard(content: bytes) -> bool:
    """Whether this is a table from `as_markdown`, with nobody's prose around it."""
    lines = content.strip().splitlines()
    return lines[:1] == [_HEADER.encode()] and all(line.startswith(b"|") for line in lines)


def _cells(standing: Standing) -> list[str]:
    """One run's row of the Markdown table, in the order of `_HEADER`."""
    run, summary = standing.run, standing.run.summary
    rate, right = summary.strict_pass_rate, summary.records_right_rate
    records = percent(right.value) if right else "none"
    if summary.errors:
        records += f" (worst case {percent(summary.worst_case_records_right_rate or 0)})"
    return [
        str(standing.rank),
        _literal(standing.name),
        _literal(run.folder.settings.label),
        percent(rate.value) if rate else "none",
        f"{percent(rate.low)} to {percent(rate.high)}" if rate else "none",
        "none" if summary.worst_case_rate is None else percent(summary.worst_case_rate),
        records,
        f"{summary.episodes:,}",
        f"{summary.errors:,}",
        spell_dollars(summary.cost),
        spell_dollars(run.cost_per_episode),
        count(summary.input_tokens),
        count(summary.output_tokens),
        f"{summary.calls:,}",
        ", ".join(standing.caveats),
    ]


def _literal(text: str) -> str:
    """Text as a code span, since backslashes don't stop every renderer from making links and mentions of plain text."""
    text = printable(text).replace("|", "\\|")
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{fence} {text} {fence}"
