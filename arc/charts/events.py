"""Events: their shape, the names that Arc reserves, and the check at the door."""

import reprlib
from collections.abc import Mapping
from typing import Any

from arc.charts.errors import EventError, hint
from arc.charts.values import BadValue, Event, Fields, check_fields, plain

TIMER = "after."
CHILD_DONE = "done.invoke."
CHILD_FAILED = "error.invoke."
STATE_DONE = "done.state."
START = "arc.start"
MIGRATE = "arc.migrate"
RESERVED = (TIMER, CHILD_DONE, CHILD_FAILED, STATE_DONE, "arc.")
MAX_NAME = 1000

EventLike = str | Mapping[str, Any]


def child_done(id: str, output: Any = None, token: int | None = None) -> Event:
    """Tells a parent that its child finished. `token` comes from the child's spawn effect."""
    return {"type": CHILD_DONE + id, "id": id, "output": output, "token": token}


def child_failed(id: str, error: Any, token: int | None = None) -> Event:
    """Tells a parent that its child failed."""
    return {"type": CHILD_FAILED + id, "id": id, "error": error, "token": token}


def as_event(given: object) -> Event:
    """A fresh `{"type": NAME, ...fields}` from that or a bare name."""
    try:
        event = plain({"type": given} if isinstance(given, str) else given)
    except BadValue as error:
        raise EventError(f"The event can't be stored: {error}.") from None
    name = event.get("type") if isinstance(event, dict) else None
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME:
        raise EventError(
            f"{reprlib.repr(given)} is not an event; give a name of 1 to {MAX_NAME:,} characters, "
            'or {"type": NAME} with its fields.'
        )
    return dict(event)


def admit(event: Event, declared: Mapping[str, Fields] | None, chart: str) -> Event:
    """`event`, if its name is not reserved and it is as declared."""
    name = event["type"]
    if name.startswith(RESERVED):
        raise EventError(f"The event {name!r} has a name that only Arc sends; use one of the chart's events.")
    if declared is None:
        return event
    if name not in declared:
        raise EventError(f"Chart '{chart}' declares no event {name!r}.{hint(name, declared)}")
    try:
        check_fields(declared[name], {key: value for key, value in event.items() if key != "type"})
    except BadValue as error:
        raise EventError(f"Chart '{chart}' refuses the event {name!r}: {error}") from None
    return event


def matches_pattern(pattern: str, name: str) -> bool:
    """`a.*` matches the names under `a.`; `*` matches all but the reserved ones."""
    if pattern == "*":
        return not name.startswith(RESERVED)
    return name.startswith(pattern[:-1]) if pattern.endswith(".*") else name == pattern
