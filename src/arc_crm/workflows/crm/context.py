"""The `hubbench` server's opening tool. The engine adds its closing one from the task's answer fields."""

from arc_crm.core.canonical import Record
from arc_crm.world.session import Session
from arc_crm.world.tools import GET_CONTEXT, tool


@tool(GET_CONTEXT, "read", "Start here. Gives the date, who is who, the request to open, the policies and the files.")
def get(session: Session) -> Record:
    policies = session.columns("policies", ("policy_id", "title", "valid_from", "valid_until"))
    files = session.columns("files", ("asset_id", "file_name", "title", "issued_on"))
    staff = {employee["employee_id"]: employee for employee in session.show("employees", session.select("employees"))}
    return {
        "today": session.brief.today,
        "currency": session.brief.currency,
        "agent": staff.pop(session.brief.agent_id),
        "colleagues": list(staff.values()),
        "start_at": {"tool": "desk.requests.get", "request_id": session.brief.start_at},
        "policies": session.show("policies", policies),
        "evidence_index": session.show("files", files),
    }


TOOLS = (get,)
