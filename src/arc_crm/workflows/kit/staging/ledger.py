"""The rows and files of a task in the making, with whose they are and which are superseded."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any

from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.evidence.model import Document, Mail
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.workflows.kit.staging.names import handle
from arc_crm.world.schema import Layout


def layout_of(record: Record) -> Layout:
    """The table that a record is of, known by its columns."""
    return _layout_with(frozenset(record))


@cache
def _layout_with(columns: frozenset[str]) -> Layout:
    # A quote has a `client_id` too, so holding a table's key is not enough: the table with the most columns wins.
    keyed = [layout for layout in SCHEMA.layouts.values() if layout.key in columns]
    if not keyed:
        raise WorkflowError(f"This is not a record, since it has no id among: {', '.join(sorted(columns))}.")
    return max(keyed, key=lambda layout: (len(columns.intersection(layout.columns)), -len(layout.columns)))


def id_of(record: Record) -> str:
    """A record's own id, such as a quote's `quote_id`."""
    return str(record[layout_of(record).key])


def table_of(record: Record) -> str:
    return layout_of(record).table.name


class Ledger:
    """The rows and files that a task will start with."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.today = date(2027, 2, 1) + timedelta(days=dice.between(0, 560))
        # A Saturday or a Sunday moves back to the Friday.
        self.today -= timedelta(days=max(0, self.today.weekday() - 4))
        self.rows: dict[str, list[Record]] = {table.name: [] for table in SCHEMA.tables}
        self.records: dict[str, Record] = {}
        self.documents: dict[str, Document] = {}
        self.client_of: dict[str, str | None] = {}
        """For every id, the client that the record is about. None if it holds for all of them."""
        self.superseded: set[str] = set()
        self._id_dice = dice.fork("ids")

    def day(self, offset: int) -> str:
        """The date `offset` days from the task's today, in ISO form."""
        return (self.today + timedelta(days=offset)).isoformat()

    def day_between(self, earliest: int, latest: int) -> str:
        """Draws a date between two offsets from today, both included."""
        return self.day(self.dice.between(earliest, latest))

    def new_id(self, prefix: str) -> str:
        """An unused id. It is random, so that it says nothing of the record."""
        # The range leaves room for all the rows that an agent can add.
        while True:
            record_id = f"{prefix}-{self._id_dice.between(10_000, 89_999)}"
            if record_id not in self.client_of:
                self.client_of[record_id] = None
                return record_id

    def add(self, table: str, /, about: str | None = None, **values: Any) -> Record:
        """Adds a row with a new id. `about` is the client that it concerns, if it has no `client_id`."""
        layout = SCHEMA.layouts[table]
        record: Record = dict.fromkeys(layout.columns) | values
        if len(record) > len(layout.columns):
            raise WorkflowError(f"The table {table} has no column {list(record)[-1]}.")
        record[layout.key] = self.new_id(layout.table.prefix)
        if (counter := layout.table.counter) and counter not in values:
            record[counter] = self.dice.between(1, 6)
        self.client_of[record[layout.key]] = about or record.get("client_id")
        self.rows[table].append(record)
        self.records[record[layout.key]] = record
        return record

    def file(
        self,
        document: Document,
        carries: Sequence[tuple[Sequence[Record], Sequence[str]]] = (),
        about: str | None = None,
    ) -> Record:
        """Puts a document in the vault, and returns its row.

        `carries` pairs records with those of their fields that the document shows. They are linked to it.
        """
        if isinstance(document, Mail):
            title, issued_on = document.subject, document.sent_at.date()
        else:
            title, issued_on = document.title, document.issued_on
        file = self.add(
            "files",
            about=about,
            file_name=f"{issued_on}-{handle(title)[:60].strip('-')}.{document.extension}",
            title=title,
            media_type=document.media_type,
            issued_on=issued_on.isoformat(),
            carries=[
                [table_of(records[0]), [id_of(record) for record in records], list(fields)]
                for records, fields in carries
            ],
            content=document.text,
        )
        for records, _ in carries:
            for record in records:
                if "asset_id" in record:
                    record["asset_id"] = file["asset_id"]
        self.documents[file["asset_id"]] = document
        return file

    def supersede(self, *records: Record) -> None:
        """Marks evidence, and its file, as something that a note must not rest on."""
        for record in records:
            self.superseded.update({id_of(record), record.get("asset_id") or id_of(record)})
