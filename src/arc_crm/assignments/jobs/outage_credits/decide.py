"""The credit that a client is still due for the outage, by the facts and the house rules."""

import math
from fractions import Fraction

from arc_crm.assignments.jobs.outage_credits import rules
from arc_crm.assignments.jobs.outage_credits.facts import (
    OTHER_CLUSTER,
    BetterLevel,
    ClusterMove,
    DownLonger,
    EndCorrected,
    HandCredit,
    Hosting,
    Imported,
    Outage,
    OutageFigures,
    Waiver,
    clock,
)
from arc_crm.authoring import Call, Contract, CreditNote, Facts, SeatsAdded, has_say

DRAFT = "billing.credits.draft"


def decide(facts: Facts, client_id: str) -> list[Call]:
    amount = _credit(facts, client_id) if is_owed(facts, client_id) else 0
    return [draft(facts, client_id, amount)] if amount > 0 else []


def draft(facts: Facts, client_id: str, amount: int) -> Call:
    return Call(
        DRAFT, {"client_id": client_id, "incident_id": facts.one(OutageFigures).incident, "amount_minor": amount}
    )


def cluster_on_the_day(facts: Facts, client_id: str) -> str:
    current, day = facts.one(Hosting, client_id).cluster, facts.one(Outage).day
    return OTHER_CLUSTER[current] if any(move.day > day for move in facts.settled(ClusterMove, client_id)) else current


def is_owed(facts: Facts, client_id: str) -> bool:
    """Whether the outage hit the client's cluster, and the matter hasn't been waived or settled since."""
    cluster = cluster_on_the_day(facts, client_id)
    if cluster not in facts.one(Outage).clusters:
        facts.explain(f"On the day it was on {cluster}, which stayed up.")
    elif any(has_say(facts, waiver, facts.rule(rules.WAIVER_FROM)) for waiver in facts.settled(Waiver, client_id)):
        facts.explain("It has waived its credit.")
    elif facts.settled(HandCredit, client_id) and facts.rule(rules.BY_HAND) == "final":
        facts.explain("A credit by hand has settled the matter.")
    else:
        return True
    return False


def _hours(facts: Facts, client_id: str) -> int:
    """How many hours earn credit. The client's own end beats a correction, which beats the incident's."""
    outage, cluster = facts.one(Outage), cluster_on_the_day(facts, client_id)
    delays = [delay for delay in facts.settled(DownLonger, client_id) if delay.place == facts.rule(rules.LATER_END_IN)]
    ends = [
        outage.ended,
        *(post.ended for post in facts.settled(EndCorrected, cluster)),
        *(own.ended for own in delays),
    ]
    hours = (ends[-1] - outage.began + {"down": 0, "nearest": 30, "up": 59}[facts.rule(rules.PART_HOURS)]) // 60
    hours -= facts.rule(rules.FIRST_HOUR) == "free"
    facts.explain(f"It was down on {cluster} from {clock(outage.began)} to {clock(ends[-1])}, so {hours} hours count.")
    return hours


def _monthly_fees(facts: Facts, client_id: str) -> Fraction:
    added = [seats for seats in facts.settled(SeatsAdded, client_id) if seats.day < facts.one(Outage).day]
    if added and facts.rule(rules.FEES) == "as amended":
        return Fraction(added[-1].total * facts.one(Contract, client_id).unit_price, 12)
    holds_a_month = any(imported.holds_a_month for imported in facts.of(Imported, client_id))
    return Fraction(facts.one(Hosting, client_id).value, 1 if holds_a_month else 12)


def _credit(facts: Facts, client_id: str) -> int:
    """The credit that is left to draft, in minor units."""
    month, hours = _monthly_fees(facts, client_id), _hours(facts, client_id)
    levels = [level.percent for level in facts.settled(BetterLevel, client_id)]
    percent = max([facts.one(OutageFigures).percent_an_hour, *levels])
    due = month * hours * percent / 100
    facts.explain(f"At {percent}% an hour of {facts.money(int(month))} a month, they earn {facts.money(int(due))}.")
    earlier = sum(note.amount for note in facts.of(CreditNote, client_id) if note.kind == "service")
    cap = month - (earlier if earlier and facts.rule(rules.EARLIER_CREDITS) == "use the cap" else 0)
    if due > cap:
        facts.explain(f"The cap leaves {facts.money(int(cap))}.")
    due, by_hand = min(due, cap), sum(credit.amount for credit in facts.settled(HandCredit, client_id))
    if by_hand and facts.rule(rules.BY_HAND) == "taken off":
        facts.explain(f"{facts.money(by_hand)} of it was credited by hand.")
        due -= by_hand
    rounded = {
        "down to a minor unit": math.floor(due),
        "down to a whole unit": 100 * math.floor(due / 100),
        "up to a whole unit": 100 * math.ceil(due / 100),
    }
    way = facts.rule(rules.ROUNDING)
    facts.explain(f"Rounded {way}, {facts.money(max(0, rounded[way]))} is due.")
    return rounded[way]
