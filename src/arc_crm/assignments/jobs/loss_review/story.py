"""How the lost deals are drawn, and put into the records."""

from datetime import date, timedelta

from arc_crm.assignments.jobs.commissions.facts import WonDeal
from arc_crm.assignments.jobs.loss_review.facts import Debrief, Departure, LaterDeal, LossFigures, LostDeal
from arc_crm.assignments.jobs.loss_review.rules import DEBRIEF_IN
from arc_crm.authoring import (
    FIRM,
    MARGIN,
    PROJECTS,
    RIVALS,
    Client,
    Dice,
    History,
    OptOut,
    Scribe,
    add_user,
    contact_in,
    mail_began,
    workday_between,
)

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
_SHARE_WITH_A_LOSS = 0.4


def draw(history: History, dice: Dice) -> None:
    shuffled = dice.shuffled(_TRAITS)
    traits = {rival: shuffled[2 * number : 2 * number + 2] for number, rival in enumerate(RIVALS)}
    lines = "\n".join(f"- {rival.capitalize()} {' and '.join(theirs)}." for rival, theirs in traits.items())
    beatable = tuple(sorted(rival.capitalize() for rival in dice.sample(RIVALS, 3)))
    history.add(LossFigures(FIRM, lines, beatable, 100_000 * dice.between(5, 7)))
    # No client has both a recent win and a loss, so that "that project" can mean only one deal.
    buyers = {deal.client for deal in history.all(WonDeal)}
    for client in history.all(Client):
        if history.befalls(dice, _SHARE_WITH_A_LOSS) and client not in buyers:
            earliest = max(mail_began(history, client.about), history.day(-170))
            closed_on, contact = workday_between(dice, earliest, history.day(-50)), add_user(history, dice, client)
            amount, project, rival = 50_000 * dice.between(3, 30), dice.pick(PROJECTS), dice.pick(RIVALS)
            deal = LostDeal(history.new_id("deals"), client, project, amount, closed_on, contact, rival)
            history.file_under(history.add(deal), client.about)
            if history.happens(dice, 0.85):
                _debriefs(history, dice, deal, traits)
            _letters(history, dice, deal)
            if history.may_talk_of("plans", client.about, history.today) and history.happens(dice, 0.33):
                _later_deal(history, dice, deal)


def _day_after_losing(dice: Dice, deal: LostDeal) -> date:
    """Draws a day within a few weeks of the loss, so that one who is leaving is not still writing months later."""
    return workday_between(dice, deal.closed_on + MARGIN, deal.closed_on + timedelta(days=40))


def _debriefs(history: History, dice: Dice, deal: LostDeal, traits: dict[str, list[str]]) -> None:
    """Draws what one of the client's people said of who won, and perhaps a later correction."""
    client_id, place = deal.client.about, history.place(dice, DEBRIEF_IN)
    author = deal.contact if dice.chance(0.7) else contact_in(history, client_id, dice.pick(("buyer", "signatory")))
    first, second = sorted(_day_after_losing(dice, deal) for _ in range(2))

    def say(day: date, settled: bool, earlier: Debrief | None) -> Debrief:
        rival = dice.pick([name for name in RIVALS if name != (earlier.rival if earlier else deal.competitor)])
        is_described = dice.chance(0.5)
        called = _TRAITS[dice.pick(traits[rival])] if is_described else rival.capitalize()
        said = Debrief(
            deal.about, author.person, place, day, settled, rival, called, client_id=client_id, follows=earlier
        )
        return history.add(
            said, "rival-corrected" if earlier else "rival-described" if is_described else "debrief-differs"
        )

    is_taken_up = first + MARGIN < second and history.happens(dice, 0.45)
    earlier = say(first, history.settles(dice) or is_taken_up, None)
    if is_taken_up:
        say(second, history.settles(dice), earlier)


def _letters(history: History, dice: Dice, deal: LostDeal) -> None:
    """Draws whether the deal's contact leaves, and whether they or one who could take their place opt out."""
    about, writers = deal.client.about, [deal.contact] * 2
    if history.happens(dice, 0.55):
        successor, day = contact_in(history, about, "admin"), _day_after_losing(dice, deal)
        history.add(
            Departure(about, deal.contact.person, "mail", day, history.settles(dice), successor), "contact-left"
        )
        writers += [successor, successor, contact_in(history, about, "buyer")]
    if history.happens(dice, 0.5):
        writer = dice.pick(writers)
        letter = OptOut(about, writer.person, "mail", _day_after_losing(dice, deal), history.settles(dice))
        history.add(letter, "opted-out" if writer is deal.contact else "successor-opted-out")


def _later_deal(history: History, dice: Dice, deal: LostDeal) -> None:
    other = dice.pick([name for name in PROJECTS if name != deal.project])
    project, is_won = dice.weighted({(deal.project, True): 2, (deal.project, False): 1, (other, True): 2})
    # One that is won closes after the last quarter, and so is in nobody's commission.
    first, last = (-30, -1) if is_won else (10, 60)
    closes_on = workday_between(dice, history.day(first), history.day(last))
    history.add(LaterDeal(deal.about, history.new_id("deals"), project, is_won, closes_on), "since-bought", not is_won)


def write(history: History, scribe: Scribe) -> None:
    for deal in history.all(LostDeal):
        scribe.deal(deal.about, deal.client, deal.project, "closed_lost", deal.amount, deal.closed_on)
        contact = {"contact_id": deal.contact.contact_id, "contact": deal.contact.person.name}
        scribe.edit(deal, "deals", deal.about, competitor=deal.competitor, **contact)
        for later in history.of(LaterDeal, deal.about):
            stage, amount = "closed_won" if later.is_won else "proposal", 50_000 * scribe.dice.between(3, 30)
            scribe.deal(later.deal_id, deal.client, later.project, stage, amount, later.closes_on)
            scribe.needs(later, "deals", later.deal_id, "stage", stage)
    for debrief in history.all(Debrief):
        key, deal = "rival_corrected" if debrief.follows else "rival", history.one(LostDeal, debrief.about)
        scribe.say(debrief, key, rival=debrief.called, project=deal.project)
    for departure in history.all(Departure):
        scribe.say(departure, "departure", person=departure.successor.person)
