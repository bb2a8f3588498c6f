"""How last quarter's deals are drawn, and put into the records."""

from dataclasses import replace
from datetime import date, timedelta

from arc_crm.assignments.jobs.commissions.facts import (
    Cancelled,
    CommissionFigures,
    Countersigned,
    LikeAnother,
    RateChanged,
    Reassigned,
    Split,
    WonDeal,
)
from arc_crm.assignments.jobs.commissions.rules import SPLIT_IN
from arc_crm.authoring import (
    FIRM,
    MARGIN,
    PROJECTS,
    Client,
    Colleague,
    Contract,
    Dice,
    Firm,
    History,
    Scribe,
    add_months,
    contact_in,
    workday_between,
)

_SIGNING_DAYS = 14
_SHARE_WITH_A_WIN = 0.33


def sellers(history: History) -> list[Colleague]:
    return [colleague for colleague in history.all(Colleague) if colleague.person in history.one(Firm).managers]


def draw(history: History, dice: Dice) -> None:
    following, lead = history.day(-35).replace(day=1), history.one(Firm).leads[0]
    first, last = add_months(following, -3), following - timedelta(days=1)
    percent, clawback_days, least = dice.between(6, 10), dice.pick((45, 60)), 100_000 * dice.between(4, 6)
    history.add(CommissionFigures(FIRM, first, last, percent, _SIGNING_DAYS, clawback_days, least, lead))
    quarter = _Quarter(history, dice)
    for seller in sellers(history):
        if history.happens(dice, 0.35):
            quarter.change_rate(seller)
    for client in history.all(Client):
        # Such a client has been one for long enough that all its mail about the deal is kept.
        is_of_long_standing = history.one(Contract, client.about).is_ending
        if is_of_long_standing and history.may_talk_of("plans", client.about, last) and dice.chance(_SHARE_WITH_A_WIN):
            quarter.win(client)


class _Quarter:
    """Draws the quarter's deals."""

    def __init__(self, history: History, dice: Dice) -> None:
        self._history, self._dice = history, dice
        self._figures, self._firm = history.one(CommissionFigures), history.one(Firm)
        self._sellers = {seller.person: seller for seller in sellers(history)}

    def _another(self, owner: Colleague) -> Colleague:
        return self._dice.pick([seller for seller in self._sellers.values() if seller is not owner])

    def _day_after_closing(self, deal: WonDeal) -> date:
        """Draws a day on which the deal's order has been signed, and can still be clawed back."""
        last = min(deal.closed_on + timedelta(days=self._figures.clawback_days) - MARGIN, self._history.day(-1))
        return workday_between(self._dice, deal.closed_on + timedelta(days=_SIGNING_DAYS), last)

    def change_rate(self, seller: Colleague) -> None:
        dice, figures, director = self._dice, self._figures, self._firm.director
        since = workday_between(dice, figures.first + timedelta(days=20), figures.first + timedelta(days=60))
        said_on = workday_between(dice, since - timedelta(days=14), since - timedelta(days=1))
        author = director if dice.chance(0.85) else self._firm.leads[1]
        percent, settled = figures.percent + dice.pick((-2, 1, 2, 3)), self._history.settles(dice)
        changed = RateChanged(seller.about, author, "#announcements", said_on, settled, percent, since)
        self._history.add(changed, "rate-changed", author is not director)

    def win(self, client: Client) -> None:
        """Draws a won deal for the client, and its complications or their twins."""
        history, dice, figures, owner = self._history, self._dice, self._figures, self._sellers[client.owner]
        # The first day after each of the two ends of quarters that a signature can cross.
        turn = dice.pick((figures.first, figures.last + timedelta(days=1))) if history.happens(dice, 0.2) else None
        if turn:
            earliest, latest = turn - timedelta(days=11), turn - timedelta(days=7)
        else:
            earliest, latest = figures.first + MARGIN, figures.last - timedelta(days=_SIGNING_DAYS) - MARGIN
        closed_on, amount = workday_between(dice, earliest, latest), 50_000 * dice.between(3, 30)
        deal_id, paper_id = history.new_id("deals"), history.new_id("papers")
        deal = self._add(WonDeal(deal_id, client, dice.pick(PROJECTS), amount, closed_on, owner, paper_id))
        if turn:
            is_later = dice.chance(0.5)
            first, last = (turn, turn + timedelta(days=2)) if is_later else (closed_on, turn - timedelta(days=1))
            signed = Countersigned(deal.about, workday_between(dice, first, last))
            history.add(signed, "signed-in-another-quarter", not is_later)
        elif history.happens(dice, 0.08):
            self._repeat(deal)
            return
        cancelled_on = self._cancel(deal) if history.happens(dice, 0.7) else date.max
        if history.happens(dice, 0.16):
            self._reassign(deal)
        elif history.happens(dice, 0.3):
            self._split(deal, cancelled_on)

    def _add(self, deal: WonDeal) -> WonDeal:
        return self._history.file_under(self._history.add(deal), deal.owner.about)

    def _repeat(self, deal: WonDeal) -> None:
        """Adds a second deal like this one: the same order entered twice or, as the twin, an order of its own."""
        history, is_real = self._history, self._dice.chance(0.5)
        paper_id = deal.paper_id if is_real else history.new_id("papers")
        second = self._add(replace(deal, about=history.new_id("deals"), paper_id=paper_id))
        history.add(LikeAnother(second.about, deal, is_real), "entered-twice", not is_real)

    def _reassign(self, deal: WonDeal) -> None:
        """Adds a change of owner after the deal closed or, as the twin, before it."""
        history, is_after = self._history, self._dice.chance(0.5)
        if is_after:
            changed_on = workday_between(self._dice, deal.closed_on + MARGIN, history.day(-1))
        else:
            changed_on = workday_between(self._dice, deal.closed_on - timedelta(days=25), deal.closed_on - MARGIN)
        moved = Reassigned(deal.about, self._another(deal.owner), changed_on)
        history.file_under(history.add(moved, "reassigned", not is_after), moved.former.about)

    def _split(self, deal: WonDeal, cancelled_on: date) -> None:
        """Adds a share for a colleague, which is asked for before any word of cancelling."""
        history, dice, sharer = self._history, self._dice, self._another(deal.owner)
        author = self._firm.director if dice.chance(0.65) else dice.pick(self._firm.leads)
        last = min(cancelled_on - MARGIN, deal.closed_on + timedelta(days=25))
        day = workday_between(dice, deal.closed_on + MARGIN, last)
        said = (author, history.place(dice, SPLIT_IN), day, history.settles(dice))
        percent = dice.pick((20, 30, 40, 50))
        split = Split(deal.about, *said, sharer, percent, client_id=deal.client.about, to=sharer.person)
        history.file_under(history.add(split, "split"), sharer.about)

    def _cancel(self, deal: WonDeal) -> date:
        """Adds the client's cancellation, and returns its day. A few come too late."""
        history, dice, client_id = self._history, self._dice, deal.client.about
        too_late = deal.closed_on + timedelta(days=self._figures.clawback_days) + MARGIN
        is_late = too_late < history.day(-4) and dice.chance(0.1)
        day = workday_between(dice, too_late, history.day(-1)) if is_late else self._day_after_closing(deal)
        author, lead = contact_in(history, client_id, dice.pick(("signatory", "buyer", "admin"))), self._firm.leads[0]
        letter = Cancelled(deal.about, author.person, "mail", day, history.settles(dice), client_id=client_id, to=lead)
        history.add(letter, "cancelled", is_late)
        return day


