"""Orders, amendments and group agreements. Only a paper's own last lines say whether it was signed."""

from collections.abc import Sequence
from datetime import date, timedelta

from arc_crm.assignments.history.billing import LongerTerms
from arc_crm.assignments.history.clients import Client, ClientGroup, contact_in
from arc_crm.assignments.history.contracts import (
    Clause,
    Contract,
    EndMoved,
    RenewedEarly,
    SeatFloor,
    SeatsAdded,
    UpliftCap,
)
from arc_crm.assignments.history.firm import CreditRules, Firm, Product
from arc_crm.assignments.history.history import workday_between
from arc_crm.assignments.history.outage import BetterLevel
from arc_crm.assignments.history.wins import Countersigned, WonDeal
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice
from arc_crm.core.money import spell_money

_CLAUSES: dict[type[Clause], tuple[str, ...]] = {
    UpliftCap: (
        "On renewal, the price of a seat shall not rise by more than {percent}%.",
        "The Supplier may raise the fees for the next term by {percent}% at most.",
        "Any increase at the anniversary is limited to {percent} per cent of the fees then payable.",
    ),
    SeatFloor: (
        "Any renewal shall be for no fewer than {seats} seats.",
        "The Customer commits to a minimum of {seats} seats in this and any following term.",
        "Seats may be reduced at the anniversary, though not below {seats}.",
    ),
    SeatsAdded: (
        "Further seats are added at the same price, bringing the total to {total}.",
        "From this date the subscription is for {total} seats in all, at the existing rate.",
        "The number of named users is raised to {total}. The price of each is unchanged.",
    ),
    EndMoved: (
        "The current term is extended, and now ends on {ends_on}.",
        "To suit the Customer's financial year, the last day of the term becomes {ends_on}.",
        "The subscription continues on the same terms up to and including {ends_on}.",
    ),
    RenewedEarly: (
        "The subscription is renewed for twelve months from the end of the current term, at the same fees.",
        "The Customer takes a further year, to follow the present one, with seats and price unchanged.",
    ),
    LongerTerms: (
        "Invoices issued from this date are payable {days} days after issue.",
        "For invoices raised on or after this date, the Customer has {days} days from the invoice date to pay.",
    ),
    BetterLevel: (
        "Service credits are {percent}% of a month's fees for each whole hour of an outage.",
        "For every complete hour that the service is down, service credits accrue at {percent}% of one month's fees.",
    ),
}
_ROUTINE_CLAUSES = (
    "Support is given on working days, from 8:00 to 18:00.",
    "The Supplier aims at 99.5% availability in each month.",
    "Either party's liability is capped at 125% of a year's fees.",
    "A seat may pass to another named user once in any 30 days.",
    "Training is charged separately, at 10% below the day rate.",
    "Data is returned within 60 days of the end of the last term.",
)
_ROUTINE_AMENDMENTS = (
    "The data processing schedule is replaced by the Supplier's current one.",
    "The Customer's address for formal documents is changed to its registered office.",
    "A test environment is added at no charge, for the rest of the term.",
    "Backups are to be kept for 90 days, in place of 30.",
)
_UNSIGNED = ("", "(awaiting signature)", "____________")

Party = Client | ClientGroup
Line = tuple[str, Clause | None]
"""A numbered line of a paper: its words, and the clause that they tell, if any."""


def write(builder: RecordsBuilder) -> None:
    dice = builder.history.dice.fork("papers")
    for group in builder.history.all(ClientGroup):
        _group_agreement(builder, dice, group)
    for client in builder.history.all(Client):
        _order_forms(builder, dice, client)
        _amendments(builder, dice, client)
    # A deal that was entered twice has one order.
    for deal in {won.paper_id: won for won in builder.history.all(WonDeal)}.values():
        _services_order(builder, dice, deal)
    builder.order("papers", "dated")


def _line(dice: Dice, clause: Clause) -> Line:
    """Words a clause as a line of a paper."""
    slots = {name: spell_date(value) if isinstance(value, date) else value for name, value in vars(clause).items()}
    return dice.pick(_CLAUSES[type(clause)]).format_map(slots), clause


def _routine(dice: Dice) -> list[Line]:
    """Draws one or two lines that tell no fact."""
    return [(text, None) for text in dice.sample(_ROUTINE_CLAUSES, dice.between(1, 2))]


def _paper(
    builder: RecordsBuilder, dice: Dice, party: Party, title: str, dated: date, signed: bool, lines: Sequence[Line]
) -> None:
    """Writes a paper with its numbered lines and signatures, and notes it as the source of its clauses."""
    firm, is_client = builder.history.one(Firm), isinstance(party, Client)
    signer = contact_in(builder.history, party.about, "signatory").person.name if is_client else "the Company Secretary"
    signature = f"signed by {signer}" if signed else dice.pick(_UNSIGNED)
    text = [
        f"Between {firm.name} (the Supplier) and {party.name} (the Customer), {spell_date(dated)}.",
        *(f"{number}. {words}" for number, (words, _) in enumerate(lines, start=1)),
        f"For the Supplier: signed by {firm.director.name}",
        f"For the Customer: {signature}".strip(),
    ]
    row = builder.add(
        "papers",
        client_id=party.about if is_client else None,
        group_id=None if is_client else party.about,
        title=f"{title}, {party.short_name if isinstance(party, Client) else party.name}",
        dated=dated.isoformat(),
        text="\n".join(text),
    )
    for words, clause in lines:
        if clause:
            builder.tells(clause, "papers", row, "text", words)


