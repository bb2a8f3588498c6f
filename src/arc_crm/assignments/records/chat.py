"""The firm's chat. A reply names the first post of its thread, and often makes no sense without it."""

from datetime import date

from arc_crm.assignments.history.attendees import StandingOrder
from arc_crm.assignments.history.clients import Client, contact_in
from arc_crm.assignments.history.concessions import (
    Concession,
    ConcessionAsked,
    Delegation,
    ProductWithdrawn,
    Said,
    SectorConcession,
)
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.outage import EndCorrected
from arc_crm.assignments.history.wins import RateChanged, Seller
from arc_crm.assignments.records.builder import RecordsBuilder, clock, stamp
from arc_crm.assignments.records.texts import Slots, ordinary
from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice

_THREADS_A_CLIENT = {"deal-desk": 0.8, "sales": 1.6, "finance": 0.7, "support": 0.7, "random": 0.1}


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("chat")
    _announcements(builder, dice)
    for ask in history.all(ConcessionAsked):
        _concessions(builder, dice, ask)
    scripts = ordinary("chat")["thread"]
    for channel, rate in _THREADS_A_CLIENT.items():
        of_channel = [script for script in scripts if script["channel"] == channel]
        for _ in range(round(rate * history.size.clients * history.size.chatter)):
            _ordinary(builder, dice, dice.pick(of_channel))
    # An announcement is made once.
    for script in scripts:
        if script["channel"] == "announcements" and dice.chance(history.size.chatter):
            _ordinary(builder, dice, script)
    builder.order("posts", "posted_at")


def _post(
    builder: RecordsBuilder, channel: str, posted_at: str, author: Person, text: str, first: Record | None = None
) -> Record:
    """Adds a post, and returns it. If `first` is given, it is a reply in the thread which that post began."""
    reply_to = first["post_id"] if first else None
    return builder.add("posts", channel=channel, posted_at=posted_at, author=author.name, reply_to=reply_to, text=text)


def _some_time(dice: Dice, day: date) -> str:
    return stamp(day, dice.between(8 * 60, 18 * 60))


def post(builder: RecordsBuilder, dice: Dice, channel: str, day: date, author: Person, text: str) -> Record:
    """Adds a post that begins a thread, at some time of that day, and returns it."""
    return _post(builder, channel, _some_time(dice, day), author, text)


def _announcements(builder: RecordsBuilder, dice: Dice) -> None:
    history = builder.history

    def announce(said: Said, key: str, channel: str = "announcements", **slots: str) -> None:
        words = builder.word(dice, key, said.settled, **slots)
        row = post(builder, dice, channel, said.said_on, said.author, words)
        builder.tells(said, "posts", row, "text", words)

    for away in history.all(Delegation):
        announce(
            away, "delegation", person=away.delegate.name, first=spell_date(away.first), last=spell_date(away.last)
        )
    for concession in history.all(SectorConcession):
        announce(concession, "sector_concession", sector=concession.about, percent=f"{concession.percent}%")
    for end in history.all(ProductWithdrawn):
        product, successor = (history.one(Product, sku).name for sku in (end.about, end.successor))
        announce(end, "product_withdrawn", product=product, successor=successor)
    for rate in history.all(RateChanged):
        seller = history.one(Seller, rate.about)
        announce(rate, "rate", person=seller.name, percent=f"{rate.percent}%", date=spell_date(rate.since))
    for order in history.all(StandingOrder):
        announce(order, "standing_order", sector=order.about, person=order.owner.name)
    for corrected in history.all(EndCorrected):
        announce(corrected, "outage_end", "support", cluster=corrected.about, time=clock(corrected.ended))


def _concessions(builder: RecordsBuilder, dice: Dice, ask: ConcessionAsked) -> None:
    """Writes the thread of a request for a concession. To know a reply takes every post before it too."""
    history = builder.history
    signatory = contact_in(history, ask.about, "signatory")
    name = f"{signatory.person.name}'s firm" if ask.by_signatory else history.one(Client, ask.about).short_name
    asked = builder.word(dice, "concession_ask", client=name, percent=f"{ask.percent}%")
    first = post(builder, dice, "deal-desk", ask.said_on, ask.author, asked)
    builder.tells(ask, "posts", first, "text", asked)
    if ask.by_signatory:
        builder.sources[ask] += builder.sources[signatory]
    earlier: Said = ask
    for reply in history.of(Concession, ask.about):
        words = builder.word(
            dice, "concession" if earlier is ask else "correction", reply.settled, percent=f"{reply.percent}%"
        )
        row = _post(builder, "deal-desk", _some_time(dice, reply.said_on), reply.author, words, first)
        builder.sources[reply] = list(builder.sources[earlier])
        builder.tells(reply, "posts", row, "text", words)
        earlier = reply


def _ordinary(builder: RecordsBuilder, dice: Dice, script: Record) -> None:
    """Writes a thread that tells no fact, from a script, on any client and any day."""
    history, firm = builder.history, builder.history.one(Firm)
    client, day = dice.pick(history.all(Client)), workday_between(dice, history.day(-REMEMBERED_DAYS), history.day(-1))
    voices = {
        "manager": client.owner,
        "director": firm.director,
        "deputy": dice.pick(firm.deputies),
        "finance": firm.controller,
        "support": dice.pick(firm.support),
        "product": firm.product_head,
        "ops": firm.operations,
    }
    slots, minute = Slots(history, dice, client, day), dice.between(8 * 60, 16 * 60)
    first: Record | None = None
    for voice, variants in zip(script["voices"], script["messages"], strict=True):
        row = _post(builder, script["channel"], stamp(day, minute), voices[voice], slots.fill(variants), first)
        if first is None:
            first = row
        minute += dice.between(2, 70)