def write(history: History, scribe: Scribe) -> None:
    for deal in history.all(WonDeal):
        _write_deal(history, scribe, deal)
        likeness = history.of(LikeAnother, deal.about)
        for like in likeness:
            for entered in (deal, like.earlier):
                scribe.needs(like, "deals", entered.about, "paper_id", entered.paper_id)
        if not any(like.is_the_same_order for like in likeness):
            _write_order(history, scribe, deal)
    for split in history.all(Split):
        client = history.one(WonDeal, split.about).client.short_name
        person = "you" if split.place == "mail" else split.sharer.person
        scribe.say(split, "split", client=client, person=person, percent=f"{split.percent}%")
    for letter in history.all(Cancelled):
        scribe.say(letter, "cancelled", project=history.one(WonDeal, letter.about).project)
    for rate in history.all(RateChanged):
        seller = history.one(Colleague, rate.about)
        scribe.say(rate, "rate", person=seller.person, percent=f"{rate.percent}%", date=rate.since)


def _write_deal(history: History, scribe: Scribe, deal: WonDeal) -> None:
    dice, moves = scribe.dice, history.of(Reassigned, deal.about)
    edits: list[tuple[date, str, str | None, str]] = [
        (move.changed_on, "owner", move.former.name, deal.owner.name) for move in moves
    ]
    # Some are edited for no reason that matters, so that a late change doesn't mean a new owner.
    if dice.chance(0.5 if moves else 0.12):
        day = workday_between(dice, deal.closed_on + MARGIN, history.day(-1))
        edits.append((day, "purchase_order", None, f"PO-{dice.between(10_000, 99_999)}"))
    scribe.deal(deal.about, deal.client, deal.project, "closed_won", deal.amount, deal.closed_on, edits)
    scribe.edit(deal, "deals", deal.about, paper_id=deal.paper_id)
    for move in moves:
        scribe.needs(move, "deals", deal.about, "history", move.former.name)


def _write_order(history: History, scribe: Scribe, deal: WonDeal) -> None:
    near_a_turn = history.of(Countersigned, deal.about)
    usual_day = workday_between(scribe.dice, deal.closed_on, deal.closed_on + timedelta(days=10))
    clauses = (
        f"One {deal.project}, for {history.view().money(deal.amount)}, payable on completion.",
        "This order is apart from the subscription.",
    )
    signed_on = near_a_turn[0].signed_on if near_a_turn else usual_day
    signature = scribe.paper(deal.paper_id, deal.client, "Services order", deal.closed_on, clauses, signed_on)
    for signing in near_a_turn:
        scribe.needs(signing, "papers", deal.paper_id, "text", signature)
