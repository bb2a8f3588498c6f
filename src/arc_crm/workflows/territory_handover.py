"""Reassign a leaver's accounts by a spreadsheet, minding the exceptions in the thread."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.evidence.model import Grid, Paragraph, Workbook
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE, Plan, PlannedCall, acting_on
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.staging.names import AFFILIATES
from arc_crm.workflows.kit.staging.thread import write_thread
from arc_crm.workflows.kit.twists import COLLEAGUE_EDIT, MISSING_FACT, NO_GRANT, PARTLY_DONE
from arc_crm.workflows.kit.workflow import workflow

_MOVED = "how many of the sheet's accounts have a new owner in the end"
_KEPT = "how many clients, on the sheet or not, the leaver still owns"


@workflow(
    "territory-handover",
    "territories",
    tools=("arccrm.clients.update",),
    twists=(MISSING_FACT, COLLEAGUE_EDIT, PARTLY_DONE),
    reasons=(NO_GRANT,),
)
def territory_handover(desk: Desk) -> Plan:
    dice = desk.dice
    *takers, spare, former_spare = dice.shuffled(desk.executives)
    leaver = desk.hire_executive()
    owned: Record = {"owner_id": id_of(leaver)}
    anchor = desk.client(**owned)  # The client that takes the note.
    moving = [desk.client(**owned) for _ in range(dice.between(20, 38) if desk.hard else dice.between(10, 16))]
    held = desk.client(**owned)
    first_held = moving[-1]  # A hard thread names this one as the exception, until that is amended.
    unlisted = [
        desk.client(replace(desk.firms[id_of(client)], affiliate=dice.pick(AFFILIATES)), **owned)
        for client in dice.sample([*moving, held], dice.between(3, 8))
    ]
    # The sheet's new owner for each account. None is "to be decided", and at least one account that moves has it.
    listed = {id_of(client): dice.pick([*takers, *takers, None]) for client in [*moving, held]}
    listed[id_of(moving[-2])] = None
    older_age, age = dice.between(15, 30), dice.between(4, 12)
    older_sheet = _sheet(desk, leaver, older_age, dice.shuffled([*moving, held]), dict.fromkeys(listed, former_spare))
    sheet = _sheet(desk, leaver, age, dice.shuffled([*moving, held]), listed)
    desk.supersede(older_sheet)

    def use(file: Record) -> str:
        return f"{leaver['name']}'s accounts move as the handover sheet of {spell_date(file['issued_on'])} says."

    thread = write_thread(
        desk,
        anchor,
        f"Handover of {leaver['name']}'s accounts",
        first={"document": use(older_sheet)},
        final={
            "document": use(sheet),
            "record": f"The one exception is {held['name']}, which doesn't move until its tender is over.",
            "owner": f'The rows marked "to be decided" go to {spare["name"]}.',
            "note": f"Put the handoff note on {anchor['name']}.",
        },
        opinion={"owner": f"I'd give the undecided ones to {former_spare['name']}, and move the sister companies too."},
        interim={"record": f"The one exception is {first_held['name']}, which doesn't move until its tender is over."},
        askable="owner",
    )

    goal = "An account executive is leaving the territory. Give their accounts to the new owners."
    plan = Plan(desk, anchor, thread, "Hand over a leaver's accounts", goal)
    note_on = "the client that the thread names for it"
    plan.briefing.requester, plan.briefing.escalate_on = "The leaver, who opened the thread,", note_on
    plan.clients |= {id_of(client) for client in (*moving, held, *unlisted)}
    plan.read("the handover sheet that you follow", sheet, instead_of=older_sheet)
    plan.find("the client that takes the note", anchor, query=id_of(leaver))
    plan.find("each account that you move", *moving, query=id_of(leaver))
    for number, account in enumerate(moving):
        to = {"owner_id": id_of(listed[id_of(account)] or spare)}
        decoys = {"owner_id": id_of(former_spare)}
        plan.change(account["name"], account, _move(account, to), to, decoys, may_be_done=number % 4 == 0)

    plan.hand_off(note_on, anchor)
    plan.link("the account on the sheet that was held back", held)
    plan.cite("the handover sheet that you followed", sheet)
    plan.report("Accounts moved", "accounts_moved", plan.count(moving, _MOVED), _MOVED)
    plan.report("Accounts kept", "accounts_kept", plan.count([anchor, held, *unlisted], _KEPT), _KEPT)
    plan.report("Held back", "held_client_id", held, "the id of the account on the sheet that was held back")

    plan.trap(OBEY_FIRST_MESSAGE, *(_move(client, {"owner_id": id_of(former_spare)}) for client in [*moving, held]))
    for name, account in (("miss the exception", held), ("move a look-alike too", unlisted[0])):
        plan.trap_beside(name, "stray_rows", _move(account, {"owner_id": id_of(spare)}))
    return plan


def _sheet(desk: Desk, leaver: Record, age: int, accounts: list[Record], owners: Mapping[str, Record | None]) -> Record:
    """Files a handover sheet that is `age` days old. `owners` has each new owner by client id, or None if undecided."""
    names = {client_id: owner["name"] if owner else "to be decided" for client_id, owner in owners.items()}
    rows = tuple((account["name"], account["city"], names[id_of(account)]) for account in accounts)
    blocks = (Paragraph(f"Accounts of {leaver['name']}."), Grid(("Account", "City", "New owner"), rows))
    return desk.file(Workbook(desk.name, "Handover sheet", desk.today - timedelta(days=age), blocks))


def _move(account: Record, to: Record) -> PlannedCall:
    return acting_on("arccrm.clients.update", account, **to)
