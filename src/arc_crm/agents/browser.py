"""A text browser for the web app: a page becomes text with its links, and forms that can be filled in."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import EpisodeError, ToolError

if TYPE_CHECKING:
    import httpx2

_BLOCKS = {"p", "div", "li", "tr", "h1", "h2", "article", "section", "form", "fieldset", "legend", "pre", "main"}
_BLOCKS |= {"h3", "h4", "h5", "h6", "br"}
_SEPARATORS = {"dd": ": ", "td": " | ", "th": " | ", "li": "- ", "h1": "# ", "h2": "## "}
_PATH = re.compile(r"/(app(/[\w/-]+)?|view/[\w/-]+|done/\w+)?(\?[^#]*)?", re.ASCII)
_LONGEST_ADDRESS = 60_000
"""Past 64 KiB, the HTTP server may drop the connection without a reply."""


@dataclass
class Form:
    """A page's form: where and how it is sent, and what each of its fields holds."""

    action: str
    method: str
    values: dict[str, str] = field(default_factory=dict)


class Page(HTMLParser):
    """A page of the web app, parsed into its text, its forms and any error that it shows.

    An element with `data-text` reads as that text. So a page can shorten what is only there for the eye.
    """

    def __init__(self, html: str, prefix: str) -> None:
        super().__init__()
        self.forms: list[Form] = []
        self.error_code: str | None = None
        self.error_message = ""
        self.budget: Record = {}
        """`reads_left`, if the page gives it."""
        self._replaced: list[str] = []
        """Inside an element with `data-text`: its tag, once for itself and once for each such tag open within it."""
        self._prefix = prefix
        self._parts: list[str] = []
        self._open: dict[str, dict[str, str]] = {}
        self.feed(html)
        self.text = re.sub(r" *\n[ \n]*", "\n", "".join(self._parts)).strip()

    def _path(self, href: str) -> str:
        return href.removeprefix(self._prefix)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if "data-reads-left" in given:
            self.budget = {"reads_left": int(given["data-reads-left"])}
        if self._replaced:
            if tag == self._replaced[0]:
                self._replaced.append(tag)
        elif "data-text" in given:
            self._replaced.append(tag)
            self._parts.append(_line_break(tag) + given["data-text"])
        else:
            self._start(tag, given)

    def _start(self, tag: str, given: dict[str, str]) -> None:
        """Writes out the start of an element, and notes any form, field or error code that it brings."""
        self._open[tag] = given
        mark = f"{given['value']}. " if tag == "li" and "value" in given else _SEPARATORS.get(tag, "")
        self._parts.append(_line_break(tag) + mark)
        self.error_code = given.get("data-code", self.error_code)
        if tag == "form":
            self.forms.append(Form(self._path(given["action"]), given.get("method", "get")))
            self._parts.append("[form]\n")
        elif tag == "a":
            self._parts.append("[")
        elif given.get("type") == "checkbox":
            self._checkbox(given["name"], given["value"], "checked" in given)
        elif tag in ("input", "select", "textarea"):
            self.forms[-1].values[given["name"]] = given.get("value", "")
            if given.get("type") != "hidden":
                # A select or a textarea has content, so its bracket is closed at its end tag.
                ending = f' = "{given.get("value", "")}"]' if tag == "input" else ": "
                self._parts.append(f" [field {given['name']}{ending}")
        elif tag == "option":
            chosen = "selected" in given
            if chosen:
                self.forms[-1].values[self._open["select"]["name"]] = given["value"]
            if given["value"]:
                self._parts.append(f"{given['value']} (chosen) / " if chosen else f"{given['value']} / ")

    def _checkbox(self, name: str, value: str, is_ticked: bool) -> None:
        """Notes a checkbox. Those of one name are one field, which holds the ticked values between commas."""
        values = self.forms[-1].values
        if name not in values:
            values[name] = ""
            self._parts.append(f"[field {name}: the values to tick, between commas]\n")
        if is_ticked:
            values[name] = f"{values[name]},{value}".lstrip(",")
        self._parts.append("[x]" if is_ticked else "[ ]")

    def handle_endtag(self, tag: str) -> None:
        if self._replaced:
            if tag == self._replaced[0]:
                self._replaced.pop()
            return
        given = self._open.pop(tag, {})
        if tag == "a":
            self._parts.append(f"]({self._path(given['href'])})")
        elif tag in ("select", "textarea"):
            self._parts.append("]")
        elif tag in _BLOCKS:
            self._parts.append("\n")

    def handle_data(self, data: str) -> None:
        if self._replaced or self._open.keys() & {"head", "option", "button"}:
            return
        if "data-code" in self._open.get("p", ()) and "strong" not in self._open:
            self.error_message += data.strip()
        if "textarea" in self._open:
            self.forms[-1].values[self._open["textarea"]["name"]] += data.removeprefix("\n")
        self._parts.append(data if self._open.keys() & {"pre", "textarea"} else re.sub(r"\s+", " ", data))


