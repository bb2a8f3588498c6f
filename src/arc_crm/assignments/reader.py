"""The means of a job's scripted expert: real tool calls, and an understanding of what they have shown it."""

from typing import Any

from arc_crm.assignments.company import Company
from arc_crm.assignments.history.facts import Fact, Facts
from arc_crm.assignments.records.books import Evidence
from arc_crm.canonical import Record, canonical
from arc_crm.errors import WorkflowError
from arc_crm.tasks.task import Call
from arc_crm.world.tools import GET_CONTEXT
from arc_crm.world.world import World


class ReadFailed(WorkflowError):
    """A call of the reader's came back with an error."""


class Reader:
    """Its one privilege is `facts`: it knows a fact once it has been shown every record that the fact needs."""

    def __init__(self, world: World, company: Company) -> None:
        self._world = world
        self._company = company
        self._shown_by: dict[tuple[str, str], int] = {}
        """By record and field, the position in `calls` of the first call that showed it."""
        self._results: dict[str, Record] = {}
        self.calls: list[Call] = []

    @property
    def facts(self) -> Facts:
        return self._company.history.view(self._knows)

    def _knows(self, fact: Fact) -> bool:
        evidence = self._company.evidence.get(fact)
        return evidence is not None and all((each.record_id, each.field) in self._shown_by for each in evidence)

    def call_that_showed(self, evidence: Evidence) -> int | None:
        return self._shown_by.get((evidence.record_id, evidence.field))

    def read(self, tool: str, /, **arguments: Any) -> Record:
        """What has been read once is remembered, as is a group's agreement that two clients share."""
        if (known := self._results.get(canonical([tool, arguments]))) is not None:
            return known
        result = self._world.call(tool, arguments, "python")
        if result.error:
            hint = "" if self._world.blueprint.tool(tool) else " At `easy`, only the job's `easy_reads` are offered."
            raise ReadFailed(f"The reader's call of {tool} came back {result.error.code}: {result.error.message}{hint}")
        with self._world.viewing() as store:
            for _, record_ids, fields in store.journal.trace[-1].shown:
                for key in ((record_id, field) for record_id in record_ids for field in fields):
                    self._shown_by.setdefault(key, len(self.calls))
        self.calls.append(Call(tool, arguments))
        self._results[canonical([tool, arguments])] = result.data
        return result.data

    def read_all(self, tool: str, /, **filters: Any) -> list[Record]:
        """Every page of a search."""
        page = self.read(tool, **filters)
        records = page["records"]
        while cursor := page["next_cursor"]:
            page = self.read(tool, **filters, cursor=cursor)
            records = records + page["records"]
        return list(records)

    def open_article(self, title: str) -> None:
        listed = next(each for each in self.read(GET_CONTEXT)["handbook"] if each["title"] == title)
        self.read("handbook.articles.get", article_id=listed["article_id"])