def _group_agreement(builder: RecordsBuilder, dice: Dice, group: ClientGroup) -> None:
    history = builder.history
    caps = history.of(UpliftCap, group.about)
    dated = caps[0].dated if caps else workday_between(dice, history.day(-700), history.day(-420))
    scope = "These terms apply to each of the Customer's subsidiaries, for as long as it is one."
    lines = [(scope, None), *dice.shuffled([*_routine(dice), *(_line(dice, cap) for cap in caps)])]
    _paper(builder, dice, group, "Group agreement", dated, all(cap.signed for cap in caps), lines)


def _order_forms(builder: RecordsBuilder, dice: Dice, client: Client) -> None:
    """Writes the client's signed order form and, if any clauses were dropped, an unsigned version that has them."""
    history = builder.history
    contract, currency = history.one(Contract, client.about), history.one(Firm).currency
    order = (
        f"{history.one(Product, contract.sku).name}, {contract.seats} seats at "
        f"{spell_money(contract.unit_price, currency)} each a year, from {spell_date(contract.starts_on)} to "
        f"{spell_date(contract.ends_on)}. Invoiced quarterly, at {history.one(CreditRules).terms_days} days."
    )
    clauses: list[Clause] = [*history.of(UpliftCap, client.about), *history.of(SeatFloor, client.about)]
    usual_day = workday_between(dice, contract.starts_on - timedelta(days=20), contract.starts_on - timedelta(days=4))
    dated = clauses[0].dated if clauses else usual_day
    routine = _routine(dice)
    clauses += [level for level in history.of(BetterLevel, client.about) if level.dated < contract.starts_on]
    agreed = [*routine, *(_line(dice, clause) for clause in clauses if clause.signed)]
    _paper(builder, dice, client, "Order form", dated, True, [(order, None), *dice.shuffled(agreed)])
    if dropped := [_line(dice, clause) for clause in clauses if not clause.signed]:
        # The version that wasn't signed may be the earlier or the later, so that its date doesn't tell.
        other_day = dated + timedelta(days=dice.pick((-7, 0, 7)))
        _paper(
            builder, dice, client, "Order form", other_day, False, [(order, None), *dice.shuffled([*routine, *dropped])]
        )


def _amendments(builder: RecordsBuilder, dice: Dice, client: Client) -> None:
    """Writes a paper for each change during the term, and perhaps a routine one, numbered by date."""
    history, contract = builder.history, builder.history.one(Contract, client.about)
    kinds: tuple[type[Clause], ...] = (SeatsAdded, EndMoved, RenewedEarly, LongerTerms, BetterLevel)
    changes = [
        (amendment.dated, amendment.signed, _line(dice, amendment))
        for kind in kinds
        for amendment in history.of(kind, client.about)
        if amendment.dated >= contract.starts_on
    ]
    if dice.chance(0.3 * history.size.chatter):
        dated = workday_between(dice, contract.starts_on + timedelta(days=20), history.day(-2))
        changes.append((dated, dice.chance(0.75), (dice.pick(_ROUTINE_AMENDMENTS), None)))
    for number, (dated, signed, line) in enumerate(sorted(changes, key=lambda change: change[0]), start=1):
        rest = f"In all else, contract {contract.contract_id} stands."
        _paper(builder, dice, client, f"Amendment {number}", dated, signed, [line, (rest, None)])


def _services_order(builder: RecordsBuilder, dice: Dice, deal: WonDeal) -> None:
    history, client, firm = builder.history, deal.client, builder.history.one(Firm)
    near_a_turn = history.of(Countersigned, deal.about)
    usual_day = workday_between(dice, deal.closed_on, deal.closed_on + timedelta(days=10))
    signer = contact_in(history, client.about, "signatory").person.name
    signature = f"signed by {signer} on {spell_date(near_a_turn[0].signed_on if near_a_turn else usual_day)}"
    text = [
        f"Between {firm.name} (the Supplier) and {client.name} (the Customer), {spell_date(deal.closed_on)}.",
        f"1. One {deal.project}, for {spell_money(deal.amount, firm.currency)}, payable on completion.",
        "2. This order is apart from the subscription.",
        f"For the Supplier: signed by {firm.director.name}",
        f"For the Customer: {signature}",
    ]
    row = builder.add(
        "papers",
        deal.paper_id,
        client_id=client.about,
        group_id=None,
        title=f"Services order, {client.short_name}",
        dated=deal.closed_on.isoformat(),
        text="\n".join(text),
    )
    for signing in near_a_turn:
        builder.tells(signing, "papers", row, "text", signature)
