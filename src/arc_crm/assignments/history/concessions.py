"""What was settled in the firm's chat: concessions on renewals, who may give them, and products' ends."""

from dataclasses import dataclass
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import RenewedEarly, is_in_season
from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.firm import Firm, RenewalRules
from arc_crm.assignments.history.history import History, next_workday, workday_between
from arc_crm.assignments.history.names import SECTORS, SUCCESSORS, Person
from arc_crm.core.dice import Dice


@dataclass(frozen=True, eq=False)
class Said(Fact):
    """Something that a colleague posted."""

    author: Person
    said_on: date
    settled: bool
    """Otherwise it was only proposed, or turned down."""


@dataclass(frozen=True, eq=False)
class Delegation(Said):
    """The director's say over concessions is another's for some days."""

    delegate: Person
    first: date
    last: date


@dataclass(frozen=True, eq=False)
class ConcessionAsked(Said):
    """A colleague's request, at the deal desk, for a percentage off a client's renewal."""

    percent: int
    by_signatory: bool
    """Whether the post names the client only by way of its signatory."""


@dataclass(frozen=True, eq=False)
class Concession(Said):
    """A reply to a request for a concession. A later reply replaces an earlier one."""

    in_passing = True
    percent: int


@dataclass(frozen=True, eq=False)
class SectorConcession(Said):
    """A percentage off every renewal in a sector. It is about the sector."""

    percent: int


@dataclass(frozen=True, eq=False)
class ProductWithdrawn(Said):
    """An announcement that a product gives way to its successor. It is about the product's SKU."""

    successor: str


def draw(history: History) -> None:
    """Draws the delegations, the sectors' concessions, the withdrawn products and the clients' own concessions."""
    dice, firm, opened = history.dice.fork("concessions"), history.one(Firm), history.one(RenewalRules).season_opened

    def this_season() -> date:
        return workday_between(dice, opened, history.day(-1))

    for deputy, settled in zip(dice.shuffled(firm.deputies), (True, False), strict=True):
        first = workday_between(dice, opened + timedelta(days=14), history.day(-30))
        said_on = workday_between(dice, first - timedelta(days=6), first - timedelta(days=1))
        last = workday_between(dice, first + timedelta(days=10), first + timedelta(days=16))
        delegation = Delegation(FIRM, firm.director, said_on, settled, deputy, first, last)
        history.add(delegation, "delegated-concession", is_twin=not settled)
    voices = ((firm.director, True), (firm.director, False), (firm.deputies[0], True))
    for sector, (author, settled) in zip(dice.sample(SECTORS, 3), voices, strict=True):
        # A deputy's comes before any delegation, and so has no force.
        said_on = (
            this_season() if author is firm.director else workday_between(dice, opened, opened + timedelta(days=6))
        )
        if history.happens(dice, 1):
            concession = SectorConcession(sector, author, said_on, settled, dice.between(2, 6))
            history.add(concession, "sector-concession", is_twin=author is not firm.director or not settled)
    for sku, settled in zip(dice.sample(SUCCESSORS, 2), (True, False), strict=True):
        if history.happens(dice, 1):
            withdrawn = ProductWithdrawn(sku, firm.product_head, this_season(), settled, SUCCESSORS[sku])
            history.add(withdrawn, "product-withdrawn", is_twin=not settled)
    for client in history.all(Client):
        is_open = is_in_season(history, client.about) and not history.of(RenewedEarly, client.about)
        if is_open and history.happens(dice, 0.3):
            _request(history, dice, client)


def _request(history: History, dice: Dice, client: Client) -> None:
    """Draws a request for a concession for this client, its reply, and perhaps a correction of that reply."""
    firm, delegation = history.one(Firm), history.of(Delegation)[0]
    by_delegate = dice.chance(0.25)
    earliest, latest = history.one(RenewalRules).season_opened, history.day(-8)
    if by_delegate:
        earliest, latest = delegation.first, delegation.last - timedelta(days=6)
    asked_on = workday_between(dice, earliest, latest)
    asker = client.owner if dice.chance(0.7) else dice.pick(firm.managers)
    percent = dice.between(7, 15)
    history.add(ConcessionAsked(client.about, asker, asked_on, False, percent, by_signatory=dice.chance(0.3)))

    def reply(author: Person, day: date, settled: bool, figure: int, complication: str) -> bool:
        """Adds a reply, and returns whether it stands."""
        has_say = author is firm.director or (
            author is delegation.delegate and delegation.first <= day <= delegation.last
        )
        history.add(Concession(client.about, author, day, settled, figure), complication, not (has_say and settled))
        return has_say and settled

    author = delegation.delegate if by_delegate else dice.weighted({firm.director: 3, dice.pick(firm.deputies): 1})
    figure, answered_on = percent - dice.pick((0, 0, 1, 2, 3, 4)), next_workday(asked_on)
    if reply(author, answered_on, dice.chance(0.75), figure, "concession") and dice.chance(0.5):
        corrected = figure + dice.pick((-2, -1, 1, 2, 3))
        reply(author, next_workday(answered_on), dice.chance(0.65), corrected, "concession-corrected")
