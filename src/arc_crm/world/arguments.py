"""The kinds of tool argument. Each is a JSON Schema and a reader, which takes what models really send.

A reader returns the normal form, and refuses whatever could mean two things.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.dates import read_date
from arc_crm.core.errors import ToolError
from arc_crm.world.limits import MAX_MARKS, MAX_REQUEST_BYTES, has_too_many_marks, parse_json

MAX_INTEGER = 10**15
"""Well within what JavaScript and SQLite hold exactly."""

_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,20}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,6})(?:\.0{1,2})?")
_MAJOR_UNITS = re.compile(r"([+-]?[0-9][0-9,]{0,30})\.([0-9]{1,2})")
_EMAIL = re.compile(r"[^\s@<>,;:\"()\[\]\\]+@[^\s@<>,;:\"()\[\]\\.]+(?:\.[^\s@<>,;:\"()\[\]\\.]+)+")


@dataclass(frozen=True, eq=False)
class Argument:
    """One argument of a tool: its JSON Schema, and the reader that checks a value and gives its normal form."""

    schema: Record
    read: Callable[[Any, str], Any]
    """Takes the value and the path that names it in an error. It gives None for a value that stands for nothing."""


def _wrong(path: str, takes: str, value: object) -> ToolError:
    """The error for a value that the argument at `path` doesn't take. `takes` says what it does take."""
    return ToolError("invalid", f"`{path or 'arguments'}` takes {takes}, not {excerpt(value)}.", path or None)


def _clean(value: object, path: str, takes: str) -> str:
    """The value as stripped text in Unicode's NFC form. An integer is taken as its digits."""
    if type(value) is int and abs(value) <= MAX_INTEGER:
        return str(value)
    if not isinstance(value, str) or len(value) > MAX_REQUEST_BYTES:
        raise _wrong(path, takes, value)
    if not value.isprintable() and (found := _UNSTORABLE.search(value)):
        raise ToolError("invalid", f"`{path}` takes {takes}, and U+{ord(found[0]):04X} is not text.", path)
    if not value.isascii():
        # Dropping a BOM joins the marks on either side of it.
        if has_too_many_marks(value.replace("\ufeff", "")):
            raise ToolError("invalid", f"`{path}` takes {MAX_MARKS} combining marks in a row at most.", path)
        value = unicodedata.normalize("NFC", value).replace("\ufeff", "")
    return str(value).strip()


def _string(description: str, takes: str, longest: int, normal: Callable[[str], str | None], **schema: Any) -> Argument:
    """A string argument. `normal` gives a text's normal form, or nothing to refuse it."""

    def read(value: object, path: str) -> str:
        text = normal(_clean(value, path, takes))
        if not text:
            raise _wrong(path, takes, value)
        if len(text) > longest:
            raise ToolError("invalid", f"`{path}` takes {longest:,} characters at most, not {len(text):,}.", path)
        return text

    return Argument({"type": "string", "description": description, **schema}, read)


def line(description: str, longest: int = 200) -> Argument:
    """One line of text. Each run of white space in it becomes one space."""
    return _string(description, "a line of text", longest, lambda text: " ".join(text.split()), maxLength=longest)


def prose(description: str, longest: int = 10_000) -> Argument:
    """Text that keeps its line breaks."""
    # The limit is not a `maxLength`, since llama.cpp can't build its grammar for tools with one over 2,000.
    described = f"{description} Up to {longest:,} characters."
    return _string(described, "text", longest, lambda text: re.sub(r"\r\n?", "\n", text))


def identifier(description: str) -> Argument:
    """An id in any letter case, which is read as upper case."""
    return _string(description, "an id", 64, str.upper)


def email(description: str) -> Argument:
    def normal(text: str) -> str | None:
        return text.lower() if len(text) < 1000 and _EMAIL.fullmatch(text) else None

    return _string(description, "one email address, such as name@firm.example", 254, normal, maxLength=254)


def choice(description: str, options: Sequence[str]) -> Argument:
    """One of the options, in any letter case. A space or a hyphen may stand for an underscore."""
    by_spelling = {option.lower(): option for option in options}

    def normal(text: str) -> str | None:
        return by_spelling.get("_".join(text.lower().replace("-", " ").split())) or by_spelling.get(text.lower())

    return _string(description, "one of " + ", ".join(options), 64, normal, enum=list(options))


def day(description: str) -> Argument:
    """A date in any unambiguous spelling, which is read as YYYY-MM-DD."""

    def normal(text: str) -> str | None:
        found = read_date(text)
        return found.isoformat() if found else None

    takes = "a real date as YYYY-MM-DD, so that day and month can't be confused"
    text = _string(description, takes, 10, normal, format="date")
    return Argument(text.schema, lambda value, path: text.read(str(value) if type(value) is date else value, path))


