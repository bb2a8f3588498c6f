"""A tool's result as the blocks of a page. Every value in it is shown, since the trace says that it was."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from markdown_it import MarkdownIt
from markupsafe import Markup

from arc_crm.core.canonical import Record
from arc_crm.core.money import CURRENCIES, spell_bps, spell_money
from arc_crm.surfaces.web.forms import field_label
from arc_crm.surfaces.web.links import Link, Links
from arc_crm.world.blueprint import View

_LONGEST_FACT = 160
_QUOTED = re.compile(r"\n\n(.+:(?:\n>.*)+)\Z")
_NAMES = ("name", "subject", "title", "file_name")


@dataclass(frozen=True)
class Value:
    """One labelled value, which may be a link. Its `text` is None if it is empty."""

    label: str
    text: str | None
    href: str | None = None
    aside: str = ""
    """The same again, as a person would write it."""
    is_badge: bool = False
    items: Sequence["Value"] = ()
    """For a list of ids, a link for each."""


@dataclass(frozen=True)
class TableRow:
    """One record in a table, with links to what can be done with it."""

    values: list[Value]
    actions: list[Link]


@dataclass(frozen=True)
class Message:
    """One mail, comment or chat post. `others` holds the fields that have no place of their own here."""

    author: str
    time: str
    text: str
    others: list[Value]
    readers: Sequence[Value] = ()
    """To whom a mail was sent, and who was in copy."""
    quoted: str = ""
    """The earlier mail that is repeated at its end."""
    id: Value | None = None
    channel: str = ""
    reply_to: Value | None = None
    is_in_thread: bool = False
    """Whether it is shown in its thread. Only there does a reply follow what it answers."""
    is_opened: bool = False
    """Whether it is the post whose page this is."""


@dataclass(frozen=True)
class Block:
    """One part of a page. Its kind says how it is drawn, and whether from its `text` or its `parts`."""

    kind: Literal["facts", "table", "prose", "paper", "markdown", "mail", "comments", "chat", "group", "card"]
    label: str = ""
    text: str = ""
    parts: Sequence["Value | TableRow | Message | Block"] = ()
    anchor: str = ""
    """The name by which an address can point to it."""


def render_markdown(text: str) -> Markup:
    """Markdown as HTML that is safe to show. HTML, links and images stay as they were typed."""
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    tokens = parser.disable(["link", "image", "autolink", "reference"]).parse(text)
    for token in tokens:
        if token.type == "list_item_open" and token.info:
            # A rule may be cited by its number, which HTML would count afresh.
            token.attrSet("value", token.info)
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _is_rows(value: Any) -> bool:
    """Whether the value is a list of one or more records."""
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)


class Arranger:
    """Arranges one result as blocks.

    A table with no `View` gets labelled values for a record, and a table for a list.
    """

    def __init__(self, links: Links, result: Record) -> None:
        self._links = links
        self._result = result
        self.table = self._table_of(result)
        """The name of the result's table, if the result is a record."""
        self._own_id = next(iter(result.values())) if self.table else None

    def _table_of(self, record: Record) -> str | None:
        """The name of the record's table, if any. Its first field is its key, and the id's prefix tells its table."""
        key, record_id = next(iter(record.items()), ("", ""))
        table = self._links.schema.table_of(str(record_id))
        return table.name if table and self._links.schema.layouts[table.name].key == key else None

    def _view_of(self, record: Record) -> View | None:
        return self._links.screens.views.get(self._table_of(record) or "")

    def heading(self) -> str:
        """The title of a result that is a record: its name or the like, or else its noun and its id."""
        noun = self._links.schema.layouts[self.table or ""].table.noun
        names = [str(self._result[name]) for name in _NAMES if self._result.get(name)]
        if "first_name" in self._result:
            names.append(f"{self._result['first_name']} {self._result['last_name']}")
        return names[0] if names else f"{noun.capitalize()} {self._own_id}"

    def page(self, currency: str) -> list[Block]:
        """The blocks of the whole result, less what the page shows elsewhere, such as the name in its heading."""
        record, view = self._result, self._view_of(self._result)
        if view and view.look == "chat":
            for name, value in record.items():
                if not _is_rows(value):
                    continue
                post = next((row for row in value if row.items() <= record.items()), None)
                if post:
                    # The post is shown in its thread, and not a second time above it.
                    rest = {key: record[key] for key in record if key == name or key not in post}
                    return self.blocks(rest, currency)
        heading = next((name for name in _NAMES if self.table and record.get(name)), None)
        return self.blocks({name: value for name, value in record.items() if name != heading}, currency)

    def blocks(self, record: Record, currency: str) -> list[Block]:
        """A record's blocks: its short values together as facts, and below them a block for each of the others.

        `currency` is for the amounts of a record that names none itself, such as a quote's line.
        """
        view, currency, facts, below = self._view_of(record), record.get("currency", currency), [], []
        for name, value in record.items():
            label = "" if name == "records" else field_label(name)
            if view and name == view.messages and _is_rows(value):
                below.append(Block(view.look, parts=[self._message(row, view, currency) for row in value]))
            elif view and name == view.text and view.look in ("paper", "markdown") and isinstance(value, str):
                below.append(Block(view.look, text=render_markdown(value) if view.look == "markdown" else value))
            elif _is_rows(value):
                anchor = name if any(name in marks for marks in self._links.screens.bookmarks.values()) else ""
                below.append(replace(self._list(label, value, currency), anchor=anchor))
            elif isinstance(value, dict) and value:
                below.append(Block("group", label, parts=self.blocks(value, currency)))
            elif isinstance(value, str) and ("\n" in value or len(value) > _LONGEST_FACT):
                below.append(Block("prose", label, value))
            else:
                facts.append(self._value(name, record, currency))
        return [Block("facts", parts=facts), *below] if facts else below

    def _list(self, label: str, records: list[Record], currency: str) -> Block:
        """A list of records as one block: a chat if they are posts, cards if they have parts, and else a table."""
        view = self._view_of(records[0])
        if view and view.look == "chat" and all(view.text in record for record in records):
            return Block("chat", label, parts=[self._post(record, view, currency) for record in records])
        if any(_is_rows(value) or isinstance(value, dict) for record in records for value in record.values()):
            cards = [Block("card", parts=self.blocks(record, currency)) for record in records]
            return Block("group", label, parts=cards)
        columns = dict.fromkeys(name for record in records for name in record)
        rows = []
        for record in records:
            table = self._table_of(record)
            actions = self._links.actions(table, record) if table else []
            rows.append(TableRow([self._value(name, record, currency) for name in columns], actions))
        return Block("table", label, parts=rows)

    def _message(self, message: Record, view: View, currency: str) -> Message:
        drawn = (view.author, view.time, view.text)
        author, time, text = (_as_text(message.get(name, "")) for name in drawn)
        others = [self._value(name, message, currency) for name in message if name not in (*drawn, *view.readers)]
        readers = [self._value(name, message, currency) for name in view.readers if message.get(name)]
        if view.look == "mail" and (quoted := _QUOTED.search(text)):
            return Message(author, time, text[: quoted.start()], others, readers, quoted[1])
        return Message(author, time, text, others, readers)

    def _post(self, post: Record, view: View, currency: str) -> Message:
        """A chat post as a message, with its id, its channel and the post that it replies to."""
        key = next(iter(post))
        plain = self._message(
            {name: post[name] for name in post if name not in (key, view.channel, view.reply_to)}, view, currency
        )
        # In a thread, a link to any of its posts would spend a read on the same page again.
        is_in_thread = self.table == self._table_of(post)

        def link(name: str) -> Value:
            return Value(field_label(name), post[name]) if is_in_thread else self._value(name, post, currency)

        return replace(
            plain,
            id=link(key),
            channel=post.get(view.channel) or "",
            reply_to=link(view.reply_to) if post.get(view.reply_to) else None,
            is_in_thread=is_in_thread,
            is_opened=post[key] == self._own_id,
        )

    def _value(self, name: str, record: Record, currency: str) -> Value:
        """One of a record's fields. An amount or a rate is also spelled out, and another record's id is a link."""
        label, value = field_label(name), record.get(name)
        if value is None or value in ([], {}):
            return Value(label, None)
        text, currency = _as_text(value), str(record.get("currency", currency))
        if type(value) is int and name.endswith("_minor") and currency in CURRENCIES:
            return Value(label, text, aside=spell_money(value, currency))
        if type(value) is int and name.endswith("_bps"):
            return Value(label, text, aside=spell_bps(value))
        if isinstance(value, list):
            items = [Value(label, item, self._links.record(item)) for item in map(_as_text, value)]
            return Value(label, text, items=items if any(item.href for item in items) else ())
        href = None if text == self._own_id else self._links.record(text)
        return Value(label, text, href, is_badge=name in ("status", "stage"))
