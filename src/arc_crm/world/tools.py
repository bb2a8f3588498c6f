"""A tool is declared once, as a typed function. Its schema, MCP entry, route and form all derive from that."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_type_hints

from arc_crm.core.canonical import Record, copy_json
from arc_crm.world.arguments import MAX_INTEGER, Argument, choice, day, identifier, integer, line, object_of
from arc_crm.world.hand_back import hand_back
from arc_crm.world.seed import Field
from arc_crm.world.snapshot import HAND_BACK

Kind = Literal["read", "write", "answer"]
Effect = Literal["sets", "adds", "adds_once"]
"""What a write does to records. `sets` may replace or remove what is there, and a repeat changes nothing more. `adds`
only makes a new record, and a repeat makes another. `adds_once` is the same, but a repeat is refused."""
Function = Callable[..., Record]

GET_CONTEXT = "hubbench.context.get"
SUBMIT_ANSWER = "hubbench.submit_answer"


@dataclass(frozen=True)
class Tool:
    """One thing that an agent can call: its name, its kind, its arguments and the function that does it."""

    name: str
    kind: Kind
    description: str
    arguments: Argument
    function: Function
    untraced: tuple[str, ...] = ()
    """Result fields that stay out of the trace, because they depend on the installed file writers."""
    effect: Effect = "sets"

    @property
    def is_destructive(self) -> bool:
        return self.kind == "write" and self.effect == "sets"

    @property
    def is_idempotent(self) -> bool:
        return self.effect != "adds"

    @property
    def server(self) -> str:
        return self.name.partition(".")[0]

    @property
    def wire_name(self) -> str:
        return wire_name(self.name)

    def describe(self) -> Record:
        """The tool as an agent is told of it."""
        return {
            "name": self.name,
            "description": self.description,
            "input_schema": copy_json(self.arguments.schema),
            "write": self.kind != "read",
        }


def wire_name(name: str) -> str:
    """A tool's name with underscores for its dots, which model APIs reject."""
    return name.replace(".", "_")


def tool(
    name: str, kind: Kind, description: str, untraced: tuple[str, ...] = (), effect: Effect = "sets"
) -> Callable[[Function], Tool]:
    """Declares `function(session, field: Annotated[type, Argument], ...)`. A field with a default is optional."""

    def declare(function: Function) -> Tool:
        hints = get_type_hints(function, include_extras=True)
        _, *parameters = inspect.signature(function).parameters.values()
        fields = {param.name: hints[param.name].__metadata__[0] for param in parameters}
        defaults = {param.name: param.default for param in parameters if param.default is not param.empty}
        return Tool(name, kind, description, object_of("", fields, defaults), function, untraced, effect)

    return declare


def answer_tool(fields: Sequence[Field], cases: Mapping[str, str] | None = None) -> Tool:
    """The tool that submits an answer with these fields, and so ends the episode. `cases` are the brief's."""
    description = (
        "Submit the final answer. A well-formed answer ends the episode, so do this last. "
        "The reply never says whether it was right."
    )
    taken = {field.name: argument_for(field) for field in fields}
    optional: Record = {field.name: None for field in fields if not field.required}
    if cases is not None:
        # With a default, leaving it out and sending an empty list give one trace.
        taken[HAND_BACK], optional[HAND_BACK] = hand_back(cases), []
    arguments = object_of("", taken, optional)
    return Tool(SUBMIT_ANSWER, "answer", description, arguments, lambda session, /, **answer: {"submitted": True})


def argument_for(field: Field) -> Argument:
    match field.kind:
        case "id":
            return identifier(field.description)
        case "integer":
            return integer(field.description, least=-MAX_INTEGER)
        case "date":
            return day(field.description)
        case "choice":
            return choice(field.description, field.choices)
        case "text":
            return line(field.description, 254)
