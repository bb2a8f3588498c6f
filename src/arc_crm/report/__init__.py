"""Runs as one self-contained HTML page, as CSV, and as a Markdown leaderboard."""

from arc_crm.report.leaderboard import leaderboard
from arc_crm.report.page import PAGE, as_html
from arc_crm.report.run import Run, comparisons
from arc_crm.report.tables import CSV, MARKDOWN, as_csv, as_markdown

__all__ = ["CSV", "MARKDOWN", "PAGE", "Run", "as_csv", "as_html", "as_markdown", "comparisons", "leaderboard"]
