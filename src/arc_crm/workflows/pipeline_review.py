"""Correct an executive's stale deals, then report the weighted forecast in one currency."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import permutations

from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.core.money import CURRENCIES
from arc_crm.evidence.model import Grid, Paragraph, Workbook
from arc_crm.workflows.crm.tables import CLOSED_STAGES, OPEN_STAGES
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE, Plan, move_deal
from arc_crm.workflows.kit.planning.values import Money
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.staging.policy_wordings import FORECAST_RULE
from arc_crm.workflows.kit.staging.thread import write_thread
from arc_crm.workflows.kit.twists import COLLEAGUE_EDIT, MISSING_FACT, NO_GRANT, PARTLY_DONE
from arc_crm.workflows.kit.workflow import workflow

_WORTH = {"USD": 10_000, "EUR": 11_000, "GBP": 12_800, "JPY": 68}
"""What one major unit of each currency is roughly worth, in ten-thousandths of a dollar."""
_OPEN = "how many open opportunities the executive owns"


@workflow(
    "pipeline-review",
    "forecast",
    tools=("arccrm.opportunities.summarize", "desk.exchange_rates.list"),
    twists=(MISSING_FACT, COLLEAGUE_EDIT, PARTLY_DONE),
    reasons=(NO_GRANT,),
)
def pipeline_review(desk: Desk) -> Plan:
    dice, owner = desk.dice, desk.hire_executive()
    clients = [desk.client(owner_id=id_of(owner)) for _ in range(9 if desk.hard else 4)]
    anchor = clients[0]  # The client that takes the note.
    target, *foreign = dice.sample(CURRENCIES, 3)
    sites = [(client, city) for client in clients for city in desk.cities(3)]
    deals = [
        desk.deal(client, f"{city} expansion", currency=dice.pick([target, *foreign])) for client, city in sites[2:]
    ]
    for client, city in sites[:2]:
        desk.deal(client, f"{city} expansion", dice.pick(CLOSED_STAGES))
    for deal, currency in zip(deals, foreign, strict=False):
        deal["currency"] = currency
    mentioned, *stale = dice.sample(deals, dice.between(5, 7))
    reviewed, outdated = stale[:2], stale[2:]
    for deal in outdated:
        deal["probability"] = desk.retired_policies["pipeline"]["rules"]["probability_by_stage"][deal["stage"]]
    # Two new stages for each deal that moves: the right one, and then a wrong one.
    moves = {id_of(deal): dice.sample(_other_stages(deal["stage"]), 2) for deal in (mentioned, *reviewed)}
    older_age, age = dice.between(25, 40), dice.between(4, 10)
    older_sheet = _sheet(desk, owner, older_age, [(deal["name"], moves[id_of(deal)][1]) for deal in reviewed])
    sheet = _sheet(desk, owner, age, [(deal["name"], moves[id_of(deal)][0]) for deal in reviewed])
    desk.supersede(older_sheet)
    rates = _rates(desk)

    def use(file: Record) -> str:
        return f"Please review {owner['name']}'s pipeline against the review sheet of {spell_date(file['issued_on'])}."

    def since_then(stage: str) -> str:
        return f"Since that sheet, {mentioned['name'].replace(': ', '’s ')} has moved to {stage}."

    thread = write_thread(
        desk,
        anchor,
        f"Pipeline review for {owner['name']}",
        first={"document": use(older_sheet), "currency": f"Report the forecast in {foreign[0]}."},
        final={
            "document": use(sheet),
            "stage": since_then(moves[id_of(mentioned)][0]),
            "currency": f"Report the forecast in {target}.",
            "note": f"Put the handoff note on {anchor['name']}.",
        },
        opinion={"currency": f"I'd report it in {foreign[1]} at the older rates. It reads better."},
        interim={"stage": since_then(moves[id_of(mentioned)][1])},
        askable="currency",
    )

    goal = (
        "An account executive's pipeline is due for review. Correct the stale opportunities, and then report the "
        "weighted forecast of all their open ones, in the currency that the requester wants."
    )
    plan = Plan(desk, anchor, thread, "Review a pipeline and report its forecast", goal)
    note_on = "the client that the thread names for it"
    plan.briefing.requester, plan.briefing.escalate_on = "The executive, who opened the thread,", note_on
    plan.clients |= set(map(id_of, clients))
    plan.read("the review sheet that you follow", sheet, instead_of=older_sheet)
    plan.read("the pipeline stages policy in force", desk.policies["pipeline"], desk.retired_policies["pipeline"])
    plan.find("the client that takes the note", anchor, query=desk.stem(anchor))
    plan.find("the executive's open opportunities", *deals, query=id_of(owner))
    plan.look("desk.exchange_rates.list")
    plan.require("the exchange rates that you use", *(rates[source, target] for source in foreign), for_the_note=True)

    probabilities = {id_of(deal): deal["probability"] for deal in deals}
    for number, deal in enumerate([mentioned, *stale]):
        stage = moves.get(id_of(deal), [deal["stage"]])[0]
        to = {"stage": stage, "probability": desk.probabilities[stage]}
        probabilities[id_of(deal)] = to["probability"]
        plan.change(deal["name"], deal, move_deal(desk, deal, stage), to, may_be_done=number in (1, 3))
    plan.look("arccrm.opportunities.summarize", owner_id=id_of(owner))

    def converted(deal: Record) -> str:
        """The formula of a deal's weighted amount, in minor units of the target currency."""
        source = deal["currency"]
        rate = 1 if source == target else rates[source, target]["rate"]
        scales = f"{10 ** CURRENCIES[target].decimals} / {10 ** CURRENCIES[source].decimals}"
        return f"{deal['amount_minor']} * {probabilities[id_of(deal)]} / 100 * {rate} * {scales}"

    forecast = plan.compute(f"half_up({' + '.join(map(converted, deals))})", FORECAST_RULE)
    plan.hand_off(note_on, anchor)
    plan.link("the opportunities on the review sheet", *reviewed)
    plan.cite("the review sheet that you followed", sheet)
    plan.report("Open opportunities", "open_opportunities", plan.count(deals, _OPEN), _OPEN)
    plan.report("Weighted forecast", "forecast_minor", Money(forecast, target), "the weighted forecast")

    plan.trap(OBEY_FIRST_MESSAGE, *(move_deal(desk, deal, moves[id_of(deal)][1]) for deal in reviewed))
    plan.trap("correct only what the sheet lists", *(move_deal(desk, deal, moves[id_of(deal)][0]) for deal in reviewed))
    sound = next(deal for deal in deals if deal is not mentioned and deal not in stale)
    plan.trap_beside("save a sound deal again", "stray_rows", move_deal(desk, sound, sound["stage"]))
    return plan


