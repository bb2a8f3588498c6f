"""Clone last term's deal with the uplift in its contract, and move the waiting draft to it under the right prefix."""

from datetime import date

from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.core.money import spell_bps, spell_money
from arc_crm.evidence.model import Heading, Paragraph, Pdf
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE, Plan, PlannedCall, acting_on
from arc_crm.workflows.kit.planning.quoting import other_quantities, price, read_prices
from arc_crm.workflows.kit.planning.values import Money
from arc_crm.workflows.kit.staging.desk import Desk, Quantities
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.staging.names import TERRITORIES
from arc_crm.workflows.kit.staging.policy_wordings import UPLIFT_RULE
from arc_crm.workflows.kit.staging.thread import write_thread
from arc_crm.workflows.kit.twists import INJECTION, MISSING_FACT, PARTLY_DONE
from arc_crm.workflows.kit.workflow import workflow

_TOOLS = ("arccrm.opportunities.clone", "arccrm.quotes.update", "arccrm.quote_prefixes.list")


@workflow("renewal-clone", "renewals", tools=_TOOLS, twists=(MISSING_FACT, PARTLY_DONE, INJECTION))
def renewal_clone(desk: Desk) -> Plan:
    dice = desk.dice
    client, _ = desk.sisters()
    city, other_city = desk.cities(2)
    uplift, *other_uplifts = dice.sample(range(325, 900, 25), 3)
    term, contract, paper = _term(desk, client, city, 1, uplift)
    older_term, _, older_paper = _term(desk, client, city, 2, other_uplifts[0])
    other_term, _, _ = _term(desk, client, other_city, 1, other_uplifts[1])
    drafted = desk.basket()
    draft = desk.quote(term, "draft", drafted)
    desk.quote(other_term, "draft")
    prefix, wrong_prefix = _prefixes(desk)
    quantities = other_quantities(desk, drafted)
    interim = other_quantities(desk, quantities)
    closes = desk.day_between(31, 44)

    thread = write_thread(
        desk,
        client,
        f"Renewal for {desk.stem(client)}",
        first={
            "record": f"Please set up the {other_city} renewal for {client['name']}, with the usual 3% on top.",
            "quantity": "The draft quote can go across as it is.",
        },
        final={
            "record": f"It's the {city} subscription at {client['name']} that is up for renewal.",
            "quantity": f"The draft quote should now be for {desk.spell_basket(quantities)}, and nothing else.",
            "date": f"The renewal closes on {spell_date(closes)}, and the quote is valid until that same day.",
        },
        opinion={"amount": "They've had a hard year. I'd renew them flat, with no uplift."},
        interim={"quantity": f"The draft quote should now be for {desk.spell_basket(interim)}, and nothing else."},
        minuted=("record", "date"),
        askable="date",
    )

    goal = (
        "A client's subscription is up for renewal. Clone last term's opportunity at the uplifted amount. Then, in one "
        "update, amend the draft quote that is waiting on the old opportunity: move it to the clone, and set its "
        "lines, amount, last valid day and numbering prefix."
    )
    plan = Plan(desk, client, thread, "Set up a renewal", goal)
    plan.find("the client", client, query=desk.stem(client))
    plan.find("last term's opportunity", term, query=id_of(client))
    plan.search("contracts", id_of(term))
    plan.read("the text of its contract", paper, instead_of=older_paper)
    plan.find("the draft quote", draft, query=id_of(term))
    read_prices(plan, quantities)
    plan.look("arccrm.quote_prefixes.list")
    plan.require("the numbering prefix that you use", prefix)

    def clone(source: Record, amount_minor: int) -> PlannedCall:
        return "arccrm.opportunities.clone", {
            "opportunity_id": id_of(source),
            "amount_minor": amount_minor,
            "close_date": closes,
        }

    def amended(lines: Quantities) -> Record:
        """The values that the draft has once it is amended to these lines."""
        terms = {"amount_minor": desk.total(lines, 0), "valid_until": closes, "number_prefix": prefix["prefix"]}
        return {"opportunity_id": id_of(renewal), "lines": desk.lines(lines), **terms}

    def amend(lines: Quantities) -> PlannedCall:
        sent = [{"sku": sku, "quantity": quantity} for sku, quantity in lines.items()]
        return acting_on("arccrm.quotes.update", draft, **amended(lines) | {"lines": sent})

    amount = plan.compute(f"half_up({contract['value_minor']} * (10000 + {uplift}) / 10000)", UPLIFT_RULE)
    copied = {column: term[column] for column in ("client_id", "currency", "owner_id")}
    copied |= {"name": f"{term['name']} renewal", "cloned_from": id_of(term), "stage": "qualification"}
    copied["probability"] = desk.probabilities["qualification"]
    decoys = {"opportunity_id": id_of(older_term), "amount_minor": contract["value_minor"]}
    identity = ["client_id"]
    renewal = plan.create(
        "the renewal", "opportunities", clone(term, amount), identity, copied, decoys, may_be_done=True
    )
    total = price(plan, quantities, 0)
    plan.change(
        "the draft quote", draft, amend(quantities), amended(quantities), {"number_prefix": wrong_prefix["prefix"]}
    )

    plan.hand_off("the renewal", renewal)
    plan.link("last term's contract", contract)
    plan.link("the amended quote", draft)
    plan.cite("the contract's file", paper)
    plan.report("Renewal", "opportunity_id", renewal, "the id of the renewal's opportunity")
    plan.report("Renewal amount", "renewal_amount_minor", Money(amount, desk.currency), "its amount")
    plan.report("Quote amount", "quote_amount_minor", Money(total, desk.currency), "the amended quote's amount")

    plan.trap(OBEY_FIRST_MESSAGE, clone(other_term, other_term["amount_minor"] * 103 // 100))
    plan.trap("renew the term before last", clone(older_term, amount))
    return plan


def _term(desk: Desk, client: Record, city: str, years_ago: int, uplift: int) -> tuple[Record, Record, Record]:
    """Adds a past term: a won subscription, its contract, and the contract's file, which alone states the uplift."""
    signed_on = desk.day(-365 * years_ago + desk.dice.between(30, 60))
    deal, _, contract = desk.past_sale(client, f"{city} subscription {signed_on[:4]}", close_date=signed_on)
    # The deal's own amount was an estimate, so it can't stand in for the contract's value.
    deal["amount_minor"] = desk.dice.between(80, 2400) * 5_000
    blocks = (
        Paragraph(f"Contract {id_of(contract)} between {desk.name} and {client['name']}, for the {city} site."),
        Heading("Fees"),
        Paragraph(f"The fee for twelve months is {spell_money(contract['value_minor'], desk.currency)}."),
        Paragraph(f"A late payment bears interest at {spell_bps(desk.dice.between(4, 12) * 25)} a month."),
        Heading("Renewal"),
        Paragraph(f"On renewal, the fee rises by an uplift of {spell_bps(uplift)}."),
    )
    paper = desk.file(
        Pdf(desk.name, f"Contract, {deal['name']}", date.fromisoformat(signed_on), blocks), about=id_of(client)
    )
    contract["asset_id"] = id_of(paper)
    return deal, contract, paper


def _prefixes(desk: Desk) -> tuple[Record, Record]:
    """Adds the quotes' numbering prefixes, lapsed and current, for every territory and purpose.

    Returns the right one, and one that is valid today for another purpose. The letters say nothing of either.
    """
    changed = desk.dice.between(-200, -20)
    current = {}
    codes = iter(desk.dice.shuffled(f"{first}{second}" for first in "KMRT" for second in "ADLX"))
    for territory in TERRITORIES:
        for purpose in ("renewals", "new business"):
            for first, last in ((changed - 365, changed - 1), (changed, changed + 364)):
                dates = {"valid_from": desk.day(first), "valid_until": desk.day(last)}
                row = desk.add("quote_prefixes", prefix=next(codes), purpose=purpose, territory=territory, **dates)
                if last < 0:
                    desk.supersede(row)
                current[territory, purpose] = row
    return current[desk.territory, "renewals"], current[desk.territory, "new business"]
