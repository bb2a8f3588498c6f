"""The one big outage, and what bears on each client's credit for it. A time of day is in minutes after midnight."""

from dataclasses import dataclass
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.concessions import Said
from arc_crm.assignments.history.contracts import Clause, Contract
from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import MARGIN, History, workday_between
from arc_crm.assignments.history.letters import Letter, mail_began, voice
from arc_crm.assignments.history.names import Person
from arc_crm.core.dice import Dice

OTHER_CLUSTER = {"north-1": "north-2", "north-2": "north-1", "south-1": "south-2", "south-2": "south-1"}
"""A tenant only ever moves within its region."""


@dataclass(frozen=True, eq=False)
class ServiceRules(Fact):
    """The rules on outage credits: the percentage of a month's fees for each hour, and who has a say."""

    in_crm = True
    percent_an_hour: int
    product_head: Person
    controller: Person


@dataclass(frozen=True, eq=False)
class Outage(Fact):
    """The outage, as its incident entry has it."""

    in_crm = True
    incident_id: str
    day: date
    began: int
    ended: int
    clusters: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class EndCorrected(Said):
    """A post that gives another time for the end of the outage. It is about a cluster."""

    ended: int


@dataclass(frozen=True, eq=False)
class Hosting(Fact):
    """What the CRM's contract says of where a client runs today, and of what it is worth."""

    in_crm = True
    cluster: str
    value: int


@dataclass(frozen=True, eq=False)
class Imported(Fact):
    """The contract came from an older system, so its value may be a month's and not a year's."""

    holds_a_month: bool


@dataclass(frozen=True, eq=False)
class BetterLevel(Clause):
    """A clause that gives the client a higher percentage for each hour of an outage."""

    percent: int


@dataclass(frozen=True, eq=False)
class CreditNote(Fact):
    """A credit note that was issued before the outage."""

    kind: str
    issued_on: date
    amount: int


@dataclass(frozen=True, eq=False)
class InTouch(Fact):
    """The client has dealt with support and with the controller since the outage."""


@dataclass(frozen=True, eq=False)
class Told(Fact):
    """Something that one of the firm's people told the client."""

    in_passing = True
    told_on: date
    settled: bool


@dataclass(frozen=True, eq=False)
class ClusterMove(Told):
    """Word that the client's tenant went to the other cluster on that day."""


@dataclass(frozen=True, eq=False)
class DownLonger(Told):
    """Word that the client's own service came back later than the others'."""

    ended: int


@dataclass(frozen=True, eq=False)
class HandCredit(Told):
    """Word that the controller has already credited the client this amount by hand."""

    amount: int


@dataclass(frozen=True, eq=False)
class Waiver(Letter):
    """A client's word that it wants no credit."""


def was_a_client_then(history: History, client_id: str) -> bool:
    """Whether the client's mail began well before the outage."""
    return mail_began(history, client_id) + 3 * MARGIN < history.one(Outage).day


def draw(history: History) -> None:
    """Draws the outage, the corrections of its end, and what bears on each client's credit."""
    dice, firm = history.dice.fork("outage"), history.one(Firm)
    history.add(ServiceRules(FIRM, dice.between(2, 4), firm.product_head, firm.controller))
    began = dice.between(7 * 60, 9 * 60)
    clusters = (f"north-{dice.between(1, 2)}", f"south-{dice.between(1, 2)}")
    day = workday_between(dice, history.day(-95), history.day(-75))
    ended = _hours_later(dice, began, dice.between(4, 5))
    outage = history.add(Outage(FIRM, history.new_id("incidents"), day, began, ended, clusters))
    for cluster, settled in zip(dice.shuffled(clusters), (True, False), strict=True):
        if history.happens(dice, 1):
            ended = _hours_later(dice, began, dice.pick((3, 6, 7)))
            said_on = workday_between(dice, day + MARGIN, day + timedelta(days=30))
            history.add(
                EndCorrected(cluster, firm.product_head, said_on, settled, ended), "times-corrected", not settled
            )
    for client in history.all(Client):
        contract = history.one(Contract, client.about)
        cluster = _hosting(history, dice, contract)
        if not was_a_client_then(history, client.about):
            continue
        _terms(history, dice, contract)
        if history.befalls(dice, 0.6):
            history.add(InTouch(client.about))
            if _cluster_on_the_day(history, dice, client.about, cluster) in outage.clusters:
                _aftermath(history, dice, contract)


