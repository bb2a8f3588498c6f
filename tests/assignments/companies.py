"""What several tests need of the built-in jobs as a whole."""

from functools import cache

from arc_crm.assignments.company import Company
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.records.composing import shared_words
from arc_crm.assignments.tiers import LARGE

BOOKS = (shared_words("clauses"), shared_words("opt_out"), *(job.wordings for job in THE_SEVEN))


@cache
def marks_in_large_companies():
    return {mark for seed in "012" for mark in Company(seed, LARGE, "train", THE_SEVEN).history.marks.values()}
