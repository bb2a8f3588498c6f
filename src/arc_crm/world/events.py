"""Running a tool among a task's scripted events. They fire on what the agent does, each once, and never on time."""

from collections.abc import Sequence

from arc_crm.core.canonical import Record
from arc_crm.core.errors import ToolError
from arc_crm.world.seed import Arrival, Edit, Event, Fault
from arc_crm.world.session import BaseSession
from arc_crm.world.tools import Tool

_FAULT_MESSAGES = {
    "unavailable": "The service is unavailable for a moment. Nothing was changed. Try again.",
    "outcome_unknown": "The call timed out. The write may have landed, so look before you retry.",
}


def run_tool(tool: Tool, session: BaseSession, arguments: Record, events: Sequence[Event]) -> Record | ToolError:
    """Runs the tool, and fires the events that it triggers. A failure is returned, not raised.

    After a colleague's edit the tool is run again, on the record as it then is.
    """
    try:
        data = tool.function(session, **arguments)
    except ToolError as error:
        session.undo()
        return error
    for index, event in enumerate(events):
        if index in session.journal.fired or not _is_triggered(event, tool, session):
            continue
        if isinstance(event, Edit) or (isinstance(event, Fault) and not event.lands):
            session.undo()
        session.journal.fired.append(index)
        match event:
            case Fault():
                return ToolError(event.code, _FAULT_MESSAGES[event.code])
            case Edit():
                session.update(event.table, session.get(event.table, event.record_id), "event", **event.values)
                session.keep()
                return run_tool(tool, session, arguments, events)
            case Arrival():
                for table, record in event.rows:
                    session.write("event", table, None, record)
                data = data | {"notice": event.notice}
    return data


def _is_triggered(event: Event, tool: Tool, session: BaseSession) -> bool:
    match event:
        case Fault():
            return event.tool == tool.name and event.record_id in (None, *session.written)
        case Edit():
            return event.record_id in session.written
        case Arrival():
            return any(shown.table == event.table and event.record_id in shown.ids for shown in session.shown)
