"""How the facts of the outage are drawn, and put into the records."""

from datetime import date, timedelta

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
from arc_crm.assignments.jobs.outage_credits.rules import LATER_END_IN
from arc_crm.authoring import (
    FIRM,
    MARGIN,
    Contract,
    CreditNote,
    Dice,
    Firm,
    History,
    Scribe,
    contact_in,
    mail_began,
    workday_between,
)

_WAYS_TO_SPELL = {"GBP": ("pounds", "£"), "EUR": ("euros", "€"), "USD": ("dollars", "$")}


def was_a_client_then(history: History, client_id: str) -> bool:
    """Whether the client's mail began well before the outage."""
    return mail_began(history, client_id) + 3 * MARGIN < history.one(Outage).day


def draw(history: History, dice: Dice) -> None:
    history.add(OutageFigures(FIRM, dice.between(2, 4), history.new_id("incidents")))
    began, day = dice.between(7 * 60, 9 * 60), workday_between(dice, history.day(-95), history.day(-75))
    clusters = (f"north-{dice.between(1, 2)}", f"south-{dice.between(1, 2)}")
    history.add(Outage(FIRM, day, began, _hours_later(dice, began, dice.between(4, 5)), clusters))
    for cluster, settled in zip(dice.shuffled(clusters), (True, False), strict=True):
        if history.happens(dice, 1):
            said_on, head = _day_soon_after(history, dice), history.one(Firm).product_head
            ended = _hours_later(dice, began, dice.pick((3, 6, 7)))
            history.add(EndCorrected(cluster, head, "#support", said_on, settled, ended), "times-corrected")
    for contract in history.all(Contract):
        cluster = _hosting(history, dice, contract)
        if was_a_client_then(history, contract.about):
            _terms(history, dice, contract)
            if history.befalls(dice, 0.6) and _cluster_on_the_day(history, dice, contract.about, cluster) in clusters:
                _aftermath(history, dice, contract)


def _hours_later(dice: Dice, began: int, hours: int) -> int:
    """Draws a time that many hours on, plus some minutes that are near neither the hour nor the half."""
    return began + 60 * hours + dice.pick((10, 40)) + dice.between(0, 10)


def _day_before(history: History, dice: Dice, client_id: str) -> date:
    return workday_between(dice, mail_began(history, client_id), history.one(Outage).day - MARGIN)


def _day_since(history: History, dice: Dice) -> date:
    return workday_between(dice, history.one(Outage).day + MARGIN, history.day(-1))


def _day_soon_after(history: History, dice: Dice) -> date:
    day = history.one(Outage).day
    return workday_between(dice, day + MARGIN, day + timedelta(days=35))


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
    about, before = contract.about, _day_before(history, dice, contract.about)
    if history.befalls(dice, 0.2 * history.size.eventfulness):
        signatory, paper = contact_in(history, about, "signatory").person, dice.pick(("order form", "amendment"))
        level = BetterLevel(about, signatory, paper, before, history.settles(dice), dice.between(5, 8))
        history.add(level, "better-service-level")
    if history.happens(dice, 0.1):
        kind, month = dice.pick(("service", "service", "goodwill")), contract.seats * contract.unit_price // 12
        note = CreditNote(about, kind, before, month * dice.between(90, 96) // 100)
        history.add(note, "cap-partly-used", kind != "service")


def _cluster_on_the_day(history: History, dice: Dice, client_id: str, current: str) -> str:
    """Draws whether the client has moved cluster, and returns the one that it was on during the outage."""
    if not history.happens(dice, 0.4):
        return current
    is_since, engineer = dice.chance(0.9), dice.pick(history.one(Firm).engineers)
    day = _day_since(history, dice) if is_since else _day_before(history, dice, client_id)
    move = ClusterMove(client_id, engineer, "support ticket", day, history.settles(dice))
    history.add(move, "moved-cluster", not is_since)
    return OTHER_CLUSTER[current] if is_since and move.settled else current


def _aftermath(history: History, dice: Dice, contract: Contract) -> None:
    """Draws what followed for a client that the outage hit: a longer wait, and a credit by hand or a waiver."""
    about, firm = contract.about, history.one(Firm)
    if history.happens(dice, 0.6):
        ended, place = (
            _hours_later(dice, history.one(Outage).began, dice.between(8, 11)),
            history.place(dice, LATER_END_IN),
        )
        engineer, day = dice.pick(firm.engineers), _day_soon_after(history, dice)
        history.add(DownLonger(about, engineer, place, day, history.settles(dice), ended), "down-longer")
    if history.happens(dice, 0.4):
        # Up to 3% of a month's fees, in fives of the currency, and so less than any credit that is earned.
        amount = 500 * max(1, contract.seats * contract.unit_price * dice.between(1, 3) // (1200 * 500))
        day = _day_soon_after(history, dice)
        credit = HandCredit(about, firm.controller, "mail", day, history.settles(dice), amount)
        history.add(credit, "credited-by-hand")
    elif history.happens(dice, 0.5):
        author = contact_in(history, about, dice.pick(("signatory", "buyer"))).person
        waiver = Waiver(
            about, author, "mail", _day_soon_after(history, dice), history.settles(dice), to=firm.controller
        )
        history.add(waiver, "credit-waived")


def write(history: History, scribe: Scribe) -> None:
    outage = history.one(Outage)
    scribe.row(
        outage,
        "incidents",
        summary=f"A storage fault took down {' and '.join(outage.clusters)}. The other clusters were not affected.",
        incident_id=history.one(OutageFigures).incident,
        title="Outage on two clusters",
        began_at=f"{outage.day} {clock(outage.began)}",
        ended_at=f"{outage.day} {clock(outage.ended)}",
    )
    for hosting in history.all(Hosting):
        contract_id = history.one(Contract, hosting.about).contract_id
        scribe.edit(hosting, "contracts", contract_id, cluster=hosting.cluster, value_minor=hosting.value)
        for imported in history.of(Imported, hosting.about):
            scribe.edit(imported, "contracts", contract_id, source="imported")
    for corrected in history.all(EndCorrected):
        scribe.say(corrected, "outage_end", cluster=corrected.about, time=clock(corrected.ended))
    for level in history.all(BetterLevel):
        scribe.say(level, "better_level", percent=f"{level.percent}%")
    for move in history.all(ClusterMove):
        scribe.say(move, "moved")
    for delay in history.all(DownLonger):
        scribe.say(delay, "down_longer", time=clock(delay.ended))
    for waiver in history.all(Waiver):
        scribe.say(waiver, "waived")
    word, sign = _WAYS_TO_SPELL[history.currency]
    for credit in history.all(HandCredit):
        # A sum is spelled in several ways, so that no one search finds them all.
        figure = f"{credit.amount // 100:,}"
        spellings = (f"{figure} {word}", f"{sign}{figure}", f"{history.currency} {figure}")
        scribe.say(credit, "credited", amount=scribe.dice.pick(spellings))
