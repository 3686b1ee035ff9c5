"""Reading a server's answers, none of which is taken on trust."""

import json
from typing import Any

from arc import HttpError, Response, text


def field(response: Response, kind: type, *path: str) -> Any:
    """The value at `path` in the JSON answer; an HttpError if it is absent or not of `kind`."""
    value = response.json(dict)
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    if type(value) is not kind:
        raise HttpError(f"The answer has no {'.'.join(path)}; check the service's address.", response)
    return value


def loosely(data: bytes) -> dict[str, Any]:
    """A JSON object, or an empty one: for answers whose status must be acted on whatever the body is."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def reason(response: Response) -> str:
    said = loosely(response.content).get("error", "no reason given")
    wait = response.headers.get("retry-after", "")
    return text.one_line(f"{response.status}: {said}") + (f"; wait {wait}s" if wait.isdecimal() else "")
