"""Keeping a hash the same while its data gains fields.

A released task's hash covers the fields that its dataclasses had at that release. A later field enters the hash only
where it differs from its default, so adding one changes no task that doesn't use it.
"""

from collections.abc import Callable
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Any, TypeVar

T = TypeVar("T")

_RELEASED_FIELDS: dict[type, frozenset[str]] = {}


def released_with(names: str) -> Callable[[type[T]], type[T]]:
    """Marks a dataclass with the names of the fields that it had in version 1. Never add to them."""

    def mark(kind: type[T]) -> type[T]:
        _RELEASED_FIELDS[kind] = frozenset(names.split())
        return kind

    return mark


def drop_unused_later_fields(value: object, plain: Any) -> None:
    """Deletes from `plain`, which is `value` as JSON data, each later field that still has its default."""
    if isinstance(value, list | tuple):
        for item, plain_item in zip(value, plain, strict=True):
            drop_unused_later_fields(item, plain_item)
    elif is_dataclass(value):
        released = _RELEASED_FIELDS[type(value)]
        for field in fields(value):
            held = getattr(value, field.name)
            if field.name not in released and held == _default(field):
                del plain[field.name]
            else:
                drop_unused_later_fields(held, plain[field.name])


def _default(field: Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()
