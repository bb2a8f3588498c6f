"""A tool's schema as form controls, and a submitted form as the tool's arguments."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from arc_crm.core.canonical import Record
from arc_crm.core.errors import ToolError
from arc_crm.world.limits import parse_json
from arc_crm.world.snapshot import HAND_BACK, NOTEBOOK

_PROSE_FIELDS = ("body", "content", "text", NOTEBOOK)
"""The fields that hold several lines."""
_WORDS = {"id": "ID", "ids": "IDs", "sku": "SKU", "url": "URL", "sha256": "SHA-256", "asset": "file"}
_UNITS = {"minor": "(minor units)", "bps": "(basis points)"}
_MOST_FIELDS = 2000
_TOO_MANY_FIELDS = f"A form may have {_MOST_FIELDS:,} fields at most, and a list in it as many items."
_PATH = re.compile(r"(?P<list>\w+)\[(?P<index>[0-9]{1,4})\](?:\.(?P<part>\w+))?")
"""The name of a list's item or of a part of one, such as `ids[2]` or `lines[0].sku`."""


@dataclass(frozen=True)
class FormControl:
    """One input of a form or, for a list, the `rows` of inputs for its items or the `boxes` to tick."""

    name: str
    """Its path among the arguments, such as `lines[0].sku`. An error names its field the same way."""
    label: str
    kind: str
    value: str = ""
    hint: str = ""
    required: bool = False
    options: tuple[str, ...] = ()
    rows: list[list["FormControl"]] = field(default_factory=list)
    boxes: tuple[tuple[str, str, bool], ...] = ()
    """Each checkbox's value and label, and whether it is ticked."""

    @property
    def names(self) -> list[str]:
        """Its own name, and those of the controls in its rows."""
        return [self.name, *(control.name for row in self.rows for control in row)]


def field_label(name: str) -> str:
    """A name as a label: `client_id` becomes "Client ID", and `total_minor` becomes "Total (minor units)"."""
    *words, last = name.split("_")
    text = " ".join(_WORDS.get(word, word) for word in [*words, _UNITS.get(last, last)])
    return text[0].upper() + text[1:]


def read_pairs(encoded: bytes) -> list[tuple[str, str]]:
    """The names and values in a form's body or a query string, in order."""
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
    except UnicodeDecodeError:
        raise ToolError("invalid", "The form is not UTF-8 text.") from None
    except ValueError:
        raise ToolError("limit", _TOO_MANY_FIELDS) from None


def gather(schema: Record, pairs: list[tuple[str, str]]) -> Record:
    """What was typed, in the shape of the arguments, blank rows included. The tool itself reads and judges it.

    A name that starts with `_` is the form's own, and is left out.
    """
    typed: Record = {}
    indexed: dict[str, dict[int, Any]] = {}
    unindexed: dict[str, list[Any]] = {}
    for name, value in pairs:
        if name.startswith("_"):
            continue
        path = _PATH.fullmatch(name)
        items = schema["properties"].get(path["list"] if path else name, {}).get("items")
        if items is None:
            _set_once(typed, name, value, name)
        elif path is None:
            # A program may repeat the name, or send the whole list as JSON.
            unindexed.setdefault(name, []).extend(_items(value))
        else:
            rows, index = indexed.setdefault(path["list"], {}), int(path["index"])
            if path["part"] and isinstance(rows.setdefault(index, {}), dict):
                _set_once(rows[index], path["part"], value, name)
            else:
                _set_once(rows, index, value, f"{path['list']}[{index}]")
    lists = {name: [rows[index] for index in sorted(rows)] for name, rows in indexed.items()}
    for name, listed in unindexed.items():
        lists[name] = lists.get(name, []) + listed
        if len(lists[name]) > _MOST_FIELDS:
            # Each would come back as a field of the form.
            raise ToolError("limit", _TOO_MANY_FIELDS)
    return typed | lists


def _set_once(values: dict[Any, Any], key: str | int, value: str, name: str) -> None:
    """Keeps the value of the field `name`. Raises ToolError if it has another already, since one would be lost."""
    if values.setdefault(key, value) != value:
        raise ToolError("invalid", f"The form gives {json.dumps(name)} twice, with different values.")


def _items(value: str) -> list[Any]:
    """The items of a list that was sent as one value: a JSON array, or words between commas or spaces."""
    return parse_json(value) if value.lstrip().startswith("[") else list(value.replace(",", " ").split())


