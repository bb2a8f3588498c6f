"""What the mentor knows: which house rules bear on each kind of fact, and so on each record that tells one."""

from collections import defaultdict
from collections.abc import Sequence

from arc_crm.assignments.company import Company, Records
from arc_crm.assignments.history.clients import Client, OptOut
from arc_crm.assignments.history.contracts import Contract, SeatsAdded
from arc_crm.assignments.history.facts import Fact, Rule
from arc_crm.assignments.history.ledger import CreditNote, CreditStatus, Invoice
from arc_crm.assignments.job import Job
from arc_crm.assignments.jobs.credit_holds import facts as credit
from arc_crm.assignments.jobs.credit_holds import rules as credit_rules
from arc_crm.assignments.jobs.loss_review import facts as loss
from arc_crm.assignments.jobs.loss_review import rules as loss_rules
from arc_crm.assignments.jobs.outage_credits import facts as outage
from arc_crm.assignments.jobs.outage_credits import rules as outage_rules
from arc_crm.assignments.jobs.renewal_book import facts as renewal
from arc_crm.assignments.jobs.renewal_book import rules as renewal_rules
from arc_crm.world.seed import Advice

_NOTICES = (renewal.Notice, renewal.Withdrawal)
_SEATS = (renewal.SeatCut, renewal.SeatFloor)
_CONCESSIONS = (renewal.SectorConcession, renewal.Concession, renewal.ConcessionAsked, renewal.StandIn)
_DISPUTES = (credit.Dispute, credit.Complaint)
_HOLDS = (CreditStatus, Invoice)
_TIMES = (outage.Outage, outage.EndCorrected, outage.DownLonger)

KINDS: dict[Rule, tuple[type[Fact], ...]] = {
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
"""For each rule of a week's jobs, the kinds of fact that it is about."""


def records_telling(records: Records, fact: Fact) -> list[str]:
    """The ids of the records that tell a fact, without those that only help to make sense of it."""
    sources = records.sources[fact]
    return [source.record_id for source in [source for source in sources if source.words] or sources]


def advice_on(company: Company, jobs: Sequence[Job]) -> tuple[Advice, ...]:
    """The rules of these jobs that the mentor gives for each record. A fact's record and its twin's get the same."""
    records, by_record = company.records, defaultdict[str, dict[str, None]](dict)
    for job in jobs:
        for rule in job.rules:
            words = f"{job.article_title}: {records.rules[rule].words}"
            for fact in (fact for kind in KINDS[rule] for fact in company.history.all(kind)):
                for record_id in records_telling(records, fact):
                    by_record[record_id][words] = None
    by_rules = defaultdict[tuple[str, ...], list[str]](list)
    for record_id, rules in by_record.items():
        by_rules[tuple(rules)].append(record_id)
    return tuple(Advice(rules, tuple(sorted(record_ids))) for rules, record_ids in by_rules.items())
