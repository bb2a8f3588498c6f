"""Orders, amendments and group agreements. Only a paper's own last line says whether it was signed."""

from collections.abc import Sequence
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client, ClientGroup, contact_in
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import workday_between
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.assignments.records.composing import shared_words
from arc_crm.assignments.records.wordings import WordingPicker
from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice
from arc_crm.core.money import spell_money

_UNSIGNED = ("", "(awaiting signature)", "____________")

Clause = tuple[Fact | None, str]
"""A numbered line of a paper: the fact that it tells, if any, and its words."""


def write(builder: RecordsBuilder) -> None:
    dice = builder.history.dice.fork("papers")
    for group in builder.history.all(ClientGroup):
        _group_agreement(builder, dice, group)
    for client in builder.history.all(Client):
        _order_forms(builder, dice, client)
        _amendments(builder, dice, client)
    builder.order("papers", "dated")


def add_paper(
    builder: RecordsBuilder,
    party: Client | ClientGroup,
    title: str,
    dated: date,
    clauses: Sequence[Clause],
    signature: str,
    paper_id: str | None = None,
) -> Record:
    """Writes a paper with its numbered clauses and signatures, and notes it as the source of its facts."""
    firm, is_client = builder.history.one(Firm), isinstance(party, Client)
    text = [
        f"Between {firm.name} (the Supplier) and {party.name} (the Customer), {spell_date(dated)}.",
        *(f"{number}. {words}" for number, (_, words) in enumerate(clauses, start=1)),
        f"For the Supplier: signed by {firm.director.name}",
        f"For the Customer: {signature}".strip(),
    ]
    row = builder.add(
        "papers",
        paper_id,
        client_id=party.about if is_client else None,
        group_id=None if is_client else party.about,
        title=f"{title}, {party.short_name if isinstance(party, Client) else party.name}",
        dated=dated,
        text="\n".join(text),
    )
    for fact, words in clauses:
        if fact:
            builder.tells(fact, "papers", row, "text", words)
    return row


def signed_by(builder: RecordsBuilder, client: Client) -> str:
    return f"signed by {contact_in(builder.history, client.about, 'signatory').person.name}"


def _routine(builder: RecordsBuilder, dice: Dice, key: str = "routine_clause", most: int = 2) -> list[Clause]:
    """Draws one clause or more that tell no fact."""
    wordings = WordingPicker(shared_words("clauses"), builder.history.pool, dice)
    return [(None, text) for text in wordings.several(key, dice.between(1, most), {})]


def _group_agreement(builder: RecordsBuilder, dice: Dice, group: ClientGroup) -> None:
    told = builder.clauses.get(("group agreement", group.about), [])
    dated = workday_between(dice, builder.history.day(-700), builder.history.day(-420))
    scope: Clause = (None, "These terms apply to each of the Customer's subsidiaries, for as long as it is one.")
    routine = _routine(builder, dice)
    for is_signed in dict.fromkeys([clause.settled for clause, _ in told] or [True]):
        clauses = dice.shuffled([*routine, *(clause for clause in told if clause[0].settled == is_signed)])
        signature = "signed by the Company Secretary" if is_signed else dice.pick(_UNSIGNED)
        add_paper(builder, group, "Group agreement", dated, [scope, *clauses], signature)


def _order_forms(builder: RecordsBuilder, dice: Dice, client: Client) -> None:
    """Writes the client's signed order form and, if any clause was haggled over, the version that wasn't signed.

    That has the clauses which were dropped, and lacks those that were kept. So having two tells nothing of which.
    """
    history, told = builder.history, builder.clauses.get(("order form", client.about), [])
    contract = history.one(Contract, client.about)
    order = (
        f"{history.one(Product, contract.sku).name}, {contract.seats} seats at "
        f"{spell_money(contract.unit_price, history.currency)} each a year, from {spell_date(contract.starts_on)} to "
        f"{spell_date(contract.ends_on)}. Invoiced quarterly, at {history.one(Firm).terms_days} days. "
        "It then renews for a year, unless notice is given."
    )
    routine = _routine(builder, dice)
    for is_signed in (True, False) if told else (True,):
        dated = workday_between(dice, contract.starts_on - timedelta(days=20), contract.starts_on - timedelta(days=4))
        clauses = dice.shuffled([*routine, *(clause for clause in told if clause[0].settled == is_signed)])
        signature = signed_by(builder, client) if is_signed else dice.pick(_UNSIGNED)
        add_paper(builder, client, "Order form", dated, [(None, order), *clauses], signature)


def _amendments(builder: RecordsBuilder, dice: Dice, client: Client) -> None:
    """Writes a paper for each change during the term, and perhaps a routine one, numbered by date."""
    history, contract = builder.history, builder.history.one(Contract, client.about)
    told = builder.clauses.get(("amendment", client.about), [])
    changes: list[tuple[date, bool, Clause]] = [(fact.day, fact.settled, (fact, words)) for fact, words in told]
    if dice.chance(0.25 * history.size.chatter):
        dated = workday_between(dice, contract.starts_on + timedelta(days=20), history.day(-2))
        changes.append((dated, dice.chance(0.75), _routine(builder, dice, "routine_amendment", 1)[0]))
    rest: Clause = (None, f"In all else, contract {contract.contract_id} stands.")
    for number, (dated, is_signed, clause) in enumerate(sorted(changes, key=lambda change: change[0]), start=1):
        signature = signed_by(builder, client) if is_signed else dice.pick(_UNSIGNED)
        add_paper(builder, client, f"Amendment {number}", dated, [clause, rest], signature)