def without_blank_rows(schema: Record, typed: Record) -> Record:
    """What was typed, less the blank rows of its lists. A list that is left empty is dropped, unless it is required."""

    def is_blank(row: Any) -> bool:
        return all(not str(value).strip() for value in (row.values() if isinstance(row, dict) else [row]))

    lists = [name for name, described in schema["properties"].items() if described["type"] == "array"]
    filled = {name: [row for row in typed.get(name, ()) if not is_blank(row)] for name in lists}
    return typed | {name: rows for name, rows in filled.items() if rows or name in schema["required"]}


def controls(
    schema: Record, typed: Record, add_row_to: str | None = None, cases: Mapping[str, str] | None = None
) -> list[FormControl]:
    """A control for each argument, filled in with what was typed. The list named `add_row_to` gets one more row.

    A cursor comes from the link to the next page, so it has a control only once it has a value.
    `cases` are the brief's.
    """
    made = []
    for name, described in schema["properties"].items():
        label, required = field_label(name), name in schema["required"]
        if name == HAND_BACK and cases is not None:
            made.append(_hand_back(described["description"], typed.get(name, []), cases))
        elif described["type"] == "array":
            rows = _rows(name, described, typed.get(name, []), extra=name == add_row_to)
            made.append(FormControl(name, label, "rows", hint=described["description"], required=required, rows=rows))
        elif name != "cursor" or typed.get(name):
            made.append(_control(name, label, described, typed.get(name, ""), described["description"], required))
    return made


def _hand_back(hint: str, typed: list[Any], cases: Mapping[str, str]) -> FormControl:
    """A checkbox for each case that the brief names or, if it names none, one field for their ids."""
    label = field_label(HAND_BACK)
    if not cases:
        return FormControl(HAND_BACK, label, "text", ", ".join(map(str, typed)), f"{hint} Put commas between them.")
    ticked = {str(value).strip().upper() for value in typed}
    # By name, since the order in which the cases were drawn could tell which need work.
    by_name = sorted((name, case_id) for case_id, name in cases.items())
    boxes = tuple((case_id, name, case_id.upper() in ticked) for name, case_id in by_name)
    return FormControl(HAND_BACK, label, "boxes", hint="Tick the cases that you don't sign off.", boxes=boxes)


def _rows(name: str, described: Record, typed: list[Any], extra: bool) -> list[list[FormControl]]:
    """The rows of a list: those that were typed, and then blank ones, up to three rows or one `extra`."""
    item, noun = described["items"], field_label(name.removesuffix("s"))
    wanted = max(len(typed) + 1 if extra else len(typed), 3)
    # Blank rows stop at the list's limit, but no row that was typed is dropped.
    count = max(len(typed), min(wanted, described["maxItems"]))
    rows = []
    for index, value in enumerate(list(typed) + [""] * (count - len(typed))):
        path, label = f"{name}[{index}]", f"{noun} {index + 1}"
        if item["type"] == "object":
            given = value if isinstance(value, dict) else {}
            parts = item["properties"].items()
            rows.append(
                [
                    _control(f"{path}.{part}", f"{label}: {field_label(part)}", part_schema, given.get(part, ""))
                    for part, part_schema in parts
                ]
            )
        else:
            rows.append([_control(path, label, item, value)])
    return rows


def _control(
    name: str, label: str, described: Record, typed: Any, hint: str = "", required: bool = False
) -> FormControl:
    """The control for a single value. Its kind follows from the value's schema."""
    value, options = str(typed), tuple(described.get("enum", ()))
    if options:
        kind = "select"
        value = next((option for option in options if option.lower() == value.strip().lower()), value)
        # Even a value that isn't offered is kept, so that its error makes sense.
        options = tuple(dict.fromkeys(["", *options, value]))
    elif described.get("format") == "date":
        # A date input would silently drop anything else.
        kind = "date" if re.fullmatch(r"([0-9]{4}-[0-9]{2}-[0-9]{2})?", value) else "text"
    elif described["type"] == "integer":
        kind = "integer" if described["minimum"] >= 0 else "text"
    else:
        kind = "textarea" if name in _PROSE_FIELDS else "text"
    return FormControl(name, label, kind, value, hint, required, options)
