"""The answer's `hand_back` argument: the cases that the agent doesn't sign off."""

import re
from collections.abc import Mapping

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.arguments import Argument, identifier, line, list_of

_ID = identifier("A case's id.")
_TEXT = line("Ids, between commas or spaces.", 10_000)


def _text_of(value: object, path: str) -> str:
    """One item of the list, as text. Models also put several ids in one string, and a badge's number comes bare."""
    if isinstance(value, str) and not value.strip():
        return ""
    return str(_TEXT.read(int(value) if type(value) is float and value.is_integer() else value, path))


_LIST = list_of("Ids of the cases that you don't sign off.", Argument(_ID.schema, _text_of))


def hand_back(cases: Mapping[str, str]) -> Argument:
    """A list of cases' ids, which is read as sorted, in upper case and without repeats.

    If `cases` has any, another id is refused. If not, every id is taken, since a refusal would tell which are cases.
    The schema never lists them, so that the tasks of a job offer the same tools.
    """
    known = {case_id.upper() for case_id in cases}

    def read(value: object, path: str) -> list[str]:
        is_one_item = isinstance(value, int | float) or (isinstance(value, str) and not value.lstrip().startswith("["))
        text = " ".join(_LIST.read([value] if is_one_item else value, path))
        given = sorted({_ID.read(word, path) for word in re.findall("[^ ,;]+", text.replace(" - ", "-"))})
        if known and (unknown := [case_id for case_id in given if case_id not in known]):
            # Sorted, since the order in which the cases were drawn could tell which need work.
            listed = ", ".join(sorted(cases))
            raise ToolError("invalid", f"{excerpt(unknown[0])} is not a case. The cases are: {listed}.", path)
        return given

    return Argument(_LIST.schema, read)
