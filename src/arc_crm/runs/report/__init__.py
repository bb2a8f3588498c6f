"""Runs as one self-contained HTML page, as CSV, and as a Markdown leaderboard."""

from arc_crm.runs.report.page import as_html
from arc_crm.runs.report.run import Run, comparisons
from arc_crm.runs.report.tables import as_csv, as_markdown, is_leaderboard

__all__ = ["Run", "as_csv", "as_html", "as_markdown", "comparisons", "is_leaderboard"]
