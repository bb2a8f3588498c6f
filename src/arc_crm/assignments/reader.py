"""The reader: a scripted agent that solves a job with real tool calls, and tracks what they have shown it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from arc_crm.assignments.history.facts import Fact, Facts, Rule
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.places import PLACES
from arc_crm.assignments.records.builder import Source
from arc_crm.assignments.systems.lookup import PAGE_SIZE
from arc_crm.core.canonical import Record, canonical
from arc_crm.core.errors import WorkflowError
from arc_crm.tasks.task import Call
from arc_crm.world.snapshot import Entry
from arc_crm.world.tools import GET_CONTEXT
from arc_crm.world.world import World

_FEWEST_READS_TO_SAVE = 3
"""Where the narrow searches would cost less than this, it isn't worth a read to size up the wide one."""


class ReadFailed(WorkflowError):
    """A call of the reader's came back with an error."""


class OutOfReads(ReadFailed):
    """The reader has spent its budget."""


class Reader:
    """A job's scripted expert.

    It makes real tool calls, and keeps track of what they have shown it. Its one privilege is `facts`: it knows a fact
    once it has been shown every record that the fact needs.
    """

    def __init__(
        self, world: World, history: History, sources: Mapping[Fact, Sequence[Source]], named: Mapping[str, str]
    ) -> None:
        self.named = named
        """By id, what the brief calls each case that it names."""
        self._world = world
        self._history = history
        self._sources = sources
        self._shown_by: dict[tuple[str, str], int] = {}
        """By record and field, the position in `calls` of the first call that showed it."""
        self._replies: dict[str, tuple[Record, Entry]] = {}
        self._read_whole: set[str] = set()
        self._option_of: Callable[[Rule], str] = history.rule
        self._lender: Reader | None = None
        self.calls: list[Call] = []
        self.characters = 0
        """The total length of its calls and their results."""

    @property
    def facts(self) -> Facts:
        """A view of the history that holds only the facts that the reader knows."""
        return self._history.view(self.knows).under(self._option_of)

    @property
    def trace(self) -> list[Entry]:
        """Its calls, as the world has traced them."""
        return [entry for _, entry in self._replies.values()]

    def supposing(self, option_of: Callable[[Rule], str]) -> "Reader":
        """A reader under other rules, who has been shown nothing yet.

        It makes its calls through this one, so any that this one has made costs nothing.
        """
        other = Reader(self._world, self._history, self._sources, self.named)
        other._option_of, other._lender, other._read_whole = option_of, self, self._read_whole
        return other

    def knows(self, fact: Fact) -> bool:
        sources = self._sources.get(fact)
        return sources is not None and all((source.record_id, source.field) in self._shown_by for source in sources)

    def call_that_showed(self, source: Source) -> int | None:
        """The position in `calls` of the first call that showed this source, or None if none has."""
        return self._shown_by.get((source.record_id, source.field))

    def is_offered(self, tool: str) -> bool:
        """Whether the task offers this tool. `easy` has only a few of them."""
        return self._world.blueprint.tool(tool) is not None

    def was_shown(self, record_id: str, field: str) -> bool:
        return (record_id, field) in self._shown_by

    def has_read(self, tool: str, /, **arguments: Any) -> bool:
        return canonical([tool, arguments]) in self._replies

    def read(self, tool: str, /, **arguments: Any) -> Record:
        """Calls a tool, notes what it showed, and returns its result.

        Raises ReadFailed on an error. A call that was made before is answered from memory, so a group's agreement that
        two clients share is read once.
        """
        return self._reply(tool, arguments, canonical([tool, arguments]))[0]

    def _reply(self, tool: str, arguments: Record, call: str) -> tuple[Record, Entry]:
        if call not in self._replies:
            data, entry = self._lender._reply(tool, arguments, call) if self._lender else self._call(tool, arguments)
            for _, record_ids, fields in entry.shown:
                for key in product(record_ids, fields):
                    self._shown_by.setdefault(key, len(self.calls))
            self.characters += len(entry.tool) + len(entry.arguments_json) + len(entry.result_json)
            self.calls.append(Call(tool, arguments))
            self._replies[call] = data, entry
        return self._replies[call]

    def _call(self, tool: str, arguments: Record) -> tuple[Record, Entry]:
        result = self._world.call(tool, arguments, "python")
        if result.error:
            hint = "" if self.is_offered(tool) else " At `easy`, only the job's `easy_reads` are offered."
            failure = OutOfReads if result.error.code == "limit" else ReadFailed
            raise failure(f"The reader's call of {tool} came back {result.error.code}: {result.error.message}{hint}")
        with self._world.viewing() as store:
            return result.data, store.journal.trace[-1]

    def each(self, tool: str, /, **filters: Any) -> Iterator[Record]:
        """Yields a search's records one by one. A further page is read only when it is reached."""
        page = self.read(tool, **filters)
        yield from page["records"]
        while cursor := page["next_cursor"]:
            page = self.read(tool, **filters, cursor=cursor)
            yield from page["records"]

    def read_all(self, tool: str, /, **filters: Any) -> list[Record]:
        """Every page of a search."""
        return list(self.each(tool, **filters))

    def read_all_if_cheaper(self, than: int, tool: str, /, **filters: Any) -> list[Record] | None:
        """Every page of a wide search, or None if it isn't offered or `than` narrow ones would cost less."""
        search = canonical([tool, filters])
        if not self.is_offered(tool):
            return None
        if search not in self._read_whole and (
            than < _FEWEST_READS_TO_SAVE or self.read(tool, **filters)["total"] > PAGE_SIZE * (than + 1)
        ):
            return None
        records = self.read_all(tool, **filters)
        self._read_whole.add(search)
        return records

    def by_client(self, client_ids: Sequence[str], tool: str, /, **filters: Any) -> dict[str, list[Record]]:
        """The records of each of these clients, from one wide search or from one for each, whichever costs less."""
        wide = self.read_all_if_cheaper(len(client_ids), tool, **filters)
        if wide is None:
            return {client_id: self.read_all(tool, client_id=client_id, **filters) for client_id in client_ids}
        return {client_id: [row for row in wide if row["client_id"] == client_id] for client_id in client_ids}

    def headers(self, client_ids: Sequence[str], place: str, /, **filters: Any) -> dict[str, list[Record]]:
        """Like `by_client`, for the mail, the calls or a queue's tickets, latest first."""
        return self.by_client(client_ids, f"{PLACES[place].tools}.search", **PLACES[place].filters, **filters)

    def open(self, header: Record) -> Record:
        """Reads the mail thread, ticket, call, paper or thread of chat whose header a search gave."""
        layouts = self._world.blueprint.schema.layouts
        place = next(place for place in PLACES.values() if layouts[place.table].key in header)
        key = layouts[place.table].key
        return self.read(f"{place.tools}.get", **{key: header[key]})

    @staticmethod
    def may_be_from(header: Record, *people: Person) -> bool:
        """Whether one of these people may have a word in the record. A ticket's header doesn't say who has."""
        names = header.get("senders") or header.get("speakers")
        return names is None or any(person.name in names.split(", ") for person in people)

    def open_article(self, title: str) -> str:
        """Reads the handbook's article of this title, after finding its id in the context. Returns its text."""
        listed = next(article for article in self.read(GET_CONTEXT)["handbook"] if article["title"] == title)
        return str(self.read("handbook.articles.get", article_id=listed["article_id"])["text"])
