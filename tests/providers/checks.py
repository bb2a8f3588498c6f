"""Checks on a request that more than one provider makes."""

import re
import warnings
from collections.abc import Iterator
from functools import cache

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError


class Refusal(Exception):
    """A request that the provider would not take."""

    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise Refusal(message, status)


@cache
def adapter(params):
    with warnings.catch_warnings():
        # A few of the SDKs' types allow extra keys on purpose, and pydantic says so.
        warnings.filterwarnings("ignore", ".*allows extra items")
        # A TypedDict takes no config from its adapter, but it inherits one through a list.
        return TypeAdapter(list[params], config=ConfigDict(extra="forbid", arbitrary_types_allowed=True))


def consume(value):
    """Runs through every Iterable, since pydantic checks their items only then."""
    if isinstance(value, BaseModel):
        # Anthropic's unions end in its response models, which take any key, so a bad block passes as one of those.
        raise Refusal(f"A block fits none of the request's types. Its keys: {sorted(value.model_fields_set)}")
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | Iterator):
        for each in value:
            consume(each)


def check_params(params, body):
    """Refuses a body that doesn't fit an SDK's TypedDict."""
    try:
        consume(adapter(params).validate_python([body], strict=True))
    except ValidationError as error:
        raise Refusal(described(error)) from None


def described(error):
    """The complaints about the closest member of a union, which is the one with the fewest."""
    members = {}
    for each in error.errors():
        if each["type"] != "model_type" and each["loc"][-1:] != ("str",):
            path = [str(step) for step in each["loc"] if "[" not in str(step)]
            members.setdefault(each["loc"][:-1], []).append(f"{'.'.join(path)}: {each['msg']}")
    return "; ".join(min(members.values(), key=len)) if members else str(error)


def check_names(names, pattern):
    for name in names:
        require(re.fullmatch(pattern, name), f"Invalid tool name {name!r}: it does not match the pattern '{pattern}'.")


def check_calls(names_and_ids, pattern="[a-zA-Z0-9_-]{1,64}"):
    """Refuses a history in which a call has an invalid name, or two have one id."""
    check_names([name for name, _ in names_and_ids], pattern)
    ids = [call_id for _, call_id in names_and_ids]
    require(len(set(ids)) == len(ids), f"The ids of tool calls must be unique: {ids}.")


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        children = [schema.get("items"), *schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for child in children + schema.get("anyOf", []) + schema.get("allOf", []):
            yield from subschemas(child)


def check_strict_schema(name, schema, *, unsupported, all_required):
    invalid = f"Invalid schema for function '{name}':"
    for each in subschemas(schema):
        for keyword in unsupported:
            require(keyword not in each, f"{invalid} '{keyword}' is not permitted.")
        require(each.keys() & {"type", "anyOf", "allOf", "$ref", "enum", "const"}, f"{invalid} a 'type' is missing.")
        if "object" in each.get("type", ()) or "properties" in each:
            require(
                each.get("additionalProperties") is False,
                f"{invalid} 'additionalProperties' is required to be supplied and to be false.",
            )
            optional = sorted(each.get("properties", {}).keys() - set(each.get("required", ())))
            require(not (all_required and optional), f"{invalid} 'required' must list every key. Missing {optional}.")
