"""The stated limits, and reading a request's JSON within them."""

import json
import unicodedata
from collections.abc import Mapping
from typing import Any

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.snapshot import READS_A_QUESTION

MAX_REQUEST_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_CALLS = 2000
MAX_OTHER_CALLS = 500
"""Where reads have a budget, this is the limit on all other calls of a shift, in place of MAX_CALLS."""
MAX_EPISODE_BYTES = 128 * 1024 * 1024
"""As `Journal.size` counts them. An episode at this limit fits Harbor's world container, also while it is exported."""
MAX_MARKS = 30
"""Combining marks in a row: the bound of Unicode's stream-safe text, which no language comes near."""

TOO_LARGE = "A request may be 1 MiB at most."
TOO_DEEP = f"A request may be nested {MAX_DEPTH} levels deep at most."
TOO_MANY_CALLS = f"An episode may make {MAX_CALLS:,} calls at most, and this one has."
TOO_MANY_OTHER_CALLS = f"An episode may make {MAX_OTHER_CALLS} calls at most that aren't reads, and this one has."
NO_READS_LEFT = "No reads are left. Writes still work, so finish with what you know, and submit the answer."
TOO_FEW_READS_TO_ASK = f"A question costs {READS_A_QUESTION} reads, and fewer are left. All else still works."
TOO_MANY_BYTES = (
    f"An episode's calls and results may come to {MAX_EPISODE_BYTES // 2**20} MiB, and this one's have. "
    "Its work is kept, and the answer can still be submitted."
)


def parse_json(content: str | bytes) -> Any:
    """Parses a request's JSON, taking a blank one as `{}`. Raises ToolError if it is malformed or over a limit."""
    if len(content) > MAX_REQUEST_BYTES:
        raise ToolError("limit", TOO_LARGE)
    try:
        text = content.decode() if isinstance(content, bytes) else content
        value = DECODER.decode(text.removeprefix("\ufeff").strip() or "{}")
    except RecursionError:
        raise ToolError("limit", TOO_DEEP) from None
    except UnicodeDecodeError as error:
        raise ToolError("invalid", f"The JSON is not UTF-8: see byte {error.start}.") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ToolError("invalid", f"The JSON is malformed at {where}: {error.msg}.") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        require_within_limits(value)
    return value


def require_within_limits(value: object, most_bytes: int = MAX_REQUEST_BYTES) -> None:
    """Raises ToolError if a parsed value is too deep or too large. Its size is the least that its JSON could have."""
    size, level = 0, [value]
    for depth in range(MAX_DEPTH + 1):
        below: list[object] = []
        for item in level:
            # A string takes its bytes and two quotes, and anything else takes one byte at least.
            size += len(item[:most_bytes].encode(errors="replace")) + 2 if isinstance(item, str) else 1
            if isinstance(item, (list, tuple, Mapping)):
                if depth == MAX_DEPTH:
                    raise ToolError("limit", TOO_DEEP)
                below += [*item.keys(), *item.values()] if isinstance(item, Mapping) else item
            if size + len(below) > most_bytes:
                raise ToolError("limit", TOO_LARGE)
        level = below


def has_too_many_marks(text: str) -> bool:
    """Whether the text has over MAX_MARKS combining marks in a row, which would make normalising it slow.

    Normalising sorts each run of marks, in time that grows as the run's square.
    """
    shapes = {ord(character): _shape(character) for character in set(text)}
    has_marks = any(shape.startswith("m") for shape in shapes.values())
    return has_marks and "m" * (MAX_MARKS + 1) in text.translate(shapes)


def _shape(character: str) -> str:
    """The shape of a character, for counting marks.

    An `m` for each mark that it decomposes into, and a dot for anything else. U+0F73 is no mark, and gives two.
    """
    return "".join(["m" if unicodedata.combining(part) else "." for part in unicodedata.normalize("NFKD", character)])


def _object(pairs: list[tuple[str, Any]]) -> Record:
    """Builds a JSON object, and refuses a name that is given twice with different values."""
    record: Record = {}
    for name, value in pairs:
        if record.setdefault(name, value) != value:
            raise ToolError("invalid", f"The JSON gives {excerpt(name)} twice, with different values.")
    return record


def _integer(digits: str) -> int | float:
    # Python won't parse very long integers. As a float, one still reaches the field that can name its range.
    return int(digits) if len(digits) < 100 else float(digits)


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer)