class Browser:
    """Opens pages and submits forms. It stays within one episode's pages, whatever it is asked to open."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._prefix = "/".join(["", *url.split("/")[3:]])
        """The path of the episode's address, which is taken off the front of every link."""
        self.page: Page | None = None

    def open(self, path: str, body: bytes | None = None) -> Page:
        """Opens the page at a path, and follows any redirect. With a body, the request is a POST."""
        path = path.strip().partition("#")[0] or "/"
        if not _PATH.fullmatch(path):
            raise ToolError("not_found", f"There is no page {excerpt(path)}. Give a link's path, such as /app.")
        target = quote(path, safe="/?&=%+[]", errors="backslashreplace")
        if len(target) > _LONGEST_ADDRESS:
            raise ToolError("limit", f"An address may have {_LONGEST_ADDRESS:,} characters at most.")
        response = fetch(self._url + target, body, "application/x-www-form-urlencoded")
        if response.status_code == 303:
            return self.open(response.headers["Location"].removeprefix(self._prefix))
        if response.status_code == 500:
            raise EpisodeError("A page hit a bug in arc-crm.")
        self.page = Page(response.text, self._prefix)
        return self.page

    def submit(self, values: Mapping[str, str]) -> Page:
        """Sends the open page's form, with these fields typed over what it holds."""
        if not (self.page and self.page.forms):
            raise ToolError("invalid", "The open page has no form. Open one first.")
        form = self.page.forms[0]
        encoded = urlencode(form.values | dict(values), errors="backslashreplace")
        address = f"{form.action}?{encoded}"
        if form.method == "get" and "_add" not in values and len(address) <= _LONGEST_ADDRESS:
            return self.open(address)
        # What is too long for an address goes to the same tool's form, which can say what is wrong with it.
        # So does a request for another row, which must not run the read.
        return self.open(re.sub("^/view/", "/app/", form.action), encoded.encode())


def form_values(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Flattens nested arguments into a form's field names and their text, such as `("lines[0].sku", "A-1")`."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from form_values(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from form_values(item, f"{path}[{index}]")
    else:
        yield path, "" if value is None else str(value)


def fetch(url: str, body: bytes | None, content_type: str) -> "httpx2.Response":
    """Sends a GET or, with a body, a POST to an episode that this machine serves. It follows no redirect."""
    import httpx2

    method = "GET" if body is None else "POST"
    try:
        return _local_client().request(method, url, content=body, headers={"Content-Type": content_type})
    except httpx2.HTTPError as error:
        # Raised as ours, or it would be taken for a crash of the agent that made the call.
        raise EpisodeError(f"The episode's server didn't answer: {error}") from error


@cache
def _local_client() -> "httpx2.Client":
    """One client for all of a process's episodes, since making one costs half as much as a call."""
    # A run in Python alone needs none of these, and they are slow to import.
    import ssl
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    return httpx2.Client(
        # Plain HTTP on loopback has no use for compression, a proxy or certificates. No socket outlives its call.
        headers={"Accept-Encoding": "identity", "Connection": "close"},
        trust_env=False,
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        # The web app sets a cookie for each episode, and they would pile up.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        limits=httpx2.Limits(max_connections=None),
        timeout=120,
    )


def _line_break(tag: str) -> str:
    return "\n" if tag in _BLOCKS else ""
