"""Each client's subscription. The CRM has it as it was first signed, and nobody keys in an amendment."""

from dataclasses import dataclass
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, contact_in
from arc_crm.assignments.history.facts import Fact, Facts, Statement
from arc_crm.assignments.history.firm import Product
from arc_crm.assignments.history.history import REMEMBERED_DAYS, History, workday_between
from arc_crm.core.dates import add_months

_SEASON_DAYS = 110
_SHARE_IN_SEASON = 0.62


@dataclass(frozen=True, eq=False)
class Contract(Fact):
    """A client's one subscription, as the CRM has it."""

    in_crm = True
    contract_id: str
    sku: str
    seats: int
    unit_price: int
    starts_on: date
    ends_on: date
    is_ending: bool = True
    """Whether it ends in the coming months, as most do, so that its renewal is being talked about."""


@dataclass(frozen=True, eq=False)
class SeatsAdded(Statement):
    """An amendment that raises the seats to a new total."""

    total: int


def seats_on(facts: Facts, client_id: str, day: date = date.max) -> int:
    """The client's seats on a day, after the signed amendments up to then. With no day, all of them count."""
    added = [seats.total for seats in facts.settled(SeatsAdded, client_id) if seats.day <= day]
    return added[-1] if added else facts.one(Contract, client_id).seats


def mail_began(history: History, client_id: str) -> date:
    """The first day of the client's mail, tickets and calls. All of them are from the present term."""
    return max(history.day(-REMEMBERED_DAYS), history.one(Contract, client_id).starts_on + timedelta(days=7))


def draw(history: History) -> None:
    """Draws each client's contract, and any seats that were added to it."""
    dice = history.dice.fork("contracts")
    for client in history.all(Client):
        product, is_ending = dice.pick(history.all(Product)), dice.chance(_SHARE_IN_SEASON)
        renews_on = history.day(dice.between(14, _SEASON_DAYS) if is_ending else dice.between(_SEASON_DAYS + 5, 290))
        # Every month has the days up to the 28th, so that quarters and extensions are plain.
        renews_on = renews_on.replace(day=min(renews_on.day, 28))
        starts_on, ends_on = add_months(renews_on, -12), renews_on - timedelta(days=1)
        price = product.list_price - 400 * dice.between(1, product.list_price // 1600)
        seats, contract_id = dice.between(18, 420), history.new_id("contracts")
        history.add(Contract(client.about, contract_id, product.about, seats, price, starts_on, ends_on, is_ending))
        if history.happens(dice, 0.2):
            signatory = contact_in(history, client.about, "signatory").person
            day = workday_between(dice, starts_on + timedelta(days=20), history.day(-25))
            total = seats + dice.between(4, 10 + seats // 4)
            added = SeatsAdded(client.about, signatory, "amendment", day, history.settles(dice), total)
            history.add(added, "seats-added")
