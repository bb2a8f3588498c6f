"""The services deals that were won about last quarter, and what bears on whose commission they are."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, NamedPerson, contact_in
from arc_crm.assignments.history.concessions import Said
from arc_crm.assignments.history.contracts import is_in_season
from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import MARGIN, History, workday_between
from arc_crm.assignments.history.letters import Letter
from arc_crm.assignments.history.names import Person
from arc_crm.core.dates import add_months
from arc_crm.core.dice import Dice

PROJECTS = ("training package", "integration project", "report pack", "onboarding for a new site")
_SIGNING_DAYS = 14
_SHARE_WITH_A_WIN = 0.25


@dataclass(frozen=True, eq=False)
class CommissionRules(Fact):
    """The rules on commission: the quarter, the rate, the days to sign and to claw back, and who has a say."""

    in_crm = True
    first: date
    last: date
    """`first` and `last` are the quarter's first and last days."""
    percent: int
    signing_days: int
    clawback_days: int
    director: Person
    delivery_lead: Person
    """Who looks after services orders once they are won."""


@dataclass(frozen=True, eq=False)
class Seller(NamedPerson):
    """An account manager. It is about their own id."""


@dataclass(frozen=True, eq=False)
class WonDeal(Fact):
    """A won deal as the CRM has it. It is about its own id, and is filed under its owner's and its client's."""

    in_crm = True
    client: Client
    project: str
    amount: int
    closed_on: date
    owner: Seller
    paper_id: str


@dataclass(frozen=True, eq=False)
class Countersigned(Fact):
    """When the client signed the order of a deal that closed near a quarter's end."""

    signed_on: date


@dataclass(frozen=True, eq=False)
class Reassigned(Fact):
    """A change of a deal's owner. It is about the deal, and is filed under the former owner."""

    former: Seller
    changed_on: date


@dataclass(frozen=True, eq=False)
class LikeAnother(Fact):
    """A deal has the client, the day and the amount of an earlier one."""

    earlier: WonDeal
    is_the_same_order: bool


@dataclass(frozen=True, eq=False)
class Split(Said):
    """Word that a colleague gets a share of a deal's commission.

    It is about the deal, and is filed under that colleague.
    """

    in_passing = True
    sharer: Seller
    percent: int


@dataclass(frozen=True, eq=False)
class Cancelled(Letter):
    """The client calls off its services order."""


@dataclass(frozen=True, eq=False)
class RateChanged(Said):
    """An announcement of a seller's new rate of commission, from a given day. It is about the seller."""

    percent: int
    since: date


def draw(history: History) -> None:
    """Draws the rules on commission, the sellers, their changes of rate and their won deals."""
    dice, firm = history.dice.fork("wins"), history.one(Firm)
    following = history.day(-35).replace(day=1)
    first, last = add_months(following, -3), following - timedelta(days=1)
    percent, clawback_days = dice.between(6, 10), dice.pick((45, 60))
    history.add(
        CommissionRules(FIRM, first, last, percent, _SIGNING_DAYS, clawback_days, firm.director, firm.deputies[0])
    )
    sellers = [history.add(Seller(history.new_id("staff"), manager)) for manager in firm.managers]
    quarter = _Quarter(history, dice, sellers)
    for seller in history.all(Seller):
        if history.happens(dice, 0.3):
            quarter.change_rate(seller)
    for client in history.all(Client):
        # A client in season has been one for long enough that all its mail about the deal is kept.
        if is_in_season(history, client.about) and dice.chance(_SHARE_WITH_A_WIN):
            quarter.win(client)


