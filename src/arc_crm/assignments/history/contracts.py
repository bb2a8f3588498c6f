"""Contracts, and what their papers say. Only a paper that both sides signed counts, and nobody keys it into the CRM."""

from dataclasses import dataclass
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, ClientGroup
from arc_crm.assignments.history.facts import Fact, Facts
from arc_crm.assignments.history.firm import Product, RenewalRules
from arc_crm.assignments.history.history import History, workday_between
from arc_crm.core.dates import add_months
from arc_crm.core.dice import Dice

SEASON_DAYS = 110
"""Most contracts end within this many days, and those are the ones whose renewal is being talked about."""
_SHARE_IN_SEASON = 0.62
_SHARE_UNSIGNED = 0.4


@dataclass(frozen=True, eq=False)
class Contract(Fact):
    """A client's one subscription, as it was first signed and as the CRM still has it."""

    in_crm = True
    contract_id: str
    sku: str
    seats: int
    unit_price: int
    starts_on: date
    ends_on: date


@dataclass(frozen=True, eq=False)
class Clause(Fact):
    """Something that a paper says."""

    dated: date
    signed: bool


@dataclass(frozen=True, eq=False)
class UpliftCap(Clause):
    """A limit on how far the price may rise at renewal.

    It is in a client's order form or, if it is about a group, in that group's agreement.
    """

    percent: int


@dataclass(frozen=True, eq=False)
class SeatFloor(Clause):
    """The fewest seats that a renewal may be for."""

    seats: int


@dataclass(frozen=True, eq=False)
class SeatsAdded(Clause):
    """An amendment that raises the seats to a new total."""

    total: int


@dataclass(frozen=True, eq=False)
class EndMoved(Clause):
    """An amendment that extends the term to a later day."""

    ends_on: date


@dataclass(frozen=True, eq=False)
class RenewedEarly(Clause):
    """The next term has been signed already."""


def real_end(facts: Facts | History, client_id: str) -> date:
    """The contract's last day, after any signed extension."""
    moved = [move.ends_on for move in facts.of(EndMoved, client_id) if move.signed]
    return moved[-1] if moved else facts.one(Contract, client_id).ends_on


def seats_on(facts: Facts | History, client_id: str, day: date = date.max) -> int:
    """The client's seats on a day, after the signed amendments up to then. With no day, all of them count."""
    added = [seats.total for seats in facts.of(SeatsAdded, client_id) if seats.signed and seats.dated <= day]
    return added[-1] if added else facts.one(Contract, client_id).seats


def is_in_season(history: History, client_id: str) -> bool:
    """Whether the CRM shows the client's contract as ending within `SEASON_DAYS`."""
    return history.one(Contract, client_id).ends_on <= history.day(SEASON_DAYS)


def draw(history: History) -> None:
    """Draws the groups' caps, and each client's contract with its clauses and amendments."""
    dice, uplift = history.dice.fork("contracts"), history.one(RenewalRules).uplift_percent
    for group in history.all(ClientGroup):
        if history.happens(dice, 0.75):
            dated = workday_between(dice, history.day(-700), history.day(-420))
            cap = UpliftCap(group.about, dated, dice.chance(0.7), dice.between(1, uplift - 1))
            _add(history, cap, "group-cap")
    for client in history.all(Client):
        contract = history.add(_contract(history, dice, client))
        _order_form(history, dice, contract, uplift)
        _amendments(history, dice, contract)


def _contract(history: History, dice: Dice, client: Client) -> Contract:
    product = dice.pick(history.all(Product))
    days_left = dice.between(14, SEASON_DAYS) if dice.chance(_SHARE_IN_SEASON) else dice.between(SEASON_DAYS + 5, 290)
    renews_on = history.day(days_left)
    # Every month has the days up to the 28th, so that quarters and extensions are plain.
    renews_on = renews_on.replace(day=min(renews_on.day, 28))
    unit_price = product.list_price - 400 * dice.between(1, product.list_price // 1600)
    ends_on, seats = renews_on - timedelta(days=1), dice.between(18, 420)
    contract_id = history.new_id("contracts")
    return Contract(client.about, contract_id, product.about, seats, unit_price, add_months(renews_on, -12), ends_on)


def _order_form(history: History, dice: Dice, contract: Contract, uplift: int) -> None:
    """Draws the order form's cap and floor, if it has them. An unsigned clause is in another draft of the form."""
    dated = workday_between(dice, contract.starts_on - timedelta(days=20), contract.starts_on - timedelta(days=4))
    if history.happens(dice, 0.2):
        cap = UpliftCap(contract.about, dated, _signs(dice), dice.between(1, uplift - 1))
        _add(history, cap, "order-form-cap")
    if history.happens(dice, 0.4):
        floor = SeatFloor(contract.about, dated, _signs(dice), contract.seats * dice.between(75, 92) // 100)
        _add(history, floor, "seat-floor")


def _amendments(history: History, dice: Dice, contract: Contract) -> None:
    def during_the_term() -> date:
        return workday_between(dice, contract.starts_on + timedelta(days=20), history.day(-25))

    if history.happens(dice, 0.15):
        total = contract.seats + dice.between(4, 10 + contract.seats // 4)
        _add(history, SeatsAdded(contract.about, during_the_term(), _signs(dice), total), "seats-added")
    if history.happens(dice, 0.11):
        ends_on = add_months(contract.ends_on + timedelta(days=1), dice.between(1, 3)) - timedelta(days=1)
        _add(history, EndMoved(contract.about, during_the_term(), _signs(dice), ends_on), "end-moved")
    elif is_in_season(history, contract.about) and history.happens(dice, 0.07):
        dated = workday_between(dice, history.day(-20), history.day(-2))
        _add(history, RenewedEarly(contract.about, dated, _signs(dice)), "renewed-early")


def _signs(dice: Dice) -> bool:
    return not dice.chance(_SHARE_UNSIGNED)


def _add(history: History, clause: Clause, complication: str) -> None:
    """Adds a clause as a complication or, if it is unsigned, as its twin."""
    history.add(clause, complication, is_twin=not clause.signed)