def integer(description: str, least: int = 0, most: int = MAX_INTEGER) -> Argument:
    """A whole number within bounds. It may also come as `5.0`, or as text such as `"1,200"`."""
    takes = f"a whole number from {least:,} to {most:,}"

    def read(value: object, path: str) -> int:
        if type(value) is int or (type(value) is float and value.is_integer()):
            number = int(value)
        elif isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value.strip()):
            # Three zeros after a point don't match: "25.000" is twenty-five thousand in half of Europe.
            number = int(value.strip().replace(",", "").partition(".")[0])
        else:
            raise _wrong(path, takes, value)
        if not least <= number <= most:
            raise _wrong(path, takes, value)
        return number

    return Argument({"type": "integer", "description": description, "minimum": least, "maximum": most}, read)


def minor_units(description: str, least: int = 0, most: int = MAX_INTEGER) -> Argument:
    """Money in cents or pence. Unlike an `integer`, it refuses text such as "654.00", which would be taken for 6.54."""
    whole = integer(description, least, most)

    def read(value: object, path: str) -> int:
        text = str(value).strip() if isinstance(value, str) or (type(value) is float and not value.is_integer()) else ""
        if found := _MAJOR_UNITS.fullmatch(text):
            meant = int(found[1].replace(",", "") + found[2].ljust(2, "0"))
            message = f"`{path}` is in cents or pence, with no decimal point. For an amount of {text}, send {meant}."
            raise ToolError("invalid", message, path)
        number: int = whole.read(value, path)
        return number

    return Argument(whole.schema, read)


def or_nothing(argument: Argument) -> Argument:
    """An optional argument for which the words null, none and undefined mean that it is left out."""

    def read(value: object, path: str) -> Any:
        is_nothing = isinstance(value, str) and value.strip().lower() in ("null", "none", "undefined")
        return None if is_nothing else argument.read(value, path)

    return Argument(argument.schema, read)


def _unwrap(value: object, path: str, takes: str) -> object:
    """Parses a list or object that was sent as a string of JSON. Any other value comes back as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return parse_json(value)
    except ToolError as error:
        raise ToolError(error.code, f"`{path or 'arguments'}` takes {takes}. {error.message}", path or None) from None


def list_of(description: str, item: Argument, fewest: int = 0, most: int = 100) -> Argument:
    """A list of items. It may also come as JSON text or, if they are strings, as text split by commas or spaces."""
    takes = f"a list of {fewest} to {most} items"

    def read(value: object, path: str) -> list[Any]:
        items = _unwrap(value, path, takes)
        if isinstance(items, str) and item.schema["type"] == "string":
            items = items.replace(",", " ").split()
        if not isinstance(items, list | tuple) or not fewest <= len(items) <= most:
            raise _wrong(path, takes, value)
        return [item.read(element, f"{path}[{index}]") for index, element in enumerate(items)]

    schema = {"type": "array", "description": description, "items": item.schema, "minItems": fewest, "maxItems": most}
    return Argument(schema, read)


def object_of(description: str, fields: Mapping[str, Argument], defaults: Mapping[str, Any] | None = None) -> Argument:
    """An object with these fields and no others.

    The fields in `defaults` are optional. One whose default is None is left out of the normal form.
    """
    optional = defaults or {}
    takes = "an object with " + (", ".join(fields) or "no fields")

    def read(value: object, path: str) -> Record:
        given = value if type(value) is dict else _unwrap(value, path, takes)
        if not isinstance(given, (dict, Mapping)):
            raise _wrong(path, takes, value)
        prefix = f"{path}." if path else ""
        for name in given:
            if name not in fields:
                known = ", ".join(fields) or "none"
                raise ToolError("invalid", f"There is no field {excerpt(name)}. The fields are: {known}.", path or None)
        normal = {}
        for name, field in fields.items():
            sent = given.get(name)
            if name in optional and (sent is None or (isinstance(sent, str) and not sent.strip())):
                if optional[name] is not None:
                    normal[name] = optional[name]
            elif sent is None:
                message = f"`{prefix}{name}` is required. {field.schema['description']}"
                raise ToolError("invalid", message, prefix + name)
            elif (found := field.read(sent, prefix + name)) is not None:
                normal[name] = found
        return normal

    properties = {
        name: field.schema if optional.get(name) is None else {**field.schema, "default": optional[name]}
        for name, field in fields.items()
    }
    schema = {
        "type": "object",
        **({"description": description} if description else {}),
        "properties": properties,
        "required": [name for name in fields if name not in optional],
        "additionalProperties": False,
    }
    return Argument(schema, read)
