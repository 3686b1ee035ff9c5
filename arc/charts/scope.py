"""Runs a chart's own functions and actions against a private snapshot, collecting effects."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from arc.charts import events
from arc.charts.actions import Action
from arc.charts.chart import Chart
from arc.charts.errors import StepError
from arc.charts.nodes import Invocation, Timer
from arc.charts.parser import listed
from arc.charts.snapshot import Snapshot
from arc.charts.values import BadValue, Effect, Event, plain
from arc.clock import MAX_DURATION, parse_duration
from arc.errors import ArcError

MAX_ACTION_DEPTH = 32


class Scope:
    def __init__(self, chart: Chart, snapshot: Snapshot) -> None:
        self.chart = chart
        self.snapshot = snapshot
        self.event: Event = {"type": events.START}
        self.place = ""
        self.effects: list[Effect] = []
        self.raised: deque[Event] = deque()

    def error(self, problem: str) -> StepError:
        place = f" in state '{self.place}'" if self.place else ""
        return StepError(f"Chart '{self.chart.name}'{place}, on {self.event['type']!r}: {problem}")

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except ArcError:
            raise
        except Exception as error:
            name = getattr(function, "__name__", "a function")
            raise self.error(f"{name} raised {type(error).__name__}: {error}") from error

    def storable(self, value: Any) -> Any:
        try:
            return plain(value)
        except BadValue as error:
            raise self.error(f"a value can't be stored: {error}.") from None

    def compute(self, given: Any) -> Any:
        """A constant, or a function's result, as JSON that shares nothing with its source."""
        return self.storable(
            self.call(given, self.snapshot["context"], self.event) if callable(given) else given
        )

    def name(self, value: Any, what: str) -> str:
        if not isinstance(value, str) or not value:
            raise self.error(f"{what} must be text that is not empty, not {value!r}.")
        return value

    def run(self, actions: Iterable[Any], depth: int = 0) -> None:
        for action in actions:
            if isinstance(action, Action):
                self.perform(
                    action.kind, {key: self.compute(value) for key, value in action.arguments.items()}
                )
            elif not callable(action):
                raise self.error(
                    f"an action returned {action!r}; return actions such as assign(...), or None."
                )
            elif depth >= MAX_ACTION_DEPTH:
                raise self.error(f"actions return further actions more than {MAX_ACTION_DEPTH} deep.")
            else:
                self.run(listed(self.call(action, self.snapshot["context"], self.event)), depth + 1)

    def perform(self, kind: str, given: dict[str, Any]) -> None:
        if "event" in given:
            declared = self.chart.emits if kind == "emit" else None
            given["event"] = events.admit(events.as_event(given["event"]), declared, self.chart.name)
        if kind == "assign":
            if not isinstance(given["changes"], Mapping):
                raise self.error(
                    f"assign's function must return a dict of changes, not {given['changes']!r}."
                )
            self.snapshot["context"].update(given["changes"])
        elif kind == "raise":
            self.raised.append(given["event"])
        elif kind == "spawn":
            self.effects.append(self.add_child(given["id"], given["src"], given["input"], invoked=False))
        elif kind == "stop":
            self.stop_child(self.name(given["id"], "a child's id"))
        else:
            if kind == "send" and given["to"] != "parent":
                self.name(given["id"], "a recipient")
            self.effects.append({"kind": kind, **given})

    def token(self) -> int:
        """Tells this run of a timer or child from an earlier one with the same id."""
        self.snapshot["serial"] += 1
        return self.snapshot["serial"]

    def add_child(self, id: Any, src: Any, input: Any, invoked: bool) -> Effect:
        src, token = self.name(src, "a child's src"), self.token()
        id = f"{src}-{token}" if id is None else self.name(id, "a child's id")
        if id in self.snapshot["children"]:
            raise self.error(f"a child with the id {id!r} is already running; stop it or use another id.")
        if src in self.chart.actors:
            self.chart.actors[src].check_input(input)
        self.snapshot["children"][id] = {"src": src, "token": token, "invoked": invoked}
        return {"kind": "spawn", "id": id, "src": src, "input": input, "token": token}

    def invoke(self, invocation: Invocation) -> Effect:
        return self.add_child(invocation.id, invocation.src, self.compute(invocation.input), invoked=True)

    def stop_child(self, id: str) -> None:
        child = self.snapshot["children"].pop(id, None)
        if child is None:
            return
        # A state that is only passed through must not start a task.
        spawned = self.withdraw("spawn", id) if child["invoked"] else None
        if spawned is None:
            self.effects.append({"kind": "stop", "id": id})
        else:
            later = self.effects[spawned:]
            self.effects[spawned:] = [one for one in later if (one.get("to"), one.get("id")) != ("child", id)]

    def start_timer(self, timer: Timer) -> None:
        delay = self.compute(timer.delay)
        seconds = parse_duration(delay) if isinstance(delay, str) else delay
        if type(seconds) not in (int, float) or not 0 <= seconds <= MAX_DURATION:
            raise self.error(
                f"a delay must be seconds from 0 to 100 years, or text like '5m', not {delay!r}."
            )
        token = self.snapshot["timers"][timer.id] = self.token()
        event = {"type": timer.id, "token": token}
        self.effects.append({"kind": "start_timer", "id": timer.id, "seconds": seconds, "event": event})

    def cancel_timer(self, id: str) -> None:
        if self.snapshot["timers"].pop(id, None) is not None and self.withdraw("start_timer", id) is None:
            self.effects.append({"kind": "cancel_timer", "id": id})

    def withdraw(self, kind: str, id: str) -> int | None:
        """Take back the latest such effect of this step, and say where it stood."""
        for index in reversed(range(len(self.effects))):
            if self.effects[index]["kind"] == kind and self.effects[index]["id"] == id:
                del self.effects[index]
                return index
        return None