def _hours_later(dice: Dice, began: int, hours: int) -> int:
    """Draws a time that many hours on, plus some minutes, so that nobody need wonder if the last hour is whole."""
    return began + 60 * hours + dice.between(10, 50)


def day_since_the_outage(history: History, dice: Dice) -> date:
    return workday_between(dice, history.one(Outage).day + MARGIN, history.day(-1))


def _hosting(history: History, dice: Dice, contract: Contract) -> str:
    """Draws a client's cluster and the value that the CRM has for its contract. Returns the cluster."""
    value = contract.seats * contract.unit_price
    if history.happens(dice, 0.2):
        holds_a_month = value % 12 == 0 and dice.chance(0.7)
        history.add(Imported(contract.about, holds_a_month), "monthly-value", not holds_a_month)
        if holds_a_month:
            value //= 12
    return history.add(Hosting(contract.about, dice.pick(list(OTHER_CLUSTER)), value)).cluster


def _terms(history: History, dice: Dice, contract: Contract) -> None:
    """Draws whether the client has a better service level, and whether it has an earlier credit note."""
    before = workday_between(dice, mail_began(history, contract.about), history.one(Outage).day - MARGIN)
    if history.befalls(dice, 0.25 * history.size.eventfulness):
        # One that is dated before the term is in the order form, and a later one is an amendment.
        dated = before if dice.chance(0.4) else contract.starts_on - timedelta(days=7)
        level = BetterLevel(contract.about, dated, dice.chance(0.6), dice.between(5, 8))
        history.add(level, "better-service-level", not level.signed)
    if history.happens(dice, 0.15):
        kind, month = dice.pick(("service", "service", "billing_error")), contract.seats * contract.unit_price // 12
        note = CreditNote(contract.about, kind, before, month * dice.between(90, 96) // 100)
        history.add(note, "cap-partly-used", kind != "service")


def _cluster_on_the_day(history: History, dice: Dice, client_id: str, current: str) -> str:
    """Draws whether the client has moved cluster, and returns the one that it was on during the outage."""
    if not history.happens(dice, 0.65):
        return current
    is_since, settled = dice.weighted({(True, True): 6, (True, False): 3, (False, True): 1})
    before = workday_between(dice, mail_began(history, client_id), history.one(Outage).day - MARGIN)
    move = ClusterMove(client_id, day_since_the_outage(history, dice) if is_since else before, settled)
    history.add(move, "moved-cluster", not (is_since and settled))
    return OTHER_CLUSTER[current] if is_since and settled else current


def _aftermath(history: History, dice: Dice, contract: Contract) -> None:
    """Draws what followed for a client that the outage hit: a longer wait, and a credit by hand or a waiver."""
    client_id = contract.about
    if history.happens(dice, 0.6):
        ended = _hours_later(dice, history.one(Outage).began, dice.between(8, 11))
        longer = DownLonger(client_id, day_since_the_outage(history, dice), dice.chance(0.6), ended)
        history.add(longer, "down-longer", not longer.settled)
    if history.happens(dice, 0.5):
        # Up to 3% of a month's fees, in fives of the currency, and so less than any credit that is earned.
        amount = 500 * max(1, contract.seats * contract.unit_price * dice.between(1, 3) // (1200 * 500))
        credit = HandCredit(client_id, day_since_the_outage(history, dice), dice.chance(0.6), amount)
        history.add(credit, "credited-by-hand", not credit.settled)
    elif history.happens(dice, 0.4):
        sender, settled, is_twin = voice(history, dice, client_id)
        history.add(Waiver(client_id, sender, day_since_the_outage(history, dice), settled), "credit-waived", is_twin)
