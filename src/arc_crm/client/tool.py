#!/usr/bin/env python3
"""The `tool` command. It is one standard-library file, because the agent's container ships it alone."""

import argparse
import hashlib
import http.client
import json
import os
import re
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote, urlsplit

DEFAULT_URL = "http://127.0.0.1:8765"
OUTAGE_VARIABLE = "ARC_TOOL_OUTAGE_STATUS"
"""Set by a harness that must tell an outage from bad usage, to the exit status that it wants for one."""

USAGE = """\
Work in the CRM. Results are printed as JSON.

  {prog} list                   the tools, their arguments, and what each does
  {prog} schema NAME            a tool's arguments, each with its meaning
  {prog} NAME 'JSON'            call a tool; leave the JSON out for none, or give - to read it from standard input
  {prog} download ASSET_ID      save an evidence file as it is (PDF, XLSX or EML), if the task has any
  {prog} brief                  the task, as text

Start with `{prog} list` and `{prog} hubbench.context.get`.
A search takes JSON such as '{{"query": "marine"}}'.
If the task has a budget, each result gives `reads_left`. list, schema and brief are free.

Exit status: 0 done, 1 the call failed, 2 bad usage or no server."""


class UsageError(Exception):
    """Bad usage, or a server that can't be used. The command prints it, and exits with 2."""


class MachineError(UsageError):
    """A server that can't be reached, or a file that can't be written. Nothing was wrong with the command."""


class Parser(argparse.ArgumentParser):
    """An argument parser that raises UsageError where argparse would print and exit."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See {self.prog} --help.")


def request(url: str, path: str, body: bytes | None = None) -> tuple[http.client.HTTPResponse, bytes]:
    """Sends a GET or, with a body, a POST. Gives the response and its content, whatever its status."""
    headers = {"Content-Type": "application/json", "X-Arc-Surface": "cli"}
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("it is not an http address")
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        with closing(kind(parts.hostname, parts.port, timeout=120)) as connection:
            connection.request("GET" if body is None else "POST", parts.path.rstrip("/") + path, body, headers)
            response = connection.getresponse()
            return response, response.read()
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise MachineError(f"Can't reach the server at {url} (set --url or ARC_URL): {error}.") from error


def parse(url: str, content: bytes) -> dict[str, Any]:
    """The JSON object in a reply from the server at `url`."""
    try:
        body = json.loads(content)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise UsageError(f"{url} answered, but not as an arc-crm server does.")
    return body


def fields(schema: dict[str, Any]) -> str:
    """An object's fields in one line, such as `id, note?, status: open|closed, lines: [{sku, quantity}]`."""
    listed = []
    for name, field in schema["properties"].items():
        label = name if name in schema["required"] else f"{name}?"
        takes = shape(field)
        listed.append(f"{label}: {takes}" if takes else label)
    return ", ".join(listed)


def shape(schema: dict[str, Any]) -> str:
    """What an argument takes, where its name can't tell: its choices, or its parts. Empty for a plain value."""
    if schema["type"] == "object":
        return f"{{{fields(schema)}}}"
    if schema["type"] == "array":
        return f"[{shape(schema['items']) or schema['items']['type']}]"
    return "|".join(schema.get("enum", ()))


def explained(schema: dict[str, Any]) -> str:
    """Like `fields`, with what each one means."""
    listed = []
    for name, field in schema["properties"].items():
        label = name if name in schema["required"] else f"{name}?"
        takes = "YYYY-MM-DD" if field.get("format") == "date" else shape(field)
        meaning = field.get("description", "").removesuffix(".")
        listed.append(label + (f": {takes}" if takes else "") + (f" ({meaning})" if meaning else ""))
    return ", ".join(listed)


def summary(tool: dict[str, Any], has_budget: bool) -> dict[str, Any]:
    """A tool's entry in the output of `list`."""
    # Where a wrong guess at a filter costs a read, the list leaves nothing to guess.
    arguments = explained(tool["input_schema"]) if has_budget else fields(tool["input_schema"])
    return {"name": tool["name"], "arguments": arguments, "description": tool["description"], "write": tool["write"]}


