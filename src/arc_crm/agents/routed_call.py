"""A call whose tool is named in a URL, made so that it gives what a local call gives."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from arc_crm.agents.connection import as_json, result_of
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.limits import MAX_REQUEST_BYTES, TOO_LARGE, require_within_limits
from arc_crm.world.result import Result

_LOST_ON_THE_WAY = re.compile("[\0\n\ud800-\udfff]|(?<![^/])/")
"""What a route or a command line can't carry. A server takes slashes in a row for one. No tool's name has any."""


def call_by_route(post: Callable[[str, bytes], Record], name: object, arguments: Any) -> Result:
    """Makes a call through `post`, which takes the name and the body. Raises ToolError if it is over a limit."""
    routed = _LOST_ON_THE_WAY.sub("?", name.strip()[:200] if isinstance(name, str) else excerpt(name))
    reply = post(routed, _body(arguments))
    error = reply.get("error")
    if error and error["message"].startswith("There is no tool "):
        error["message"] = error["message"].replace(excerpt(routed), excerpt(name), 1)
    return result_of(reply)


def _body(arguments: Any) -> bytes:
    if arguments is None or isinstance(arguments, str):
        body = as_json(arguments)
    elif isinstance(arguments, bytes):
        body = arguments
    else:
        require_within_limits(arguments)
        body = as_json(json.dumps(arguments, ensure_ascii=False, default=_plain))
    if len(body) > MAX_REQUEST_BYTES:
        raise ToolError("limit", TOO_LARGE)
    return body


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
