"""How today's requests are drawn. The inbox holds only the messages about a task's own cases."""

from collections.abc import Iterator, Sequence

from arc_crm.assignments.jobs.inbox.facts import (
    OF_FINANCE,
    Addressee,
    AlreadyDone,
    Ask,
    AskedByAnother,
    Misnamed,
    TakenBack,
    Work,
)
from arc_crm.assignments.jobs.inbox.rules import may_ask
from arc_crm.assignments.jobs.loss_review.facts import Debrief, LostDeal
from arc_crm.assignments.jobs.outage_credits.facts import OutageFigures
from arc_crm.assignments.jobs.outage_credits.story import was_a_client_then
from arc_crm.assignments.jobs.renewal_book import decide as renewals
from arc_crm.authoring import RIVALS, Client, Contract, Dice, Firm, History, Invoice, Scribe, contact_in

FollowUp = TakenBack | Addressee | Misnamed | AlreadyDone
_FEW_CLIENTS = 20
"""A company with fewer is asked about lost deals alone, since that work needs the fewest tools."""


def draw(history: History, dice: Dice) -> None:
    clients = dice.shuffled(history.all(Client))
    # A fifth are asked nothing, so that a request can name one of them by mistake.
    unasked, asked = clients[: len(clients) // 5], clients[len(clients) // 5 :]
    strangers = {client: _works(history, client) for client in unasked}
    for client in asked:
        if works := _works(history, client):
            _ask(history, dice, client, dice.pick(works), strangers)


def _works(history: History, client: Client) -> list[Work]:
    """The kinds of work that could be asked for about this client."""
    lost = history.of(LostDeal, client.about)
    possible: dict[Work, bool] = {"loss": bool(lost)}
    if history.size.clients < _FEW_CLIENTS:
        # Nobody at the client must have said otherwise.
        possible["rival"] = bool(lost) and not history.of(Debrief, lost[0].about)
    else:
        possible["renewal"] = history.one(Contract, client.about).is_ending
        possible["credit"] = any(bill.is_long_due and not bill.paid_on for bill in history.of(Invoice, client.about))
        possible["outage"] = was_a_client_then(history, client.about)
    return [work for work, is_possible in possible.items() if is_possible]


def _ask(history: History, dice: Dice, client: Client, work: Work, strangers: dict[Client, list[Work]]) -> None:
    """Draws one request and any twist in it. `strangers` are the clients that it could name by mistake, once each."""
    firm, about, named = history.one(Firm), client.about, client
    sender = firm.controller if work in OF_FINANCE else client.owner
    other = next((stranger for stranger, works in strangers.items() if work in works), None)
    twists = {"no-say": 2, "request-withdrawn": 2, "request-amended": 1 if other else 0}
    twists |= {"already-done": 3, "same-record": 6} if work == "renewal" else {}
    twist = dice.weighted(twists) if history.happens(dice, 0.6) else None
    later_id, is_real = history.new_id("messages"), history.settles(dice)
    if twist == "no-say":
        senders = {"manager": dice.pick([manager for manager in firm.managers if manager is not client.owner])}
        senders |= {"director": firm.director, "lead": dice.pick(firm.leads)}
        role = dice.pick([*senders, "owner" if work in OF_FINANCE else "manager"])
        sender = senders.get(role, client.owner)
        history.add(AskedByAnother(about, role), twist, may_ask(history.view(), role, work))
    elif twist == "request-withdrawn":
        history.add(TakenBack(about, sender, "inbox", history.today, is_real, later_id), twist)
    elif twist == "request-amended" and other:
        history.add(Misnamed(about, later_id, is_real, client, other), twist, not is_real)
        named = other if is_real else client
        del strangers[other]
    elif twist == "already-done":
        history.add(AlreadyDone(about, later_id, is_real), twist, not is_real)
    elif twist == "same-record":
        contact = contact_in(history, about, "signatory")
        history.add(Addressee(about, sender, "inbox", history.today, is_real, later_id, contact), twist)
    others = [name for name in RIVALS if name not in [deal.competitor for deal in history.of(LostDeal, about)]]
    rival = dice.pick(others) if work == "rival" else ""
    history.add(Ask(about, history.new_id("messages"), sender, work, named, rival))


def follow_ups(history: History, client_id: str) -> list[FollowUp]:
    """The later messages about this client."""
    rumours = [done for done in history.of(AlreadyDone, client_id) if not done.is_so]
    of = history.of
    return [*of(TakenBack, client_id), *of(Addressee, client_id), *of(Misnamed, client_id), *rumours]


def write_inputs(history: History, scribe: Scribe, client_ids: Sequence[str]) -> None:
    """Writes the messages about these clients, and the row of each renewal that has been dealt with already."""
    messages = [message for client_id in client_ids for message in _messages(history, scribe, client_id)]
    for minute, fact, text in sorted(messages, key=lambda message: (message[0], message[1].message_id)):
        sender, at = history.one(Ask, fact.about).sender.name, f"{history.today} {minute // 60:02}:{minute % 60:02}"
        scribe.row(fact, "messages", text=text, message_id=fact.message_id, received_at=at, sender=sender)
    for client_id in client_ids:
        ask = history.one(Ask, client_id)
        for relayed in history.of(AskedByAnother, client_id):
            scribe.needs(relayed, "messages", ask.message_id, "sender", ask.sender.name)
        for done in (note for note in history.of(AlreadyDone, client_id) if note.is_so):
            (call,) = renewals.decide(history.view(), client_id)
            renewal_id = call.arguments["contract_id"].replace("CTR", "RNW")
            outcome = "quoted" if call.tool == renewals.DRAFT else "declined"
            scribe.row(done, "renewals", **call.arguments, renewal_id=renewal_id, outcome=outcome)


def _messages(history: History, scribe: Scribe, client_id: str) -> Iterator[tuple[int, Ask | FollowUp, str]]:
    """Yields each message about a client: its minute of the day, the fact that it tells, and its text."""
    ask, minute = history.one(Ask, client_id), scribe.dice.between(7 * 60, 9 * 60)
    slots = {"incident": history.one(OutageFigures).incident, "rival": ask.rival.capitalize()}
    yield minute, ask, scribe.words(f"{ask.work}_ask", client=ask.named.short_name, **slots)
    for later in follow_ups(history, client_id):
        match later:
            case TakenBack():
                key, is_real = "ask_withdrawn", later.settled
            case Addressee():
                key, is_real, slots["person"] = "addressee", later.settled, later.contact.person.name
            case Misnamed():
                key, is_real, slots["other"] = "ask_amended", later.is_a_slip, later.other.short_name
            case AlreadyDone():
                key, is_real = "done_rumour", True
        text = scribe.words(
            key if is_real else f"{key}_twin", client=history.one(Client, client_id).short_name, **slots
        )
        yield minute + scribe.dice.between(10, 110), later, text
