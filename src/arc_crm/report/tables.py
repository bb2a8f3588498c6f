"""Runs as text for other programs: a CSV row for each episode, and the leaderboard in Markdown."""

import csv
import io
import re
from collections.abc import Sequence
from typing import BinaryIO

from arc_crm.core.canonical import printable
from arc_crm.core.folders import OwnFile
from arc_crm.core.money import spell_dollars
from arc_crm.core.statistics import Estimate
from arc_crm.report.leaderboard import Standing, leaderboard
from arc_crm.report.run import Run
from arc_crm.report.spelling import count, percent
from arc_crm.runs.causes import causes_of, records_right
from arc_crm.runs.summary import Summary
from arc_crm.tasks.verdict import WEIGHTS

_HEADINGS = (
    *("#", "Run", "Agent", "Strict pass rate", "95% interval", "Worst case", "Items right", "Records right"),
    *("Net", "Cases right", "Signed off"),
    *("Episodes", "Errors", "Cost", "Cost per episode", "Tokens in", "Tokens out", "Calls", "Notes"),
)
_ALIGNMENT = "| ---: | --- | --- |" + " ---: |" * 15 + " --- |"

_DESCRIBED = ("task_id", "workflow", "tier", "attempt", "status", "end", "calls", "input_tokens", "output_tokens")
_GRADED = ("score", "reward", "dense_reward")
_USED = ("cached_tokens", "reasoning_tokens", "cost", "discarded_cost", "seconds", "detail")
_NET = ("net", "cases_right", "signed_off")
_COLUMNS = (
    *("run", "agent", "isolated", *_DESCRIBED, "twists", *_GRADED, *WEIGHTS, "first_problem", *_USED),
    *("records_right", "causes", "traps", "served_models", "run_unplayed", "run_damaged", "run_notes", *_NET),
)


def _is_our_csv(file: BinaryIO) -> bool:
    """Whether its header is ours or an earlier release's, which was shorter, and nobody has added a column."""
    header = file.readline(10_000).decode("utf-8-sig", errors="replace").rstrip().split(",")
    return "first_problem" in header and header == list(_COLUMNS[: len(header)])


def _is_our_markdown(file: BinaryIO) -> bool:
    """Whether it is a leaderboard, with no row or column of anybody else's and no prose around it."""
    header = [cell.strip() for cell in file.readline(10_000).decode(errors="replace").strip("|\r\n").split("|")]
    is_ours = header[:6] == list(_HEADINGS[:6]) and set(header) <= set(_HEADINGS)
    alignment, *rows = [line for line in file if line.strip()] or [b""]
    ranked = (re.match(rb"\| %d \| `.*` \| `" % rank, row) for rank, row in enumerate(rows, start=1))
    return is_ours and alignment.startswith(b"| ---") and all(ranked)


CSV = OwnFile("a CSV of episodes", _is_our_csv)
MARKDOWN = OwnFile("a leaderboard", _is_our_markdown)


def as_csv(runs: Sequence[Run]) -> bytes:
    """A CSV file with a row for each episode of each run."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    caveats = {standing.run: ", ".join(standing.caveats) for standing in leaderboard(runs)}
    for run in runs:
        for result in run.results:
            verdict, summary = result.verdict, run.summary
            row = [run.name, summary.agent, summary.isolated, *(getattr(result, column) for column in _DESCRIBED)]
            row.append(" ".join(result.twists))
            if verdict:
                scores = {milestone.name: milestone.score for milestone in verdict.milestones}
                row += [*(getattr(verdict, column) for column in _GRADED), *(scores.get(name, "") for name in WEIGHTS)]
                row.append(next(iter(verdict.problems), ""))
            else:
                row += [""] * (len(_GRADED) + len(WEIGHTS)) + [result.error]
            row += [getattr(result, column) for column in _USED]
            row.append(int(records_right(result)) if verdict else "")
            row.append(" ".join(causes_of(result)))
            row.append(" | ".join(dict.fromkeys(taken.trap for taken in run.traps(result))))
            row += [" ".join(result.served_models), summary.unplayed, summary.damaged, caveats[run]]
            row += [getattr(verdict, column) if verdict else None for column in _NET]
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
    header, *rows = (f"| {' | '.join(cells)} |" for cells in (_HEADINGS, *map(_cells, leaderboard(runs))))
    return "\n".join([header, _ALIGNMENT, *rows, ""]).encode()


def _cells(standing: Standing) -> list[str]:
    """One run's row of the Markdown table, in the order of `_HEADINGS`."""
    run, summary = standing.run, standing.run.summary
    rate, items, right = summary.strict_pass_rate, summary.items_right, summary.records_right_rate

    def at_worst(share: float | None) -> str:
        return f" (worst case {percent(share)})" if summary.ungraded and share is not None else ""

    discarded = f", and {spell_dollars(summary.discarded_cost)} discarded" if summary.discarded_cost else ""
    return [
        str(standing.rank),
        _literal(standing.name),
        _literal(summary.agent),
        percent(rate.value) if rate else "none",
        _interval(rate) if rate else "none",
        percent(summary.worst_case_rate),
        (f"{percent(items.value)}, {_interval(items)}" if items else "none") + at_worst(summary.worst_case_items_right),
        (percent(right.value) if right else "none") + at_worst(summary.worst_case_records_right_rate),
        *_net_cells(summary),
        f"{summary.episodes:,}",
        f"{summary.errors:,}",
        spell_dollars(summary.cost) + discarded,
        spell_dollars(run.cost_per_episode),
        count(summary.input_tokens),
        count(summary.output_tokens),
        f"{summary.calls:,}",
        # A note may hold a server's name for its model.
        ", ".join(note if re.fullmatch("[a-z0-9, -]*", note) else _literal(note) for note in standing.caveats),
    ]


def _net_cells(summary: Summary) -> list[str]:
    net, right, signed_off = summary.net, summary.cases_right, summary.signed_off
    if not (net and right and signed_off):
        return ["none"] * 3
    at_worst = f" (worst case {summary.worst_case_net:.2f})" if summary.ungraded else ""
    return [
        f"{net.value:.2f}, {net.low:.2f} to {net.high:.2f}{at_worst}",
        percent(right.value),
        percent(signed_off.value),
    ]


def _interval(estimate: Estimate) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high)}"


def _literal(text: str) -> str:
    """Text as a code span, since backslashes don't stop every renderer from making links and mentions of plain text."""
    text = printable(text).replace("|", "\\|")
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{fence} {text} {fence}"
