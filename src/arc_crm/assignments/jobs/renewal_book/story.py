"""How the facts of renewals are drawn, and put into the records."""

from datetime import date, timedelta

from arc_crm.assignments.jobs.renewal_book.facts import (
    Concession,
    ConcessionAsked,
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
from arc_crm.assignments.jobs.renewal_book.rules import CONCESSION_IN
from arc_crm.authoring import (
    FIRM,
    MARGIN,
    SECTORS,
    Client,
    ClientGroup,
    Contact,
    Contract,
    Dice,
    Firm,
    History,
    Person,
    Product,
    Scribe,
    SeatsAdded,
    Statement,
    add_months,
    contact_in,
    mail_began,
    next_workday,
    workday_between,
)

_WRITERS = {"signatory": 4, "buyer": 4, "admin": 1}
_TALKS_BEGIN = timedelta(days=170)
"""How long before a contract ends people first speak of its renewal."""


def draw(history: History, dice: Dice) -> None:
    opened, spared = workday_between(dice, history.day(-80), history.day(-66)), tuple(dice.sample(SECTORS, 3))
    uplift, notice_days, large = dice.between(5, 9), dice.pick((30, 45, 60)), dice.pick((150, 200, 250))
    history.add(RenewalFigures(FIRM, uplift, notice_days, opened, large, spared))
    _announcements(history, dice)
    for group in history.all(ClientGroup):
        if history.happens(dice, 0.8):
            director, percent = history.one(Firm).director, dice.between(1, uplift - 1)
            cap = UpliftCap(group.about, director, "group agreement", opened, history.settles(dice), percent)
            history.add(cap, "group-cap")
    for client in history.all(Client):
        _RenewalDraw(history, dice, client).draw()


def _announcements(history: History, dice: Dice) -> None:
    """Draws the director's stand-ins, the sectors' concessions and the withdrawn products."""
    firm, opened, place = history.one(Firm), history.one(RenewalFigures).season_opened, "#announcements"

    def this_season() -> date:
        return workday_between(dice, opened, history.day(-1))

    for lead, settled in zip(dice.shuffled(firm.leads), (True, False), strict=True):
        first = workday_between(dice, opened + timedelta(days=14), history.day(-30))
        said_on = workday_between(dice, first - timedelta(days=6), first - timedelta(days=1))
        last = workday_between(dice, first + timedelta(days=10), first + timedelta(days=16))
        history.add(StandIn(FIRM, firm.director, place, said_on, settled, lead, first, last), "delegated-concession")
    voices = [*[(firm.director, True)] * 3, (firm.director, False), (dice.pick(firm.leads), True)]
    for sector, (author, settled) in zip(dice.sample(SECTORS, len(voices)), voices, strict=True):
        if history.happens(dice, 1):
            concession = SectorConcession(sector, author, place, this_season(), settled, dice.between(3, 12))
            history.add(concession, "sector-concession")
    older = [product for product in history.all(Product) if product.successor]
    for product, settled in zip(dice.sample(older, 2), (True, False), strict=True):
        if history.happens(dice, 1):
            successor = str(product.successor)
            ended = ProductWithdrawn(product.about, firm.product_head, place, this_season(), settled, successor)
            history.add(ended, "product-withdrawn")


class _RenewalDraw:
    """Draws what bears on one client's renewal."""

    def __init__(self, history: History, dice: Dice, client: Client) -> None:
        self.history, self.dice, self.client, self.about = history, dice, client, client.about
        self.contract, self.figures = history.one(Contract, client.about), history.one(RenewalFigures)
        self.began = mail_began(history, client.about)

    def draw(self) -> None:
        history, dice = self.history, self.dice
        self._papers()
        if self.contract.is_ending and not history.of(RenewedEarly, self.about):
            self._talks()
        if self.client.group and history.happens(dice, 0.4):
            acquirer = f"{history.names.stem()} {dice.pick(('Capital', 'Partners', 'Ventures'))}"
            author = self._person(dice.pick(("signatory", "buyer")))
            history.add(Sale(*self._letter(author, self.began), acquirer), "subsidiary-sold")

    def _talks(self) -> None:
        """Draws what is said of the coming renewal. That begins after the amendments, so that none can overtake it."""
        history, dice = self.history, self.dice
        amended = [paper.day + MARGIN for kind in (SeatsAdded, EndMoved) for paper in history.of(kind, self.about)]
        first = max([self.began, self.contract.ends_on - _TALKS_BEGIN, *amended])
        if history.happens(dice, 0.25):
            self._notice(first)
        elif history.happens(dice, 0.3):
            self._seat_cut(first)
        if history.happens(dice, 0.35):
            self._concession()
        has_cut = any(cut.author is self._person("buyer") for cut in history.of(SeatCut, self.about))
        if not (has_cut or history.of(Notice, self.about)) and history.happens(dice, 0.2):
            author, buyer = self._person(dice.pick(("signatory", "buyer"))), history.of(Contact, self.about)[-1]
            history.add(NewBuyer(*self._letter(author, first), buyer), "new-buyer")

    def _person(self, role: str) -> Person:
        return contact_in(self.history, self.about, role).person

    def _letter(self, author: Person, first: date, last: date | None = None) -> tuple[str, Person, str, date, bool]:
        """Draws the first fields of a statement in mail."""
        day = workday_between(self.dice, first, last or self.history.day(-1))
        return self.about, author, "mail", day, self.history.settles(self.dice)

    def _clause(self, paper: str, day: date) -> tuple[str, Person, str, date, bool]:
        """Draws the first fields of a statement in a paper."""
        return self.about, self._person("signatory"), paper, day, self.history.settles(self.dice)

    def _papers(self) -> None:
        history, dice, contract = self.history, self.dice, self.contract
        if history.happens(dice, 0.45 if self.client.group else 0.15):
            percent = dice.between(1, self.figures.uplift_percent - 1)
            history.add(UpliftCap(*self._clause("order form", contract.starts_on), percent), "order-form-cap")
        if history.happens(dice, 0.35):
            seats = contract.seats * dice.between(75, 92) // 100
            history.add(SeatFloor(*self._clause("order form", contract.starts_on), seats), "seat-floor")
        if history.happens(dice, 0.11):
            day = workday_between(dice, contract.starts_on + timedelta(days=20), history.day(-25))
            ends_on = add_months(contract.ends_on + timedelta(days=1), dice.between(1, 3)) - timedelta(days=1)
            history.add(EndMoved(*self._clause("amendment", day), ends_on), "end-moved")
        elif contract.is_ending and history.happens(dice, 0.06):
            day = workday_between(dice, history.day(-20), history.day(-2))
            history.add(RenewedEarly(*self._clause("amendment", day)), "renewed-early")

    def _notice(self, first: date) -> None:
        """Draws a notice, which may come late or be taken back."""
        history, dice, period = self.history, self.dice, timedelta(days=self.figures.notice_days)
        latest_end = max([self.contract.ends_on, *(moved.ends_on for moved in history.of(EndMoved, self.about))])
        author, too_late = self._person(dice.weighted(_WRITERS)), latest_end - period + MARGIN
        if too_late < history.day(-4) and dice.chance(0.8):
            history.add(Notice(*self._letter(author, max(first, too_late))), "notice")
            return
        in_time = min(self.contract.ends_on - period - MARGIN, history.day(-12))
        if in_time - first < MARGIN:
            return
        _, _, _, day, settled = self._letter(author, first, in_time)
        is_taken_up = dice.chance(0.35)
        notice = history.add(Notice(self.about, author, "mail", day, settled or is_taken_up), "notice")
        if is_taken_up:
            # From someone with more say, "our notice stands" would read as a notice of their own.
            writer = self._person(dice.weighted(_WRITERS)) if author is self._person("signatory") else author
            later = self._letter(writer, day + timedelta(days=7))
            history.add(Withdrawal(*later, follows=notice), "notice-withdrawn")

    def _seat_cut(self, first: date) -> None:
        history, dice = self.history, self.dice
        floors = [floor.seats for floor in history.of(SeatFloor, self.about)]
        most = floors[0] if floors and dice.chance(0.8) else self.contract.seats
        author = self._person(dice.pick(list(_WRITERS)))
        history.add(SeatCut(*self._letter(author, first), most * dice.between(65, 93) // 100), "seat-cut")

    def _concession(self) -> None:
        """Draws a request for a concession, its reply, and perhaps a correction of that reply."""
        history, dice, firm = self.history, self.dice, self.history.one(Firm)
        place, cover = history.place(dice, CONCESSION_IN), history.of(StandIn)[0]
        first, last = self.figures.season_opened, history.day(-8)
        author = dice.pick((firm.director, firm.director, firm.director, dice.pick(firm.leads)))
        if dice.chance(0.25):
            author, first, last = cover.person, cover.first, cover.last - timedelta(days=6)
        asker = self.client.owner if dice.chance(0.7) else dice.pick(firm.managers)
        day, percent, by_signatory = workday_between(dice, first, last), dice.between(7, 15), dice.chance(0.3)
        # Nobody haggles over a renewal that is known to be cancelled.
        if any(notice.day < day + timedelta(days=7) for notice in history.of(Notice, self.about)):
            return
        asked = ConcessionAsked(self.about, asker, place, day, True, percent, by_signatory, to=author)
        earlier: Statement = history.add(asked)
        less, is_taken_up = dice.pick((0, 0, 1, 2, 3, 4)), dice.chance(0.3)
        settled, day = history.settles(dice) or is_taken_up, next_workday(day)
        # What is refused or left open is what was asked for.
        percent -= less if settled else 0
        earlier = history.add(
            Concession(self.about, author, place, day, settled, percent, follows=earlier), "concession"
        )
        if is_taken_up:
            percent, settled = percent + dice.pick((-2, -1, 1, 2, 3)), history.settles(dice)
            corrected = Concession(self.about, author, place, next_workday(day), settled, percent, follows=earlier)
            history.add(corrected, "concession-corrected")


def write(history: History, scribe: Scribe) -> None:
    for cap in history.all(UpliftCap):
        scribe.say(cap, "uplift_cap", percent=f"{cap.percent}%")
    for floor in history.all(SeatFloor):
        scribe.say(floor, "seat_floor", seats=floor.seats)
    for moved in history.all(EndMoved):
        scribe.say(moved, "end_moved", date=moved.ends_on)
    for kind, key in ((RenewedEarly, "renewed_early"), (Notice, "notice"), (Withdrawal, "withdrawal")):
        for statement in history.all(kind):
            scribe.say(statement, key)
    for cut in history.all(SeatCut):
        scribe.say(cut, "seat_cut", seats=cut.seats)
    for sale in history.all(Sale):
        group = history.one(Client, sale.about).group
        scribe.say(sale, "sold", group=group and group.name, acquirer=sale.acquirer)
    for named in history.all(NewBuyer):
        scribe.say(named, "new_buyer", person=named.buyer.person)
    for cover in history.all(StandIn):
        scribe.say(cover, "delegation", person=cover.person, first=cover.first, last=cover.last)
    for granted in history.all(SectorConcession):
        scribe.say(granted, "sector_concession", sector=granted.about, percent=f"{granted.percent}%")
    for ended in history.all(ProductWithdrawn):
        product, successor = (history.one(Product, sku).name for sku in (ended.about, ended.successor))
        scribe.say(ended, "product_withdrawn", product=product, successor=successor)
    for asked in history.all(ConcessionAsked):
        _write_concessions(history, scribe, asked)


def _write_concessions(history: History, scribe: Scribe, asked: ConcessionAsked) -> None:
    signatory = contact_in(history, asked.about, "signatory")
    name = f"{signatory.person.name}'s firm" if asked.by_signatory else history.one(Client, asked.about).short_name
    scribe.say(asked, "concession_ask", client=name, percent=f"{asked.percent}%")
    for reply in history.of(Concession, asked.about):
        scribe.say(reply, "concession" if reply.follows is asked else "correction", percent=f"{reply.percent}%")
        if asked.by_signatory:
            scribe.needs(reply, "contacts", signatory.contact_id, "role")
