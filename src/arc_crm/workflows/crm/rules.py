"""The business rules that several tools share. A refusal names the rule, and never the right answer."""

from arc_crm.core.canonical import Record
from arc_crm.core.errors import ToolError
from arc_crm.workflows.crm.tables import CLOSED_STAGES, ENTITY_TABLES
from arc_crm.world.session import Session

IN_FORCE = "valid_from <= ?1 AND (valid_until IS NULL OR valid_until >= ?1)"


def require(condition: object, rule: str, field: str | None = None) -> None:
    """Refuses the call, in the words of `rule`, unless the condition holds. `field` is the argument at fault."""
    if not condition:
        raise ToolError("refused", rule, field)


def in_force(record: Record, today: str) -> bool:
    """Whether today is within the record's dates. IN_FORCE is the same test in SQL, with today as `?1`."""
    return bool(record["valid_from"] <= today <= (record["valid_until"] or today))


def policy_rules(session: Session, topic: str) -> Record:
    """The rules of the policy that is in force on this topic. The call is refused if none is."""
    policies = session.select("policies", f"{IN_FORCE} AND topic = ?2", session.brief.today, topic)
    require(policies, f"No policy on {topic} is in force.")
    rules: Record = policies[0]["rules"]
    return rules


def require_grant(session: Session, action: str, client: Record) -> None:
    """Refuses the call unless the agent has a grant in force for this action in the client's territory."""
    where = f"{IN_FORCE} AND employee_id = ?2 AND action = ?3 AND territory IN ('all', ?4)"
    granted = session.count(
        "permissions", where, session.brief.today, session.brief.agent_id, action, client["territory"]
    )
    require(granted, f"You have no grant in force for {action} in the territory {client['territory']}.")


def writable_client(session: Session, client_id: str, action: str) -> Record:
    """Gets the client, which must be active, and in a territory where the agent may take this action."""
    client = session.get("clients", client_id)
    require(client["status"] == "active", "The records of an inactive client can't be changed.")
    require_grant(session, action, client)
    return client


def writable_deal(session: Session, opportunity_id: str, action: str) -> Record:
    """Gets the opportunity, which must be open, not deleted, and of a client that is writable for this action."""
    deal = session.get("opportunities", opportunity_id)
    writable_client(session, deal["client_id"], action)
    require(deal["deleted_on"] is None, "A deleted opportunity can't be changed.")
    require(deal["stage"] not in CLOSED_STAGES, "A closed opportunity, and what belongs to it, can't be changed.")
    return deal


def require_current(record: Record, counter: str, expected: int) -> None:
    """Refuses the call unless the record's revision or version is the one that the agent expects."""
    rule = f"The record's {counter} is not {expected}. Read it again before you change it."
    require(record[counter] == expected, rule, f"expected_{counter}")


def require_paired(session: Session, stage: str, probability: int) -> None:
    """Refuses a probability other than the one that the policy in force gives the stage."""
    paired = policy_rules(session, "pipeline")["probability_by_stage"][stage] == probability
    require(paired, "Stage and probability must be paired as the policy in force pairs them.", "probability")


def given(**optional: object) -> Record:
    """The optional fields of an update that were sent. The others keep their values."""
    values = {name: value for name, value in optional.items() if value is not None}
    if not values:
        raise ToolError("invalid", f"Give at least one of: {', '.join(optional)}.")
    return values


def entity(session: Session, entity_type: str, entity_id: str) -> Record:
    """Gets the record that a note or an attachment is to be put on."""
    return session.get(ENTITY_TABLES[entity_type], entity_id, "entity_id")


def stamp(session: Session) -> Record:
    """The columns that say when a new row was made, and by whom."""
    return {"created_on": session.brief.today, "created_by": session.brief.agent_id}
