"""The built-in jobs. Each is a folder, and uses nothing of the package but `arc_crm.authoring`."""

from arc_crm.assignments.jobs.commissions import Commissions
from arc_crm.assignments.jobs.credit_holds import CreditHolds
from arc_crm.assignments.jobs.inbox import Inbox
from arc_crm.assignments.jobs.list_import import ListImport
from arc_crm.assignments.jobs.loss_review import LossReview
from arc_crm.assignments.jobs.outage_credits import OutageCredits
from arc_crm.assignments.jobs.renewal_book import RenewalBook

_RENEWALS, _HOLDS, _CREDITS, _LOSSES = RenewalBook(), CreditHolds(), OutageCredits(), LossReview()

THE_SEVEN = (
    _RENEWALS, _HOLDS, _CREDITS, Commissions(), _LOSSES, ListImport(), Inbox(_RENEWALS, _HOLDS, _CREDITS, _LOSSES)
)  # fmt: skip
"""The jobs that share a company, in the order in which they add to it, and that make up the suites.

A further job stays out of this list. Like a user's, it then adds to a company of its own, and changes no other task.
"""
