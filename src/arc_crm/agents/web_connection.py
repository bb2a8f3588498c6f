"""A connection that makes each call by filling in and submitting the served form."""

from collections.abc import Iterator, Mapping
from typing import Any

from arc_crm.agents.browser import Browser, Page
from arc_crm.agents.connection import Connection, as_json, failed_early, result_of
from arc_crm.core.errors import ToolError
from arc_crm.world.limits import parse_json
from arc_crm.world.result import Result
from arc_crm.world.world import World


class WebConnection(Connection):
    """Makes each call through the web app, by filling in and submitting the tool's form.

    A result's data is `{"page": text}`: what a person would see. With a budget, it also has `reads_left`.
    """

    def __init__(self, world: World, url: str) -> None:
        super().__init__(world, url)
        self.browser = Browser(url)

    def call(self, name: str, arguments: Any = None) -> Result:
        try:
            values = dict(form_values(parse_json(as_json(arguments))))
            page = self.browser.open(f"/app/{name.replace('.', '/')}")
            if page.forms:
                self._add_rows(page, values)
                page = self.browser.submit(values)
        except ToolError as error:
            return failed_early(error, self.reads_left)
        if page.error_code:
            return result_of({"error": {"code": page.error_code, "message": page.error_message}} | page.budget)
        return Result({"page": page.text} | page.budget)

    def _add_rows(self, page: Page, values: dict[str, str]) -> None:
        """Asks the form for another row whenever a value belongs to a row of a list that it doesn't have yet."""
        for path in values:
            if "[" in path and path not in page.forms[0].values:
                page = self.browser.submit({"_add": path.partition("[")[0]})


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