class _Quarter:
    """Draws the quarter's deals.

    A quarter of the sellers get twins alone. Each has several deals, so otherwise hardly any would have a plain sum.
    """

    def __init__(self, history: History, dice: Dice, sellers: list[Seller]) -> None:
        self._history, self._dice = history, dice
        self._rules, self._firm = history.one(CommissionRules), history.one(Firm)
        self._sellers = {seller.person: seller for seller in sellers}
        self._quiet = dice.sample(sellers, len(sellers) // 4)

    def _is_real(self, seller: Seller) -> bool:
        """Draws whether something of this seller's is a complication, and not a twin."""
        return seller not in self._quiet and self._dice.chance(0.6)

    def _another(self, owner: Seller, is_real: bool) -> Seller:
        """Draws a seller other than the owner. A real complication never goes to one who gets twins alone."""
        others = [seller for seller in self._sellers.values() if seller is not owner]
        return self._dice.pick([seller for seller in others if not (is_real and seller in self._quiet)])

    def _voice(self, is_real: bool) -> tuple[Person, bool]:
        """Draws who says it, and whether as settled. Only the director's settled word is real."""
        director, deputy = self._firm.director, self._firm.deputies[1]
        return (director, True) if is_real else self._dice.pick(((director, False), (director, False), (deputy, True)))

    def change_rate(self, seller: Seller) -> None:
        dice, rules, is_real = self._dice, self._rules, self._is_real(seller)
        since = workday_between(dice, rules.first + timedelta(days=10), rules.first + timedelta(days=55))
        author, settled = self._voice(is_real)
        said_on = workday_between(dice, since - timedelta(days=14), since - timedelta(days=1))
        changed = RateChanged(seller.about, author, said_on, settled, rules.percent + dice.pick((-2, 1, 2, 3)), since)
        self._history.add(changed, "rate-changed", not is_real)

    def win(self, client: Client) -> None:
        """Draws a won deal for the client, and its complications or their twins."""
        history, dice, rules, owner = self._history, self._dice, self._rules, self._sellers[client.owner]
        # The first day after each of the two ends of quarters that a signature can cross.
        turn = dice.pick((rules.first, rules.last + timedelta(days=1))) if history.happens(dice, 0.2) else None
        if turn:
            earliest, latest = turn - timedelta(days=11), turn - timedelta(days=7)
        else:
            earliest, latest = rules.first + MARGIN, rules.last - timedelta(days=rules.signing_days) - MARGIN
        closed_on, amount = workday_between(dice, earliest, latest), 25_000 * dice.between(6, 60)
        deal_id, paper_id = history.new_id("deals"), history.new_id("papers")
        deal = self._add(WonDeal(deal_id, client, dice.pick(PROJECTS), amount, closed_on, owner, paper_id))
        if turn:
            is_real = self._is_real(owner)
            first, last = (turn, turn + timedelta(days=2)) if is_real else (closed_on, turn - timedelta(days=1))
            signed = Countersigned(deal.about, workday_between(dice, first, last))
            history.add(signed, "signed-in-another-quarter", not is_real)
        elif history.happens(dice, 0.1):
            self._repeat(deal)
            return
        if history.happens(dice, 0.14):
            self._reassign(deal)
        elif history.happens(dice, 0.35):
            self._split(deal)
        if history.happens(dice, 0.5):
            self._cancel(deal)

    def _add(self, deal: WonDeal) -> WonDeal:
        self._history.file_under(self._history.add(deal), deal.owner.about)
        return self._history.file_under(deal, deal.client.about)

    def _repeat(self, deal: WonDeal) -> None:
        """Adds a second deal like this one: the same order entered twice or, as the twin, an order of its own."""
        history, is_real = self._history, self._is_real(deal.owner)
        paper_id = deal.paper_id if is_real else history.new_id("papers")
        second = self._add(replace(deal, about=history.new_id("deals"), paper_id=paper_id))
        history.add(LikeAnother(second.about, deal, is_real), "entered-twice", not is_real)

    def _reassign(self, deal: WonDeal) -> None:
        """Adds a change of owner after the deal closed or, as the twin, before it."""
        history, is_real = self._history, self._is_real(deal.owner)
        if is_real:
            changed_on = workday_between(self._dice, deal.closed_on + MARGIN, history.day(-1))
        else:
            changed_on = workday_between(self._dice, deal.closed_on - timedelta(days=25), deal.closed_on - MARGIN)
        moved = Reassigned(deal.about, self._another(deal.owner, is_real), changed_on)
        history.file_under(history.add(moved, "reassigned", not is_real), moved.former.about)

    def _split(self, deal: WonDeal) -> None:
        history, is_real = self._history, self._is_real(deal.owner)
        (author, settled), sharer = self._voice(is_real), self._another(deal.owner, is_real)
        said_on, percent = day_after_closing(history, self._dice, deal), self._dice.pick((20, 30, 40, 50))
        split = Split(deal.about, author, said_on, settled, sharer, percent)
        history.file_under(history.add(split, "split", not is_real), sharer.about)

    def _cancel(self, deal: WonDeal) -> None:
        """Adds the client's cancellation. The twin's comes too late, or is only being thought about."""
        history, dice, is_real = self._history, self._dice, self._is_real(deal.owner)
        too_late = deal.closed_on + timedelta(days=self._rules.clawback_days) + MARGIN
        is_late = not is_real and too_late < history.day(-4) and dice.chance(0.3)
        sent_on = (
            workday_between(dice, too_late, history.day(-1)) if is_late else day_after_closing(history, dice, deal)
        )
        sender = contact_in(history, deal.client.about, dice.pick(("signatory", "buyer", "admin")))
        history.add(Cancelled(deal.client.about, sender, sent_on, is_real or is_late), "cancelled", not is_real)


def day_after_closing(history: History, dice: Dice, deal: WonDeal) -> date:
    """Draws a day on which the deal's order has been signed, and can still be clawed back."""
    rules = history.one(CommissionRules)
    last = min(deal.closed_on + timedelta(days=rules.clawback_days) - MARGIN, history.day(-1))
    return workday_between(dice, deal.closed_on + timedelta(days=rules.signing_days), last)