def describe(url: str, name: str | None) -> dict[str, Any]:
    """The output of `list` or, given a tool's name, of `schema`."""
    body = parse(url, request(url, "/api/v1/tools")[1])
    if "tools" not in body:
        return body
    budget = {"reads_left": body["reads_left"]} if "reads_left" in body else {}
    if name is None:
        hint = {"call_as": """tool NAME '{"argument": "value"}'"""} if budget else {}
        return {**hint, "tools": [summary(tool, bool(budget)) for tool in body["tools"]], **budget}
    wanted = name.strip().lower().replace(".", "_")
    missing = {"error": {"code": "not_found", "message": f"There is no tool {name!r}. See `list`."}}
    found = next((tool for tool in body["tools"] if tool["name"].replace(".", "_") == wanted), missing)
    return {**found, **budget}


def download(url: str, asset_id: str, output: Path | None) -> dict[str, Any]:
    """Saves an evidence file, and gives its path, hash and size, or the server's error.

    It never overwrites a file.
    """
    response, content = request(url, f"/files/{escaped(asset_id)}")
    if response.status != 200:
        return parse(url, content)
    named = re.search(r'filename="(\w[\w.-]*)"', response.getheader("Content-Disposition", ""))
    path = Path(named[1] if named else escaped(asset_id))
    try:
        if output:
            path = output / path if output.is_dir() else output
        if not (path.is_file() and path.read_bytes() == content):
            write_new(path, content)
    except FileExistsError as error:
        raise UsageError(f"{path} exists and differs, so it was left alone. Choose another with --output.") from error
    except OSError as error:
        raise MachineError(f"Can't write {path}: {error.strerror}.") from error
    return {"path": str(path), "file_sha256": hashlib.sha256(content).hexdigest(), "file_bytes": len(content)}


def write_new(path: Path, content: bytes) -> None:
    """Writes a file where there is nothing, not even a link. If that fails, no part of it is left."""
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise


def escaped(text: str) -> str:
    """The text, stripped and percent-encoded as one part of a URL's path."""
    return quote(text.strip(), safe="", errors="surrogateescape")


def run(options: argparse.Namespace) -> dict[str, Any] | str:
    """Carries out the command, and gives what to print: a JSON object, or the brief's text."""
    url, command, value = options.url.strip(), options.command, options.value
    if command in ("schema", "download") and value is None:
        raise UsageError(f"{command} needs {'a tool name' if command == 'schema' else 'an asset id'}.")
    if command in ("list", "brief") and value is not None:
        raise UsageError(f"{command} takes no argument.")
    if command in ("list", "schema"):
        return describe(url, value)
    if command == "download":
        return download(url, value, options.output)
    if command == "brief":
        body = parse(url, request(url, "/api/v1/task")[1])
        return body if options.json or "brief" not in body else str(body["brief"])
    arguments = sys.stdin.buffer.read() if value == "-" else (value or "{}").encode(errors="surrogateescape")
    return parse(url, request(url, f"/api/v1/tools/{escaped(command)}", arguments)[1])


def parser(prog: str) -> Parser:
    description = USAGE.format(prog=prog)
    made = Parser(
        prog, description=description, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    made.add_argument("command", help="list, schema, download, brief, or a tool's name")
    made.add_argument("value", nargs="?", help="the JSON arguments, a tool's name or an asset id")
    made.add_argument("--url", default=os.environ.get("ARC_URL") or DEFAULT_URL, help="the server; default: ARC_URL")
    made.add_argument("-o", "--output", type=Path, help="where download saves; default: the file's name, here")
    made.add_argument("--json", action="store_true", help="print the brief as JSON too")
    return made


def main(argv: list[str] | None = None, prog: str = "tool") -> int:
    try:
        result = run(parser(prog).parse_intermixed_args(argv))
    except UsageError as error:
        print(f"{prog}: {error}", file=sys.stderr)
        return int(os.environ.get(OUTAGE_VARIABLE, 2)) if isinstance(error, MachineError) else 2
    text = result if isinstance(result, str) else json.dumps(result, indent=1, ensure_ascii=False)
    try:
        sys.stdout.buffer.write(text.rstrip("\n").encode(errors="backslashreplace") + b"\n")
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. The status still tells how the call went.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1 if isinstance(result, dict) and "error" in result else 0


if __name__ == "__main__":
    sys.exit(main())
