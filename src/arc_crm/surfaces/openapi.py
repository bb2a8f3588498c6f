"""The OpenAPI description, derived from the tools' declarations."""

from collections.abc import Sequence

from arc_crm._version import __version__
from arc_crm.canonical import Record
from arc_crm.world.tools import Tool

_TEXT = {"type": "string"}
_FAILURE = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {"type": "object", "required": ["code", "message"], "properties": {"code": _TEXT, "message": _TEXT}}
    },
}


def _json(schema: Record) -> Record:
    return {"application/json": {"schema": schema}}


def _operation(name: str, description: str, content: Record | None = None) -> Record:
    responses = {
        "200": {"description": "The result.", "content": content or _json({"type": "object"})},
        "default": {"$ref": "#/components/responses/Failure"},
    }
    return {"operationId": name, "description": description, "responses": responses}


def openapi(tools: Sequence[Tool], base: str) -> Record:
    download = _operation("download", "The native file. Traced as vault.files.get.", {"*/*": {"schema": {}}})
    download["parameters"] = [{"name": "asset_id", "in": "path", "required": True, "schema": _TEXT}]
    paths = {
        "/api/v1/task": {"get": _operation("task", "The brief. Not traced.")},
        "/api/v1/tools": {"get": _operation("tools", "Every tool, with its schema. Not traced.")},
        "/files/{asset_id}": {"get": download},
    }
    for tool in tools:
        body = {"required": bool(tool.arguments.schema["required"]), "content": _json(tool.arguments.schema)}
        operation = _operation(tool.wire_name, tool.description) | {"tags": [tool.server], "requestBody": body}
        paths[f"/api/v1/tools/{tool.name}"] = {"post": operation}
    return {
        "openapi": "3.1.0",
        "info": {"title": "arc-crm", "version": __version__},
        "servers": [{"url": base or "/"}],
        "paths": paths,
        "components": {"responses": {"Failure": {"description": "A failed call.", "content": _json(_FAILURE)}}},
    }
