"""What clients have told the firm by mail, in passing: notice, fewer seats, a new owner, a new buyer."""

from dataclasses import dataclass
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, Contact, Role, contact_in
from arc_crm.assignments.history.contracts import Contract, RenewedEarly, SeatFloor, SeatsAdded, real_end
from arc_crm.assignments.history.facts import Fact, Facts
from arc_crm.assignments.history.firm import RenewalRules
from arc_crm.assignments.history.history import MARGIN, REMEMBERED_DAYS, History, workday_between
from arc_crm.core.dice import Dice

_VOICES_OF_TWINS: tuple[tuple[Role, bool], ...] = (
    ("signatory", False),
    ("signatory", False),
    ("buyer", True),
    ("admin", True),
)


@dataclass(frozen=True, eq=False)
class Letter(Fact):
    """Something that one of a client's people wrote."""

    in_passing = True
    sender: Contact
    sent_on: date
    settled: bool
    """Otherwise it is only being thought about."""


@dataclass(frozen=True, eq=False)
class Notice(Letter):
    """A client's word that it won't renew."""


@dataclass(frozen=True, eq=False)
class Withdrawal(Letter):
    """A client's word that it takes its notice back."""


@dataclass(frozen=True, eq=False)
class SeatCut(Letter):
    """A client's word that it will renew with only this many seats."""

    seats: int


@dataclass(frozen=True, eq=False)
class Sale(Letter):
    """The client has left its group."""

    acquirer: str


@dataclass(frozen=True, eq=False)
class NewBuyer(Letter):
    """A client's word that another of its people now does the buying."""

    buyer: Contact


@dataclass(frozen=True, eq=False)
class OptOut(Letter):
    """The sender wants no more marketing."""


def binds(letter: Letter) -> bool:
    """Whether a letter is settled and from the signatory, as it must be for what only the signatory can settle."""
    return letter.settled and letter.sender.role == "signatory"


def has_opted_out(facts: Facts, contact: Contact) -> bool:
    return any(opt_out.settled and opt_out.sender is contact for opt_out in facts.of(OptOut, contact.about))


def mail_began(history: History, client_id: str) -> date:
    """The first day of the client's mail. All of it is from the present term."""
    return max(history.day(-REMEMBERED_DAYS), history.one(Contract, client_id).starts_on + timedelta(days=7))


def draw(history: History) -> None:
    """Draws each client's letters: notice or a cut in seats, a sale, and a new buyer."""
    dice = history.dice.fork("letters")
    for client in history.all(Client):
        if not history.of(RenewedEarly, client.about):
            if history.happens(dice, 0.22):
                _notice(history, dice, client.about)
            elif history.happens(dice, 0.24):
                _seat_cut(history, dice, client.about)
        if client.group and history.happens(dice, 0.4):
            acquirer = f"{history.names.stem()} {dice.pick(('Capital', 'Partners', 'Ventures'))}"
            sender, settled = contact_in(history, client.about, dice.pick(("signatory", "buyer"))), dice.chance(0.6)
            sale = Sale(client.about, sender, _any_day(history, dice, client.about), settled, acquirer)
            history.add(sale, "subsidiary-sold", is_twin=not settled)
        if history.happens(dice, 0.16):
            _new_buyer(history, dice, client.about)


def _any_day(history: History, dice: Dice, client_id: str) -> date:
    return workday_between(dice, mail_began(history, client_id), history.day(-1))


def voice(history: History, dice: Dice, client_id: str) -> tuple[Contact, bool, bool]:
    """Draws who writes a letter on something that only the signatory can settle.

    Returns the sender, whether it is settled, and whether it is then a twin.
    """
    if dice.chance(0.6):
        return contact_in(history, client_id, "signatory"), True, False
    role, settled = dice.pick(_VOICES_OF_TWINS)
    return contact_in(history, client_id, role), settled, True


def _notice(history: History, dice: Dice, client_id: str) -> None:
    """Draws a client's notice, which may come too late or be withdrawn."""
    period = timedelta(days=history.one(RenewalRules).notice_days)
    too_late = real_end(history, client_id) - period + MARGIN
    if too_late < history.day(-4) and dice.chance(0.5):
        sent_on = workday_between(dice, too_late, history.day(-1))
        signatory = contact_in(history, client_id, "signatory")
        history.add(Notice(client_id, signatory, sent_on, settled=True), "notice", is_twin=True)
        return
    in_time = min(history.one(Contract, client_id).ends_on - period - MARGIN, history.day(-12))
    sender, settled, is_twin = voice(history, dice, client_id)
    sent_on = workday_between(dice, mail_began(history, client_id), in_time)
    history.add(Notice(client_id, sender, sent_on, settled), "notice", is_twin)
    if not is_twin and dice.chance(0.55):
        sender, settled, is_twin = voice(history, dice, client_id)
        later = workday_between(dice, sent_on + timedelta(days=7), history.day(-1))
        history.add(Withdrawal(client_id, sender, later, settled), "notice-withdrawn", is_twin)


def _seat_cut(history: History, dice: Dice, client_id: str) -> None:
    # It comes after any amendment to the seats, so that there is no doubt which of the two stands.
    amended = [addition.dated + MARGIN for addition in history.of(SeatsAdded, client_id)]
    sent_on = workday_between(dice, max([mail_began(history, client_id), *amended]), history.day(-1))
    floors = [floor.seats for floor in history.of(SeatFloor, client_id)]
    most = floors[0] if floors and dice.chance(0.8) else history.one(Contract, client_id).seats
    sender, settled, is_twin = voice(history, dice, client_id)
    cut = SeatCut(client_id, sender, sent_on, settled, most * dice.between(65, 93) // 100)
    history.add(cut, "seat-cut", is_twin)


def _new_buyer(history: History, dice: Dice, client_id: str) -> None:
    buyer = history.of(Contact, client_id)[-1]
    sender, settled = contact_in(history, client_id, dice.pick(("signatory", "buyer"))), dice.chance(0.6)
    letter = NewBuyer(client_id, sender, _any_day(history, dice, client_id), settled, buyer)
    history.add(letter, "new-buyer", is_twin=not settled)
