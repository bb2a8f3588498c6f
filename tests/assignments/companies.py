"""What several tests need of the built-in jobs as a whole."""

from functools import cache

from arc_crm.assignments.company import Company
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.records.wordings import SHARED_WORDINGS
from arc_crm.assignments.tiers import LARGE

WORDINGS = {
    key: table for book in (SHARED_WORDINGS, *(job.wordings for job in THE_SEVEN)) for key, table in book.items()
}


@cache
def marks_in_large_companies():
    return {mark for seed in "012" for mark in Company(seed, LARGE, "train", THE_SEVEN).history.marks.values()}
