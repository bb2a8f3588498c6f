"""What is due for a renewal, by the facts and the house rules."""

import math
from datetime import date, timedelta
from fractions import Fraction

from arc_crm.assignments.jobs.renewal_book import rules
from arc_crm.assignments.jobs.renewal_book.facts import (
    Concession,
    EndMoved,
    NewBuyer,
    Notice,
    ProductWithdrawn,
    RenewalFigures,
    RenewedEarly,
    Sale,
    SeatCut,
    SeatFloor,
    SectorConcession,
    StandIn,
    UpliftCap,
    Withdrawal,
)
from arc_crm.authoring import (
    Call,
    Client,
    Contact,
    Contract,
    Facts,
    Product,
    Statement,
    contact_in,
    contact_of,
    has_say,
    seats_on,
)

DRAFT, DECLINE = "crm.renewals.draft", "crm.renewals.decline"


def decide(facts: Facts, client_id: str) -> list[Call]:
    contract = facts.one(Contract, client_id)
    if reason := reason_to_decline(facts, client_id):
        return [Call(DECLINE, {"contract_id": contract.contract_id, "reason": reason})]
    end, buyer = _real_end(facts, client_id), _buyer(facts, client_id)
    facts.explain(f"The term ends on {end}, and the buyer is {buyer.person.name}.")
    quote = {
        "contract_id": contract.contract_id,
        "sku": successor(facts, contract) or contract.sku,
        "seats": _seats(facts, client_id),
        "unit_price_minor": _price(facts, contract),
        "starts_on": (end + timedelta(days=1)).isoformat(),
        "contact_id": buyer.contact_id,
    }
    return [Call(DRAFT, quote)]


def _real_end(facts: Facts, client_id: str) -> date:
    moved = facts.settled(EndMoved, client_id)
    return moved[-1].ends_on if moved else facts.one(Contract, client_id).ends_on


def reason_to_decline(facts: Facts, client_id: str) -> str | None:
    if facts.settled(RenewedEarly, client_id):
        facts.explain("A signed amendment has taken the next term, so there is no quote.")
        return "already_renewed"

    def binds(letter: Statement) -> bool:
        return has_say(facts, letter, facts.rule(rules.NOTICE_FROM))

    for notice in filter(binds, facts.settled(Notice, client_id)):
        days = (_real_end(facts, client_id) - notice.day).days
        facts.explain(f"{notice.author.name} gave notice {days} days before the real end.")
        if days >= facts.one(RenewalFigures).notice_days or facts.rule(rules.LATE_NOTICE) == "counts":
            if not any(map(binds, facts.settled(Withdrawal, client_id))):
                return "notice_given"
            facts.explain("It was taken back.")
    return None


def seats_asked_for(facts: Facts, client_id: str) -> int | None:
    """The seats that the client has cut down to, if anyone with the say has."""
    cuts = [cut for cut in facts.settled(SeatCut, client_id) if has_say(facts, cut, facts.rule(rules.CUT_FROM))]
    return cuts[-1].seats if cuts else None


def _seats(facts: Facts, client_id: str) -> int:
    signed, asked = seats_on(facts, client_id), seats_asked_for(facts, client_id)
    if asked is None:
        facts.explain(f"Seats: {signed}, as last signed.")
        return signed
    floor = max([0, *(floor.seats for floor in facts.settled(SeatFloor, client_id))])
    if asked >= floor:
        facts.explain(f"Seats: {asked}, as asked.")
        return asked
    seats = floor if facts.rule(rules.BELOW_THE_FLOOR) == "raised" else signed
    facts.explain(f"Seats: {seats}, since the {asked} asked for are below the minimum of {floor}.")
    return seats


def _buyer(facts: Facts, client_id: str) -> Contact:
    if named := facts.settled(NewBuyer, client_id):
        return contact_of(facts, client_id, named[-1].buyer.person)
    return contact_in(facts, client_id, "buyer")


def successor(facts: Facts, contract: Contract) -> str | None:
    """The SKU that takes the place of the contract's product, if that has been withdrawn."""
    return next((ended.successor for ended in facts.settled(ProductWithdrawn, contract.sku)), None)


def is_at_list_price(facts: Facts, contract: Contract) -> bool:
    return bool(successor(facts, contract)) and facts.rule(rules.SUCCESSOR_PRICE) == "list"


def has_uplift(facts: Facts, contract: Contract) -> bool:
    figures = facts.one(RenewalFigures)
    spared = {
        "small": contract.seats >= figures.large_seats,
        "other sectors": facts.one(Client, contract.about).sector in figures.spared_sectors,
    }
    return not (any(spared.values()) and spared.get(facts.rule(rules.UPLIFT_FOR)))


def _price(facts: Facts, contract: Contract) -> int:
    """The price of a seat, in minor units."""
    if is_at_list_price(facts, contract):
        whose, base = "the successor's list price of", facts.one(Product, str(successor(facts, contract))).list_price
        changes = []
    else:
        whose, base = "the contract's price of", contract.unit_price
        changes = [_uplift(facts, contract)] if has_uplift(facts, contract) else []
    changes += [-percent for percent in _concessions(facts, contract.about)]
    price = math.floor(base * math.prod(Fraction(100 + percent, 100) for percent in changes))
    steps = "".join(f", {'plus' if percent > 0 else 'less'} {abs(percent)}%" for percent in changes)
    facts.explain(f"A seat: {whose} {facts.money(base)}{steps}" + (f", is {facts.money(price)}." if steps else "."))
    return price


def _uplift(facts: Facts, contract: Contract) -> int:
    caps = {"order form": facts.settled(UpliftCap, contract.about)}
    if (group := facts.one(Client, contract.about).group) and not facts.settled(Sale, contract.about):
        caps["group"] = facts.settled(UpliftCap, group.about)
    percents = {paper: signed[-1].percent for paper, signed in caps.items() if signed}
    for paper, percent in percents.items():
        facts.explain(f"The {paper}'s cap on the uplift is {percent}%.")
    if len(percents) == 2 and (prevails := facts.rule(rules.TWO_CAPS)) != "lower":
        return percents[prevails]
    return min([facts.one(RenewalFigures).uplift_percent, *percents.values()])


def _concessions(facts: Facts, client_id: str) -> list[int]:
    """The percentages to take off, one after the other."""

    def stands(granted: Statement) -> bool:
        if has_say(facts, granted, "director"):
            return True
        if (who := facts.rule(rules.CONCESSION_FROM)) != "stand-in":
            return has_say(facts, granted, who)
        return any(
            cover.person is granted.author and cover.first <= granted.day <= cover.last
            for cover in facts.settled(StandIn)
        )

    replies = [
        reply for reply in facts.settled(Concession, client_id) if reply.place == facts.rule(rules.CONCESSION_IN)
    ]
    own = [reply.percent for reply in replies if stands(reply)][-1:]
    sector = facts.one(Client, client_id).sector
    both = [*own, *(granted.percent for granted in facts.settled(SectorConcession, sector) if stands(granted))]
    if len(both) < 2:
        return both
    return {"larger": [max(both)], "in turn": both, "client's": own}[facts.rule(rules.TWO_CONCESSIONS)]
