"""The services deals that were lost: to whom, and whether there is anyone to win back."""

from dataclasses import dataclass
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, Contact, add_user, contact_in
from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.history import MARGIN, History, workday_between
from arc_crm.assignments.history.letters import Letter, OptOut, mail_began
from arc_crm.assignments.history.wins import PROJECTS, CommissionRules, WonDeal
from arc_crm.assignments.systems.tables import RIVALS
from arc_crm.core.dice import Dice

_TRAITS = {
    "is based in Rotterdam": "that Dutch outfit",
    "was founded by two sisters": "the firm the two sisters started",
    "sponsors a cycling team": "the people whose name is on the cycling jerseys",
    "charges by the site": "the ones who bill you per site",
    "is owned by a bank": "that company the bank bought",
    "has an owl for its logo": "the ones with the owl on everything",
    "is a workers' co-operative": "the firm that belongs to its own staff",
    "began in a university": "that university spin-off",
    "works from a converted brewery": "the crowd in the old brewery",
    "has orange vans": "that lot who turn up in orange vans",
}
"""How the handbook describes a rival, and how a client would."""
_SHARE_WITH_A_LOSS = 0.35


@dataclass(frozen=True, eq=False)
class LossRules(Fact):
    """The rules on lost deals: how each rival is described, and which can be beaten."""

    in_crm = True
    traits: dict[str, list[str]]
    """By rival, how the handbook describes it."""
    beatable: tuple[str, ...]
    """The rivals from which a deal may be won back."""


@dataclass(frozen=True, eq=False)
class LostDeal(Fact):
    """A lost deal as the CRM has it. It is about its own id, and is filed under its client's."""

    in_crm = True
    client: Client
    project: str
    amount: int
    closed_on: date
    contact: Contact
    competitor: str

    @property
    def name(self) -> str:
        return f"{self.client.short_name}: {self.project}"

    @property
    def short_name(self) -> str:
        return self.client.short_name


@dataclass(frozen=True, eq=False)
class Debrief(Fact):
    """What the deal's contact said on a call of who got the work. If it isn't settled, that rival didn't."""

    in_passing = True
    said_on: date
    settled: bool
    rival: str
    called: str
    """The rival's name, or a description."""
    is_correction: bool


@dataclass(frozen=True, eq=False)
class Departure(Letter):
    """A contact's word that they are leaving, and of who takes over."""

    successor: Contact


@dataclass(frozen=True, eq=False)
class LaterDeal(Fact):
    """Another services deal with the same client. It is about the lost one."""

    deal_id: str
    project: str
    is_won: bool
    closes_on: date


def called(history: History, dice: Dice, rival: str) -> str:
    """Draws what a client calls the rival: its name, or a description."""
    return _TRAITS[dice.pick(history.one(LossRules).traits[rival])] if dice.chance(0.5) else rival.capitalize()


def day_after_losing(dice: Dice, deal: LostDeal) -> date:
    """Draws a day after the deal was lost.

    It is within a few weeks, so that one who says that they are leaving is not still writing months later.
    """
    return workday_between(dice, deal.closed_on + MARGIN, deal.closed_on + timedelta(days=40))


def draw(history: History) -> None:
    """Draws the rivals' traits, the lost deals, and what followed each."""
    dice = history.dice.fork("losses")
    traits = dice.shuffled(_TRAITS)
    described = {rival: traits[2 * number : 2 * number + 2] for number, rival in enumerate(RIVALS)}
    history.add(LossRules(FIRM, described, tuple(sorted(dice.sample(RIVALS, 3)))))
    for client in history.all(Client):
        earliest = max(mail_began(history, client.about), history.day(-170))
        # No client has both a recent win and a loss, so that "that project" can mean only one deal.
        if history.befalls(dice, _SHARE_WITH_A_LOSS) and not history.of(WonDeal, client.about):
            closed_on, contact = workday_between(dice, earliest, history.day(-50)), add_user(history, dice, client)
            amount, project, rival = 25_000 * dice.between(6, 60), dice.pick(PROJECTS), dice.pick(RIVALS)
            deal = LostDeal(history.new_id("deals"), client, project, amount, closed_on, contact, rival)
            history.file_under(history.add(deal), client.about)
            _debriefs(history, dice, deal)
            _letters(history, dice, deal)
            if history.happens(dice, 0.2):
                _later_deal(history, dice, deal)


def _debriefs(history: History, dice: Dice, deal: LostDeal) -> None:
    """Draws what the deal's contact said on calls of who won, and perhaps a later correction."""
    first, second = sorted(day_after_losing(dice, deal) for _ in range(2))

    def say(day: date, winner: str, is_correction: bool) -> str:
        """Adds a debrief about a rival other than the winner. Returns who the winner then is."""
        rival, settled = dice.pick([name for name in RIVALS if name != winner]), dice.chance(0.65)
        words = called(history, dice, rival)
        if is_correction:
            name = "rival-corrected"
        elif words.lower() == rival:
            name = "debrief-differs"
        else:
            name = "rival-described"
        history.add(Debrief(deal.about, day, settled, rival, words, is_correction), name, not settled)
        return rival if settled else winner

    winner = deal.competitor
    if history.happens(dice, 0.7):
        winner = say(first, winner, False)
    elif dice.chance(0.6):
        history.add(Debrief(deal.about, first, True, winner, called(history, dice, winner), False))
    if first < second and any(call.settled for call in history.of(Debrief, deal.about)) and history.happens(dice, 0.7):
        say(second, winner, True)


def _letters(history: History, dice: Dice, deal: LostDeal) -> None:
    """Draws whether the deal's contact leaves, and whether they or their successor opt out."""
    client_id, reachable = deal.client.about, deal.contact
    writers = [deal.contact]
    if history.happens(dice, 0.55):
        successor, settled = contact_in(history, client_id, "admin"), dice.chance(0.65)
        leaving = Departure(client_id, deal.contact, day_after_losing(dice, deal), settled, successor)
        history.add(leaving, "contact-left", not settled)
        reachable = successor if settled else reachable
        writers += [successor] * 2
    if history.happens(dice, 0.45):
        letter = OptOut(client_id, dice.pick(writers), day_after_losing(dice, deal), dice.chance(0.65))
        name = "opted-out" if letter.sender is deal.contact else "successor-opted-out"
        history.add(letter, name, not letter.settled or letter.sender is not reachable)


def _later_deal(history: History, dice: Dice, deal: LostDeal) -> None:
    other = dice.pick([name for name in PROJECTS if name != deal.project])
    project, is_won = dice.weighted({(deal.project, True): 3, (deal.project, False): 1, (other, True): 1})
    # It closes after the quarter, and so is in nobody's commission.
    earliest = max(history.one(CommissionRules).last, deal.closed_on + timedelta(days=20)) + MARGIN
    if is_won:
        closes_on = workday_between(dice, earliest, history.day(-1))
    else:
        closes_on = workday_between(dice, history.day(10), history.day(60))
    later = LaterDeal(deal.about, history.new_id("deals"), project, is_won, closes_on)
    history.add(later, "since-bought", not is_won or project != deal.project)
