"""The thin handbook of a first week. It has each job's usual case, its systems, names and figures, and no more."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from arc_crm.assignments.company import Company
from arc_crm.assignments.job import Job
from arc_crm.assignments.records.handbook import filled, slots_of
from arc_crm.world.seed import StartingState


@cache
def thin_article(name: str) -> str:
    """The thin article of the job of this name, with its slots yet to be filled in.

    It has every figure that an option may use, so that a figure tells nothing of which was drawn.
    """
    folder = files(__package__) / "articles"
    return "\n\n".join((folder / f"{part}.md").read_text(encoding="utf-8").strip() for part in (name, "unwritten"))


def with_thin_handbook(company: Company, jobs: Sequence[Job]) -> StartingState:
    """The company's rows, with thin articles for these jobs and none for any other."""
    history, articles = company.history, []
    by_title = {job.article_title: job for job in company.jobs}
    for row in company.records.start.rows["articles"]:
        if (job := by_title.get(row["title"])) is None:
            articles.append(row)
        elif job in jobs:
            slots = slots_of(history, job.figures_in(history))
            articles.append(row | {"text": filled(thin_article(job.name), slots)})
    return company.start_with({"articles": articles})
