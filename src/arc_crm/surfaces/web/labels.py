"""The words that pages use for tools and fields. They derive from the names, so a new tool needs no entry."""

from arc_crm.world.schema import Schema
from arc_crm.world.tools import Tool

PROSE_FIELDS = ("body", "content", "text")
"""The fields that hold several lines."""
_WORDS = {"id": "ID", "ids": "IDs", "sku": "SKU", "url": "URL", "sha256": "SHA-256", "asset": "file"}
_UNITS = {"minor": "(minor units)", "bps": "(basis points)"}
_TITLES = {
    "hubbench.context.get": "Today",
    "desk.requests.search": "Inbox",
    "desk.requests.ask": "Ask the requester",
    "arccrm.quotes.compare": "Compare quotes",
}


def field_label(name: str) -> str:
    """A name as a label: `client_id` becomes "Client ID", and `total_minor` becomes "Total (minor units)"."""
    *words, last = name.split("_")
    text = " ".join(_WORDS.get(word, word) for word in [*words, _UNITS.get(last, last)])
    return text[0].upper() + text[1:]


def resource_of(tool: Tool) -> str:
    """The second part of a tool's name: `quotes` in `arccrm.quotes.compare`."""
    return tool.name.split(".")[1]


def operation_of(tool: Tool) -> str:
    """The last part of a tool's name: `compare` in `arccrm.quotes.compare`."""
    return tool.name.rpartition(".")[2]


def tool_title(tool: Tool, schema: Schema) -> str:
    """What pages call a tool, such as "Quotes" for a search and "Create quote" for a write."""
    resource, operation = resource_of(tool), operation_of(tool)
    if tool.name in _TITLES:
        return _TITLES[tool.name]
    if operation in ("search", "list") or operation == resource:
        return field_label(resource)
    if resource in schema.layouts and operation != "summarize":
        resource = schema.layouts[resource].table.noun
    return field_label(f"{operation}_{resource}")
