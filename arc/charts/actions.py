"""What a chart's author builds actions and guards from.

Any argument may be a function of `(context, event)`, which is called when the action runs.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from arc.charts.errors import ChartError
from arc.charts.events import EventLike
from arc.charts.values import Context, Event

Computed = Callable[[Context, Event], Any]


class Action:
    """A description of something to do. Making one does nothing."""

    def __init__(self, kind: str, /, **arguments: Any) -> None:
        self.kind = kind
        self.arguments = arguments


class Missing:
    """A guard's "no" that says what is lacking: `return ready or Missing("the plan is not approved")`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"Missing({self.reason!r})"


class InState(NamedTuple):
    path: str


def state_in(path: str) -> InState:
    """A guard that holds while the state with this full path is active."""
    return InState(path)


def assign(changes: Mapping[str, Any] | Computed | None = None, /, **fields: Any) -> Action:
    """Set keys of the context. All values are computed before any is set."""
    if callable(changes):
        if fields:
            raise ChartError("assign() takes a function or fields, not both; use two actions.")
        return Action("assign", changes=changes)
    values = {**(changes or {}), **fields}

    def compute(context: Context, event: Event) -> Context:
        return {key: value(context, event) if callable(value) else value for key, value in values.items()}

    return Action("assign", changes=compute)


def raise_event(event: EventLike | Computed) -> Action:
    """Handle `event` in this same step, after the current transition."""
    return Action("raise", event=event)


def spawn(src: str | Computed, *, id: str | Computed | None = None, input: Any = None) -> Action:
    """Start a child that lives until it finishes, is stopped, or its parent finishes."""
    return Action("spawn", src=src, id=id, input=input)


def stop(child: str | Computed) -> Action:
    """Stop a child, if it is running."""
    return Action("stop", id=child)


def send_to(child: str | Computed, event: EventLike | Computed) -> Action:
    return Action("send", to="child", id=child, event=event)


def send_parent(event: EventLike | Computed) -> Action:
    return Action("send", to="parent", id=None, event=event)


def send_address(address: str | Computed, event: EventLike | Computed) -> Action:
    """Send to any actor. What an address means is up to whoever runs the chart."""
    return Action("send", to="address", id=address, event=event)


def forward(child: str | Computed) -> Action:
    """Pass the current event on to a child."""
    return send_to(child, lambda context, event: event)


def emit(event: EventLike | Computed) -> Action:
    """Publish an event to subscribers."""
    return Action("emit", event=event)


def effect(name: str | Computed, data: Any = None) -> Action:
    """Ask whoever runs the chart for something that Arc's own effects don't cover."""
    return Action("custom", name=name, data=data)
