"""The OpenAPI description, derived from the tools' declarations."""

from arc_crm._version import __version__
from arc_crm.core.canonical import Record
from arc_crm.world.blueprint import Blueprint

_TEXT = {"type": "string"}
FAILURE: Record = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {"type": "object", "required": ["code", "message"], "properties": {"code": _TEXT, "message": _TEXT}}
    },
}
_READS_LEFT = {
    "type": "integer",
    "minimum": 0,
    "description": "How many reads are left. With none, a read gets HTTP 429 and `limit`, and writes still work.",
}


def _counted(schema: Record) -> Record:
    """The schema of a reply, with `reads_left` added to its properties."""
    return schema | {"properties": schema.get("properties", {}) | {"reads_left": _READS_LEFT}}


def as_json_content(schema: Record) -> Record:
    return {"application/json": {"schema": schema}}


def _operation(name: str, description: str, content: Record) -> Record:
    responses = {
        "200": {"description": "The result.", "content": content},
        "default": {"$ref": "#/components/responses/Failure"},
    }
    return {"operationId": name, "description": description, "responses": responses}


def openapi(blueprint: Blueprint, base: str) -> Record:
    """The OpenAPI document of one episode's REST routes, which are under the prefix `base`."""
    result: Record = {"type": "object"}
    failure, has_budget = FAILURE, blueprint.scenario.brief.budget is not None
    if has_budget:
        result = _counted(result) | {"required": ["reads_left"]}
        # A failure lacks it if there is no episode to count for: one that is gone, or a server that has failed.
        failure = _counted(failure)
    paths = {
        "/api/v1/task": {"get": _operation("task", "The brief. Not traced.", as_json_content(result))},
        "/api/v1/tools": {
            "get": _operation("tools", "Every tool, with its schema. Not traced.", as_json_content(result))
        },
    }
    if file_tool := blueprint.file_tool:
        download = _operation("download", f"The native file. Traced as {file_tool}.", {"*/*": {"schema": {}}})
        download["parameters"] = [{"name": "asset_id", "in": "path", "required": True, "schema": _TEXT}]
        paths["/files/{asset_id}"] = {"get": download}
    for tool in blueprint.tools:
        body = {"required": bool(tool.arguments.schema["required"]), "content": as_json_content(tool.arguments.schema)}
        description = tool.description + (" Costs one read." if has_budget and tool.kind == "read" else "")
        operation = _operation(tool.wire_name, description, as_json_content(result))
        paths[f"/api/v1/tools/{tool.name}"] = {"post": operation | {"tags": [tool.server], "requestBody": body}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "arc-crm", "version": __version__},
        "servers": [{"url": base or "/"}],
        "paths": paths,
        "components": {
            "responses": {"Failure": {"description": "A failed call.", "content": as_json_content(failure)}}
        },
    }
