"""Runs as one self-contained HTML page, as CSV, as a Markdown leaderboard, and as JUnit XML."""

from arc_crm.report.junit import JUNIT, as_junit
from arc_crm.report.leaderboard import leaderboard
from arc_crm.report.page import PAGE, as_html
from arc_crm.report.run import Run, comparisons, default_page, open_run
from arc_crm.report.tables import CSV, MARKDOWN, as_csv, as_markdown

__all__ = [
    "CSV", "JUNIT", "MARKDOWN", "PAGE", "Run", "as_csv", "as_html", "as_junit", "as_markdown", "comparisons",
    "default_page", "leaderboard", "open_run",
]  # fmt: skip
