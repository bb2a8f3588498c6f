"""The OpenAPI description of the controller's routes. Each episode describes its own tools, under its `url`."""

from pydantic import TypeAdapter

from arc_crm._version import __version__
from arc_crm.catalog.suites import FILTERS
from arc_crm.core.canonical import Record
from arc_crm.surfaces.openapi import FAILURE, as_json_content
from arc_crm.tasks.verdict import Verdict

_TEXT, _FLAG, _NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
_NUMBER_OR_NULL = {"type": ["integer", "null"]}


def _object(**properties: Record) -> Record:
    """The schema of an object that has all of these properties."""
    return {"type": "object", "required": list(properties), "properties": properties}


def _list(item: Record) -> Record:
    return {"type": "array", "items": item}


def _operation(name: str, description: str, result: Record | None, status: int = 200, **more: object) -> Record:
    """An OpenAPI operation, whose reply on success has this status and the schema `result`, or no body."""
    success = {"description": "Done.", **({"content": as_json_content(result)} if result else {})}
    failure = {"description": "A failure.", "content": as_json_content(FAILURE)}
    return {
        "operationId": name,
        "description": description,
        "responses": {str(status): success, "default": failure},
        **more,
    }


def controller_openapi() -> Record:
    verdict = TypeAdapter(Verdict).json_schema(ref_template="#/components/schemas/{model}")
    verdict["properties"] |= {"progress": {"type": "number"}, "shaped_reward": {"type": "number"}}
    created = _object(id=_TEXT, task_id=_TEXT, url=_TEXT)
    query = {"suite": _TEXT, "count": _NUMBER, **dict.fromkeys(FILTERS, _list(_TEXT))}
    filters = [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()]
    tasks = _object(tasks=_list(_object(task_id=_TEXT, workflow=_TEXT, tier=_TEXT, twists=_list(_TEXT))))
    request = {"required": True, "content": as_json_content(_object(task_id=_TEXT))}
    described = _object(task_id=_TEXT, brief=_TEXT, budget=_NUMBER_OR_NULL, tools=_list({"type": "object"}))
    state = _object(done=_FLAG, answered=_FLAG, reads_left=_NUMBER_OR_NULL)
    memory = {"memory_mib": {"type": "number"}, "max_memory_mib": _NUMBER}
    counts = _object(live=_NUMBER, max_episodes=_NUMBER, on_disk=_NUMBER, **memory)
    of_one = {"parameters": [{"name": "id", "in": "path", "required": True, "schema": _TEXT}]}
    paths = {
        "/tasks": {"get": _operation("tasks", "The tasks of a suite.", tasks, parameters=filters)},
        "/episodes": {
            "get": _operation("count", "How many episodes are in memory and on disk, and the caps.", counts),
            "post": _operation(
                "start", "Starts an episode. Give an agent its `url`.", created, 201, requestBody=request
            ),
        },
        "/episodes/{id}": {
            **of_one,
            "get": _operation("describe", "The episode's task, brief, budget and tools.", described),
            "delete": _operation("delete", "Deletes the episode, from disk too.", None, 204),
        },
        "/episodes/{id}/state": {**of_one, "get": _operation("state", "Whether the episode is over.", state)},
        "/episodes/{id}/fork": {**of_one, "post": _operation("fork", "Copies the episode at this step.", created, 201)},
        "/episodes/{id}/grade": {**of_one, "get": _operation("grade", "The verdict so far.", verdict)},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "arc-crm: the controller", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": verdict.pop("$defs"),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
