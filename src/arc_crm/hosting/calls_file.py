"""Reading a file of calls: a JSON array, or JSON Lines."""

import json
import re
from typing import Any

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError, ToolError
from arc_crm.world.limits import DECODER

_SPACE = re.compile(r"[\s\ufeff]*")


def read_calls(content: bytes, source: str) -> list[tuple[str, Any]]:
    """Each call's tool and arguments. Arguments are left for the world to judge, as an agent's would be."""
    values = _values(content, source)
    if not values:
        raise InputError(f"{source} is empty. For no calls at all, write [].")
    return [_call(item, f"Call {number} of {source}") for number, item in enumerate(_items(values), start=1)]


def read_json_items(content: bytes, source: str) -> list[Any]:
    """The items of a JSON array, or of JSON Lines."""
    return _items(_values(content, source))


def _items(values: list[Any]) -> list[Any]:
    """The items of the one array that the file holds, or else the file's values themselves."""
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def _values(content: bytes, source: str) -> list[Any]:
    """Each JSON value in the file, however they are spread over its lines."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text: see byte {error.start}.") from error
    values, position = [], 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = DECODER.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise InputError(f"{source} is malformed at {where}: {error.msg}.") from error
        except ToolError as error:
            raise InputError(f"{source} is ambiguous. {error.message}") from error
        except RecursionError as error:
            raise InputError(f"{source} is nested too deeply to read.") from error
        values.append(value)
    return values


def _call(item: Any, place: str) -> tuple[str, Any]:
    """One item as a tool's name and its arguments. Errors name the item as `place`."""
    fields = {name.strip().lower(): value for name, value in item.items()} if isinstance(item, dict) else {}
    if not isinstance(fields.get("tool"), str):
        raise InputError(f'{place} must be an object with "tool" and "arguments", not {excerpt(item)}.')
    if unknown := sorted(fields.keys() - {"tool", "arguments"}):
        raise InputError(f'{place} has the field {excerpt(unknown[0])}. A call has only "tool" and "arguments".')
    return fields["tool"], fields.get("arguments")