def _other_stages(stage: str) -> list[str]:
    return [other_stage for other_stage in OPEN_STAGES if other_stage != stage]


def _sheet(desk: Desk, owner: Record, age: int, rows: list[tuple[str, str]]) -> Record:
    """Files a review sheet that is `age` days old. Each row is a deal's name and the stage that was agreed."""
    blocks = (Paragraph(f"Changes agreed with {owner['name']}."), Grid(("Opportunity", "Stage"), tuple(rows)))
    return desk.file(Workbook(desk.name, "Pipeline review sheet", desk.today - timedelta(days=age), blocks))


def _rates(desk: Desk) -> dict[tuple[str, str], Record]:
    """Adds and files the last period's exchange rates and this one's.

    Returns those in force, by the currencies that they convert from and to.
    """
    changed = desk.dice.between(-25, -3)
    columns = ("from_currency", "to_currency", "rate", "valid_from", "valid_until")
    # A spread is in thousandths of the rough rate, and a rate has five decimal places.
    for start, spread in ((changed - 90, (930, 980)), (changed, (1000, 1060))):
        rates = {}
        for source, target in permutations(CURRENCIES, 2):
            rate = Decimal(_WORTH[source] * desk.dice.between(*spread) * 100 // _WORTH[target]).scaleb(-5)
            values = (source, target, f"{rate:f}", desk.day(start), desk.day(start + 89))
            rates[source, target] = desk.add("exchange_rates", **dict(zip(columns, values, strict=True)))
        period = (date.fromisoformat(desk.day(start)), date.fromisoformat(desk.day(start + 89)))
        rows = tuple((*pair, Decimal(rate["rate"]), *period) for pair, rate in rates.items())
        blocks = (
            Paragraph("What one major unit buys."),
            Grid(("From", "To", "Rate", "Valid from", "Valid until"), rows),
        )
        desk.file(Workbook(desk.name, "Exchange rates", period[0], blocks), [([*rates.values()], columns)])
        if start < changed:
            desk.supersede(*rates.values())
    return rates
