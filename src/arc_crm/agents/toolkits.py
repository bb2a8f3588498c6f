"""The three ways in which a model can be handed the CRM: as functions, as a command, or as pages."""

import json
import shlex
import tempfile
from abc import ABC, abstractmethod
from typing import Any, Protocol

from arc_crm.agents.browser import form_values
from arc_crm.agents.connection import CliConnection, WebConnection, failed_early
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.limits import parse_json
from arc_crm.world.result import Result
from arc_crm.world.tools import wire_name


class Crm(Protocol):
    """An episode, or a connection to one."""

    @property
    def brief(self) -> str: ...
    @property
    def shift(self) -> int: ...
    @property
    def done(self) -> bool: ...
    @property
    def answered(self) -> bool: ...
    @property
    def reads_left(self) -> int | None: ...
    def tools(self) -> list[Record]: ...
    def call(self, name: str, arguments: Any = None) -> Result: ...


def _function(name: str, description: str, schema: Record) -> Record:
    """A function's definition in the OpenAI chat format."""
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def _takes(name: str, kind: str, description: str) -> Record:
    """The schema of a function that takes one required argument."""
    return {"type": "object", "properties": {name: {"type": kind, "description": description}}, "required": [name]}


def _argument(arguments: Any, name: str, kind: type) -> Any:
    """One argument of a model's call, even if it was encoded as JSON twice. Raises ToolError if it isn't a `kind`."""
    given = parse_json(arguments) if isinstance(arguments, str) else arguments
    if isinstance(given, str):
        given = parse_json(given)
    value = given.get(name) if isinstance(given, dict) else None
    if kind is dict and isinstance(value, str):
        value = parse_json(value)
    if not isinstance(value, kind):
        raise ToolError("invalid", f"`{name}` takes {'an object' if kind is dict else 'text'}, not {excerpt(value)}.")
    return value


def _as_text(result: Result) -> str:
    # Sorted, so that a model is shown the same text whichever surface carried the result.
    return json.dumps(result.data, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


class Toolkit(ABC):
    """The functions that a model is offered, and how its calls to them reach the CRM."""

    guide: str
    """What the system prompt says about these tools."""

    def __init__(self, crm: Crm) -> None:
        self.crm = crm

    @abstractmethod
    def tools(self) -> list[Record]:
        """The functions to offer the model, in the OpenAI chat format."""

    @abstractmethod
    def _run(self, name: str, arguments: Any) -> str: ...

    def run(self, name: str, arguments: Any) -> str:
        """Runs one of the model's calls, and gives the text to show it. A model's mistake comes back as text too."""
        try:
            return self._run(name, arguments)
        except ToolError as error:
            return _as_text(failed_early(error, self.crm.reads_left))


class Functions(Toolkit):
    """Offers each of the CRM's tools as a function of its own."""

    guide = "The brief writes a tool's name with dots, where its function has underscores."

    def tools(self) -> list[Record]:
        return [
            _function(wire_name(tool["name"]), tool["description"], tool["input_schema"]) for tool in self.crm.tools()
        ]

    def _run(self, name: str, arguments: Any) -> str:
        return _as_text(self.crm.call(name, arguments))


class Command(Toolkit):
    """Offers one function, `tool`, which runs the CRM's command-line client."""

    guide = (
        "You have one program, `tool`, and no shell. Start with `tool list`, and call a tool with `tool NAME 'JSON'`."
    )
    crm: CliConnection

    def tools(self) -> list[Record]:
        takes = _takes("command", "string", "The command line, quoted as for a shell, such as: tool --help")
        return [_function("tool", "Run the CRM's command-line client, and get what it prints.", takes)]

    def _run(self, name: str, arguments: Any) -> str:
        if name != "tool":
            raise ToolError("not_found", f"There is no function {excerpt(name)}. The only one is tool.")
        try:
            words = shlex.split(_argument(arguments, "command", str))
        except ValueError as error:
            raise ToolError("invalid", f"`command` can't be split into words: {error}.") from None
        if words and words[0] == "tool":
            words = words[1:]
        # The client's other options would name another server, or a file of the host.
        if options := [word for word in words if word.startswith("-") and word not in ("-h", "--help", "--json")]:
            raise ToolError("invalid", f"The option {excerpt(options[0])} is not available here.")
        stdin = b""
        if len(words) == 2 and words[1].lstrip().startswith("{"):
            stdin, words[1] = words[1].encode(errors="backslashreplace"), "-"
        if any("\0" in word for word in words) or len(" ".join(words)) > 20_000:
            raise ToolError("invalid", "`command` is too long, or has a NUL.")
        with tempfile.TemporaryDirectory() as downloads:
            finished = self.crm.run_client(words, stdin, downloads)
        printed = (finished.stdout + finished.stderr).decode(errors="replace")
        if finished.returncode == 2 and (left := self.crm.reads_left) is not None:
            # Bad usage never reaches the server, which would have given the count.
            return f"{printed}Reads left: {left}."
        return printed


class Pages(Toolkit):
    """Offers the web app through two functions, `open_page` and `submit_form`."""

    guide = (
        "You work in the CRM's web app, whose pages you get as text. Start by opening /app. "
        "The form for a tool a.b.c is at /app/a/b/c."
    )
    crm: WebConnection

    def tools(self) -> list[Record]:
        fields = _takes("fields", "object", 'Values by field name, such as {"query": "x"} or {"lines[0].sku": "A-1"}.')
        return [
            _function("open_page", "Open a page, and get its text.", _takes("path", "string", "A link's path.")),
            _function(
                "submit_form", "Fill in the open page's form and send it. Other fields keep their values.", fields
            ),
        ]

    def _run(self, name: str, arguments: Any) -> str:
        if name == "open_page":
            return self.crm.browser.open(_argument(arguments, "path", str)).text
        if name == "submit_form":
            return self.crm.browser.submit(dict(form_values(_argument(arguments, "fields", dict)))).text
        raise ToolError("not_found", f"There is no function {excerpt(name)}. They are open_page and submit_form.")


def toolkit_kind(surface: str) -> type[Toolkit]:
    kinds: dict[str, type[Toolkit]] = {"cli": Command, "web": Pages}
    return kinds.get(surface, Functions)
