"""What colleagues might ask about each client today. The inbox holds only the messages that a request is about."""

from dataclasses import dataclass
from typing import Literal

from arc_crm.assignments.history.clients import Client, Contact, contact_in
from arc_crm.assignments.history.contracts import is_in_season
from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.losses import Debrief, LostDeal
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.outage import was_a_client_then
from arc_crm.assignments.systems.tables import RIVALS
from arc_crm.core.dice import Dice

Work = Literal["renewal", "credit", "outage", "loss", "rival"]
"""For a lost deal, `loss` asks who won it, and `rival` says who did."""
_FEW_CLIENTS = 20
"""A company with fewer is asked about lost deals alone, since that work needs the fewest tools."""


@dataclass(frozen=True, eq=False)
class InboxRules(Fact):
    """The people that the handbook's article on the inbox names."""

    in_crm = True
    director: Person
    controller: Person


@dataclass(frozen=True, eq=False)
class Ask(Fact):
    """A request as it was first written. It is about the client that was meant."""

    in_crm = True
    message_id: str
    sender: Person
    work: Work
    named: Client
    rival: str = ""


@dataclass(frozen=True, eq=False)
class AskedByAnother(Fact):
    """The request is not from the colleague whose work it is."""

    sender: Person


@dataclass(frozen=True, eq=False)
class FollowUp(Fact):
    """A later message from the request's sender."""

    message_id: str
    settled: bool


@dataclass(frozen=True, eq=False)
class TakenBack(FollowUp):
    """A follow-up that withdraws the request."""


@dataclass(frozen=True, eq=False)
class Misnamed(FollowUp):
    """A follow-up on which client was meant. If it is settled, the request named `other` by mistake."""

    meant: Client
    other: Client


@dataclass(frozen=True, eq=False)
class Addressee(FollowUp):
    """A follow-up that says to whom the renewal's quote should go."""

    contact: Contact


@dataclass(frozen=True, eq=False)
class AlreadyDone(FollowUp):
    """The renewal has been dealt with. If it isn't settled, a message only wonders whether it has."""


def draw(history: History) -> None:
    """Draws a request about most clients, some with a complication or its twin."""
    dice, firm = history.dice.fork("inbox"), history.one(Firm)
    history.add(InboxRules(FIRM, firm.director, firm.controller))
    clients = dice.shuffled(history.all(Client))
    # A fifth are asked nothing, so that a request can name one of them by mistake.
    unasked, asked = clients[: len(clients) // 5], clients[len(clients) // 5 :]
    strangers: dict[Work, list[Client]] = {}
    for client in unasked:
        for work in _works(history, client):
            strangers.setdefault(work, []).append(client)
    for client in asked:
        if works := _works(history, client):
            work = dice.pick(works)
            _ask(history, dice, client, work, strangers.get(work, []))


def _works(history: History, client: Client) -> list[Work]:
    """The kinds of work that could be asked for about this client."""
    lost = history.of(LostDeal, client.about)
    possible: dict[Work, bool] = {"loss": bool(lost)}
    if history.size.clients < _FEW_CLIENTS:
        # No call must say otherwise.
        possible["rival"] = bool(lost) and not history.of(Debrief, lost[0].about)
    else:
        possible["renewal"] = is_in_season(history, client.about)
        possible["credit"] = True
        possible["outage"] = was_a_client_then(history, client.about)
    return [work for work, is_possible in possible.items() if is_possible]


def _ask(history: History, dice: Dice, client: Client, work: Work, strangers: list[Client]) -> None:
    """Draws one request and any twist in it. `strangers` are the clients that it could name by mistake."""
    firm, about, named = history.one(Firm), client.about, client
    sender = firm.controller if work in ("credit", "outage") else client.owner
    twists = ["no-say", "request-withdrawn"]
    if strangers:
        twists.append("request-amended")
    if work == "renewal":
        twists += ["already-done", "same-record"]
    twist = dice.pick(twists) if history.happens(dice, 0.6) else None
    is_real, later_id = dice.chance(0.55), history.new_id("messages")
    match twist:
        case "no-say":
            sender = dice.pick([other for other in firm.managers if other is not sender]) if is_real else firm.director
            history.add(AskedByAnother(about, sender), twist, not is_real)
        case "request-withdrawn":
            history.add(TakenBack(about, later_id, is_real), twist, not is_real)
        case "request-amended":
            other = dice.pick(strangers)
            history.add(Misnamed(about, later_id, is_real, client, other), twist, not is_real)
            named = other if is_real else client
        case "already-done":
            history.add(AlreadyDone(about, later_id, is_real), twist, not is_real)
        case "same-record":
            contact = contact_in(history, about, "signatory")
            history.add(Addressee(about, later_id, is_real, contact), twist, not is_real)
    others = [name for name in RIVALS if name not in [deal.competitor for deal in history.of(LostDeal, about)]]
    rival = dice.pick(others) if work == "rival" else ""
    history.add(Ask(about, history.new_id("messages"), sender, work, named, rival))
