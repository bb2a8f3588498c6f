"""Which kinds of fact each rule of a week's jobs is about, and so for which records the mentor gives it."""

from arc_crm.assignments.history.clients import Client, OptOut
from arc_crm.assignments.history.contracts import Contract, SeatsAdded
from arc_crm.assignments.history.facts import Fact, Rule
from arc_crm.assignments.history.ledger import CreditNote, CreditStatus, Invoice
from arc_crm.assignments.jobs.credit_holds import facts as credit
from arc_crm.assignments.jobs.credit_holds import rules as credit_rules
from arc_crm.assignments.jobs.loss_review import facts as loss
from arc_crm.assignments.jobs.loss_review import rules as loss_rules
from arc_crm.assignments.jobs.outage_credits import facts as outage
from arc_crm.assignments.jobs.outage_credits import rules as outage_rules
from arc_crm.assignments.jobs.renewal_book import facts as renewal
from arc_crm.assignments.jobs.renewal_book import rules as renewal_rules

Kinds = tuple[type[Fact], ...]

_NOTICES = (renewal.Notice, renewal.Withdrawal)
_SEATS = (renewal.SeatCut, renewal.SeatFloor)
_CONCESSIONS = (renewal.SectorConcession, renewal.Concession, renewal.ConcessionAsked, renewal.StandIn)
_DISPUTES = (credit.Dispute, credit.Complaint)
_HOLDS = (CreditStatus, Invoice)
_TIMES = (outage.Outage, outage.EndCorrected, outage.DownLonger)

RULES: dict[Rule, Kinds] = {
    renewal_rules.NOTICE_FROM: _NOTICES,
    renewal_rules.LATE_NOTICE: _NOTICES,
    renewal_rules.CUT_FROM: _SEATS,
    renewal_rules.BELOW_THE_FLOOR: _SEATS,
    renewal_rules.UPLIFT_FOR: (Contract, Client),
    renewal_rules.TWO_CAPS: (renewal.UpliftCap,),
    renewal_rules.SUCCESSOR_PRICE: (renewal.ProductWithdrawn,),
    renewal_rules.CONCESSION_IN: _CONCESSIONS,
    renewal_rules.CONCESSION_FROM: _CONCESSIONS,
    renewal_rules.TWO_CONCESSIONS: _CONCESSIONS,
    credit_rules.EXCUSED_BY: (*_DISPUTES, credit.PaymentPlan),
    credit_rules.DISPUTE_IN: _DISPUTES,
    credit_rules.PLAN_IN: (credit.PaymentPlan,),
    credit_rules.SHORT_PAYMENT: (credit.UnappliedPayment,),
    credit_rules.GROUP_PAYMENT: (credit.UnappliedPayment,),
    credit_rules.CREDIT_NOTES: (CreditNote,),
    credit_rules.HOLD_FOR: _HOLDS,
    credit_rules.STANDING_HOLD: _HOLDS,
    outage_rules.PART_HOURS: _TIMES,
    outage_rules.FIRST_HOUR: _TIMES,
    outage_rules.LATER_END_IN: (outage.DownLonger,),
    outage_rules.FEES: (Contract, SeatsAdded),
    outage_rules.EARLIER_CREDITS: (CreditNote,),
    outage_rules.BY_HAND: (outage.HandCredit,),
    outage_rules.ROUNDING: (outage.Outage,),
    outage_rules.WAIVER_FROM: (outage.Waiver,),
    loss_rules.DEBRIEF_IN: (loss.Debrief,),
    loss_rules.DEBRIEF_FROM: (loss.Debrief,),
    loss_rules.DESCRIPTIONS: (loss.Debrief,),
    loss_rules.TWO_RIVALS: (loss.Debrief,),
    loss_rules.WORTH_WINNING_BACK: (loss.LostDeal,),
    loss_rules.SINCE_BOUGHT: (loss.LaterDeal,),
    loss_rules.WHEN_LEAVING: (loss.Departure,),
    loss_rules.WHEN_OPTED_OUT: (OptOut,),
}
"""For each house rule of a week's jobs, the kinds of fact that it is about."""

_CLAUSES = (renewal.UpliftCap, renewal.SeatFloor, renewal.EndMoved, renewal.RenewedEarly, SeatsAdded)
_LETTERS = (*_NOTICES, renewal.SeatCut, renewal.Sale, renewal.NewBuyer)
_EXCUSES = (*_DISPUTES, credit.PaymentPlan)
_BANK_LINES = (credit.UnappliedPayment, credit.ReturnedDebit)
_AFTERMATH = (outage.ClusterMove, outage.DownLonger, outage.HandCredit, outage.Waiver)
_WORDS_OF_A_LOSS = (loss.Debrief, loss.Departure, OptOut)

SENTENCES: dict[str, dict[str, Kinds]] = {
    "renewal-book": {
        "Papers count only": _CLAUSES,
        "Mail counts whatever": _LETTERS,
        "Nobody copies": (*_CLAUSES, *_LETTERS),
        "There is no quote": (renewal.RenewedEarly, *_NOTICES),
        "An amendment that moves": (renewal.EndMoved, renewal.RenewedEarly),
        "A quote starts": (renewal.EndMoved, SeatsAdded, *_SEATS, renewal.NewBuyer),
        "It goes to the buyer": (renewal.NewBuyer,),
        "A seat costs": (renewal.UpliftCap,),
        "A group's cap lapses": (renewal.UpliftCap, renewal.Sale),
        "If {product_head} has withdrawn": (renewal.ProductWithdrawn,),
        "Last, take off": _CONCESSIONS,
        "A concession is": _CONCESSIONS,
        "One for a": _CONCESSIONS,
        "No concession or announcement": (*_CONCESSIONS, renewal.ProductWithdrawn),
    },
    "credit-holds": {
        "An invoice is overdue": (Invoice, credit.LongerTerms, *_EXCUSES),
        "It falls due": (credit.LongerTerms,),
        "The ledger's due dates": (credit.LongerTerms,),
        "The ledger's status": _BANK_LINES,
        "A returned debit": (credit.ReturnedDebit,),
        "A line that names": (credit.UnappliedPayment,),
        "It must come from": (credit.UnappliedPayment,),
        "No other sum": (credit.UnappliedPayment,),
        "An invoice is excused": _EXCUSES,
        "Either names": _EXCUSES,
        "What is only asked": _EXCUSES,
    },
    "outage-credits": {
        "The contract shows": (outage.ClusterMove,),
        "A tenant moves": (outage.ClusterMove,),
        "One of the engineers": (outage.ClusterMove,),
        "The outage ends": (outage.EndCorrected, outage.DownLonger),
        "If an engineer confirmed": (outage.DownLonger,),
        "An order form or amendment": (outage.BetterLevel,),
        "Each hour earns": (outage.BetterLevel,),
        "A month's fees": (outage.Imported, SeatsAdded),
        "Some imported contracts": (outage.Imported,),
        "What the hours earn": (outage.Outage, outage.BetterLevel, outage.HandCredit, CreditNote),
        "Only after that": (outage.HandCredit,),
        "A credit by hand": (outage.HandCredit,),
        "There is no credit": (outage.Waiver,),
        "The subject of": _AFTERMATH,
        "What is only claimed": (*_AFTERMATH, outage.EndCorrected),
    },
    "loss-review": {
        "Enrol the deal's contact": (loss.Departure,),
        "Never enrol": (OptOut,),
        "The subject of": _WORDS_OF_A_LOSS,
        "Rumours": _WORDS_OF_A_LOSS,
    },
}
"""The same for the sentences of each job's whole article that its thin one lacks, by their opening words."""
