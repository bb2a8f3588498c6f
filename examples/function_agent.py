"""arc-crm run arc-crm-001 --agent examples.function_agent:read_the_thread

An agent is a function that gets a connection. This one only reads, so it earns part of the evidence milestone.
"""


def read_the_thread(crm) -> None:
    context = crm.call("hubbench.context.get").data
    request = crm.call("desk.requests.get", {"request_id": context["start_at"]["request_id"]}).data
    for message in request["thread"]:
        crm.call("desk.requests.get", {"request_id": message["request_id"]})
