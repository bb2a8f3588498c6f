"""Whom a deal was lost to, and whom to enrol for it, by the facts and the house rules."""

from collections.abc import Iterator

from arc_crm.assignments.jobs.loss_review import rules
from arc_crm.assignments.jobs.loss_review.facts import Debrief, Departure, LaterDeal, LossFigures, LostDeal
from arc_crm.authoring import Call, Contact, Facts, OptOut, Person, contact_in, contact_of

SET_COMPETITOR, ENROL = "crm.deals.set_competitor", "crm.campaigns.enrol"


def decide(facts: Facts, deal_id: str) -> list[Call]:
    deal = facts.one(LostDeal, deal_id)
    calls = correction(facts, deal)
    if not may_be_won_back(facts, deal):
        facts.explain("It is not one to win back.")
    elif person := _to_enrol(facts, deal):
        facts.explain(f"{person.name} is the one to enrol.")
        is_the_deals = person is deal.contact.person
        calls.append(enrol(deal, deal.contact if is_the_deals else contact_of(facts, deal.client.about, person)))
    else:
        facts.explain("There is nobody to enrol.")
    return calls


def correction(facts: Facts, deal: LostDeal) -> list[Call]:
    """The write that puts the deal's competitor right, if it is wrong."""
    winner = _winner(facts, deal)
    facts.explain(f"It was lost to {winner.capitalize()}.")
    return [] if winner == deal.competitor else [set_competitor(deal, winner)]


def set_competitor(deal: LostDeal, rival: str) -> Call:
    return Call(SET_COMPETITOR, {"deal_id": deal.about, "competitor": rival})


def enrol(deal: LostDeal, contact: Contact) -> Call:
    return Call(ENROL, {"deal_id": deal.about, "contact_id": contact.contact_id})


def winners_named(facts: Facts, deal: LostDeal) -> list[str]:
    """The rivals that have been named as the winner in a way that counts, the earliest first."""
    return [
        debrief.rival
        for debrief in facts.settled(Debrief, deal.about)
        if debrief.place == facts.rule(rules.DEBRIEF_IN)
        and (debrief.author is deal.contact.person or facts.rule(rules.DEBRIEF_FROM) == "anyone")
        and (debrief.called.lower() == debrief.rival or facts.rule(rules.DESCRIPTIONS) == "count")
    ]


def _winner(facts: Facts, deal: LostDeal) -> str:
    named = winners_named(facts, deal) or [deal.competitor]
    return named[-1] if len(named) > 1 and facts.rule(rules.TWO_RIVALS) == "last" else named[0]


def may_be_won_back(facts: Facts, deal: LostDeal) -> bool:
    figures = facts.one(LossFigures)
    if _winner(facts, deal).capitalize() not in figures.beatable:
        return False
    is_left_out = {"large": deal.amount < figures.least_minor, "not training": deal.project == "training package"}
    if any(is_left_out.values()) and is_left_out.get(facts.rule(rules.WORTH_WINNING_BACK)):
        return False
    return not any(
        {"same work": later.project == deal.project, "any work": True}.get(facts.rule(rules.SINCE_BOUGHT))
        for later in facts.of(LaterDeal, deal.about)
        if later.is_won
    )


def in_line(facts: Facts, deal: LostDeal) -> Iterator[Person]:
    """Yields who could be enrolled for the deal. Each after the first is asked for only if those before opted out."""
    client_id, leaving = deal.client.about, facts.settled(Departure, deal.client.about)
    if not leaving:
        yield deal.contact.person
    elif (instead := facts.rule(rules.WHEN_LEAVING)) == "nobody":
        return
    else:
        yield (leaving[0].successor if instead == "successor" else contact_in(facts, client_id, "buyer")).person
    if facts.rule(rules.WHEN_OPTED_OUT) == "buyer":
        yield contact_in(facts, client_id, "buyer").person


def has_opted_out(facts: Facts, client_id: str, person: Person) -> bool:
    return any(letter.author is person for letter in facts.settled(OptOut, client_id))


def _to_enrol(facts: Facts, deal: LostDeal) -> Person | None:
    return next(
        (person for person in in_line(facts, deal) if not has_opted_out(facts, deal.client.about, person)), None
    )
