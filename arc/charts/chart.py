"""A statechart: its parsed definition, and what can be asked of it without taking a step."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from arc.charts import events
from arc.charts.engine import Engine
from arc.charts.errors import ChartError, EventError
from arc.charts.nodes import Node, Transition, in_order
from arc.charts.parser import Parser
from arc.charts.snapshot import Snapshot, active_nodes, can_remember
from arc.charts.values import BadValue, Event, Fields, check_declaration, check_fields, plain


class Chart:
    """Build one once and keep it: it compiles on first use, caches what it works out, and holds no state."""

    def __init__(
        self,
        definition: Mapping[str, Any],
        *,
        guards: Mapping[str, Any] | None = None,
        actions: Mapping[str, Any] | None = None,
        delays: Mapping[str, Any] | None = None,
        actors: "Mapping[str, Chart] | None" = None,
        migrate: Callable[[Snapshot], Snapshot] | None = None,
    ) -> None:
        name = definition.get("id") if isinstance(definition, Mapping) else None
        if not isinstance(name, str) or not name:
            raise ChartError(
                'A chart is a dict with a name, like {"id": "door", "initial": ..., "states": ...}.'
            )
        parser = Parser(name, guards or {}, actions or {}, delays or {})
        self.name: str = name
        self.nodes = parser.parse(definition)
        parser.place = ""
        self.version: int = definition.get("version", 1)
        if type(self.version) is not int or self.version < 1:
            raise parser.error(f"'version' must be a whole number from 1, not {self.version!r}.")
        self.context = definition.get("context", {})
        if not callable(self.context):
            parser.mapping(self.context, "'context', unless it is a function of the input,")
        self.input = _fields(parser, definition["input"], "'input'") if "input" in definition else None
        self.events = _declared_events(parser, definition, "events")
        self.emits = _declared_events(parser, definition, "emits")
        self.actors = dict(actors or {})
        for key, actor in self.actors.items():
            if not isinstance(actor, Chart):
                raise parser.error(f"the actor {key!r} must be a Chart, not {type(actor).__name__}.")
        self.migrate = migrate
        self.engine = Engine(self.nodes)
        self.candidates = lru_cache(4096)(_candidates)
        self.can_remember = lru_cache(4096)(partial(can_remember, self.nodes))

    def __repr__(self) -> str:
        return f"<Chart {self.name!r}, version {self.version}>"

    @property
    def states(self) -> list[str]:
        """The path of every state, parents first."""
        return [path for path in self.nodes if path]

    @cached_property
    def structure(self) -> str:
        """A digest of the states and how they are wired. Guards, actions and wording don't count."""
        parts = [_wiring(self.nodes[path]) for path in sorted(self.nodes)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def check_event(self, event: events.EventLike) -> Event:
        """The door for events from people and other actors: a checked copy, or an EventError."""
        return events.admit(events.as_event(event), self.events, self.name)

    def check_input(self, input: Any) -> Any:
        """A checked copy of `input`, or an EventError."""
        try:
            value = plain({} if input is None else input)
            if self.input is not None:
                if not isinstance(value, dict):
                    raise BadValue(f"it must be an object with {', '.join(self.input) or 'no fields'}")
                check_fields(self.input, value)
        except BadValue as error:
            ending = "" if str(error).endswith((".", "?")) else "."
            raise EventError(f"Chart '{self.name}' refuses the input: {error}{ending}") from None
        return value

    def allowed_events(self, snapshot: Snapshot) -> list[str]:
        """The events that the active states have a transition for, whatever their guards would say."""
        if snapshot["status"] != "active":
            return []
        patterns = [
            one.event for node in self._active(snapshot)[::-1] for one in node.transitions if one.event
        ]
        if self.events is not None:
            return [
                name for name in self.events if any(events.matches_pattern(one, name) for one in patterns)
            ]
        return [name for name in dict.fromkeys(patterns) if not name.startswith(events.RESERVED)]

    def meta(self, snapshot: Snapshot) -> dict[str, Any]:
        """The `meta` of each active state that has one, by path, parents first."""
        return {node.path: node.meta for node in self._active(snapshot) if node.meta is not None}

    def _active(self, snapshot: Snapshot) -> list[Node]:
        return in_order(active_nodes(self.nodes, snapshot["states"]))


def _candidates(leaf: Node, event: str) -> list[Transition]:
    """What could take `event` ("" for `always`), best first: inner before outer, exact before wildcard."""
    found: list[Transition] = []
    for node in leaf.lineage():
        fitting = [
            one
            for one in node.transitions
            if one.event == event or (event and events.matches_pattern(one.event, event))
        ]
        found += sorted(fitting, key=lambda one: (one.event != event, -len(one.event)))
    return found


def _wiring(node: Node) -> list[Any]:
    return [
        [node.path, node.kind, node.deep, node.initial and node.initial.path],
        sorted(timer.id for timer in node.timers),
        sorted((one.id, one.src) for one in node.invocations),
        sorted((one.event, [target.path for target in one.targets]) for one in node.transitions),
    ]


def _fields(parser: Parser, given: Any, what: str) -> Fields:
    fields = parser.mapping({} if given is None else given, what)
    try:
        check_declaration(fields)
    except BadValue as error:
        raise parser.error(f"in {what}, {error}.") from None
    return dict(fields)


def _declared_events(parser: Parser, definition: Mapping[str, Any], key: str) -> dict[str, Fields] | None:
    if key not in definition:
        return None
    given = definition[key]
    if isinstance(given, (list, tuple)):
        given = dict.fromkeys(parser.text(name, "an event's name") for name in given)
    declared = {}
    for event, fields in parser.mapping(given, f"'{key}'").items():
        name = parser.text(event, "an event's name")
        declared[name] = _fields(parser, fields, f"the event {name!r}")
        if name.startswith(events.RESERVED) or "type" in declared[name]:
            raise parser.error(
                f"the event {name!r} can't have a field 'type', nor start with {' '.join(events.RESERVED)}"
            )
    return declared
