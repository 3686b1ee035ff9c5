"""Reads an XState-shaped definition into nodes, refusing what it does not understand."""

from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any

from arc.charts import events
from arc.charts.actions import Action, Computed, InState
from arc.charts.errors import ChartError, hint
from arc.charts.nodes import Guard, Invocation, Node, Timer, Transition
from arc.clock import parse_duration
from arc.errors import UsageError

MAX_NESTING = 32
MAX_STATES = 2000

_ANY_STATE = {"id", "type", "description", "meta"}
_ACTIVE = _ANY_STATE | {"entry", "exit", "on", "always", "after", "invoke"}
_STATE_KEYS = {
    "atomic": _ACTIVE,
    "compound": _ACTIVE | {"states", "initial", "onDone"},
    "parallel": _ACTIVE | {"states", "onDone"},
    "final": _ANY_STATE | {"entry", "exit", "output"},
    "history": _ANY_STATE | {"history", "target"},
}
_ROOT_KEYS = {"version", "context", "input", "events", "emits", "output"}
_TRANSITION_KEYS = {"target", "guard", "actions", "reenter", "description"}
_INVOKE_KEYS = {"src", "id", "input", "onDone", "onError"}


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if type(value) in (list, tuple) else [value]


class Parser:
    def __init__(
        self, name: str, guards: Mapping[str, Any], actions: Mapping[str, Any], delays: Mapping[str, Any]
    ) -> None:
        self.name = name
        self.guards, self.actions, self.delays = guards, actions, delays
        self.nodes: dict[str, Node] = {}
        self.ids: dict[str, Node] = {}
        self.specs: dict[Node, Mapping[str, Any]] = {}
        self.place = ""

    def parse(self, definition: Mapping[str, Any]) -> dict[str, Node]:
        """Every state by its path, parents first."""
        self.add_state("", definition, None)
        for node, spec in self.specs.items():
            self.place = node.path
            self.add_behaviour(node, spec)
        return self.nodes

    def error(self, problem: str) -> ChartError:
        place = f", state '{self.place}'" if self.place else ""
        return ChartError(f"Chart '{self.name}'{place}: {problem}")

    def mapping(self, value: Any, what: str, keys: Collection[str] | None = None) -> Mapping[Any, Any]:
        if not isinstance(value, Mapping):
            raise self.error(f"{what} must be a dict, not {type(value).__name__}.")
        for key in value:
            if keys is not None and key not in keys:
                advice = " Write 'guard'." if key == "cond" else hint(key, keys)
                raise self.error(f"{what} can't have the key {key!r}.{advice}")
        return value

    def text(self, value: Any, what: str) -> str:
        if not isinstance(value, str) or not value:
            raise self.error(f"{what} must be text that is not empty, not {value!r}.")
        return str.__str__(value)

    def choice(self, value: Any, known: Collection[str], what: str) -> str:
        if not isinstance(value, str) or value not in known:
            raise self.error(f"unknown {what} {value!r}.{hint(value, known)}")
        return value

    def add_state(self, name: str, spec: Any, parent: Node | None) -> Node:
        self.place = path = f"{parent.path}.{name}" if parent and parent.path else name
        if path.count(".") >= MAX_NESTING or len(self.nodes) > MAX_STATES:
            raise self.error(f"the limit is {MAX_STATES:,} states, {MAX_NESTING} deep; invoke child charts.")
        spec = self.mapping(spec, "a state")
        implied = (
            "compound" if "states" in spec or not parent else "history" if "history" in spec else "atomic"
        )
        kind = self.choice(
            spec.get("type", implied), _STATE_KEYS if parent else ("compound", "parallel"), "type"
        )
        keys = _STATE_KEYS[kind] if parent else (_STATE_KEYS[kind] | _ROOT_KEYS) - {"onDone"}
        self.mapping(spec, f"this {kind} state" if parent else "the definition", keys)
        node = self.nodes[path] = Node(name, path, kind, parent, order=len(self.nodes))
        node.output, node.meta = spec.get("output"), spec.get("meta")
        node.description = str(spec.get("description", ""))
        self.specs[node] = spec
        if "id" in spec and self.ids.setdefault(self.text(spec["id"], "'id'"), node) is not node:
            raise self.error(f"the id {spec['id']!r} is used twice.")
        if kind in ("compound", "parallel"):
            self.add_children(node, spec)
        return node

    def add_children(self, node: Node, spec: Mapping[str, Any]) -> None:
        for key, child_spec in self.mapping(spec.get("states", {}), "'states'").items():
            name = self.text(key, "a state's name")
            if "." in name or name.startswith("#"):
                raise self.error(f"the name {name!r} would read as a path; leave out '.' and a leading '#'.")
            child = self.add_state(name, child_spec, node)
            (node.histories if child.kind == "history" else node.children).append(child)
            self.place = node.path
        by_name = {child.name: child for child in node.children}
        if not by_name:
            raise self.error("'states' must hold at least one state.")
        if node.kind == "compound":
            if "initial" not in spec:
                raise self.error(f'say which state comes first, like "initial": {node.children[0].name!r}.')
            node.initial = by_name[self.choice(spec["initial"], by_name, "initial state")]

    def add_behaviour(self, node: Node, spec: Mapping[str, Any]) -> None:
        if node.kind == "history":
            self.add_history(node, spec)
        node.entry, node.exit = self.read_actions(spec.get("entry")), self.read_actions(spec.get("exit"))
        for event, given in self.mapping(spec.get("on", {}), "'on'").items():
            name = self.text(event, "an event's name")
            self.add_transitions(node, name, name, {} if given is None else given)
        self.add_transitions(node, "", "always", spec.get("always"))
        self.add_transitions(node, events.STATE_DONE + node.path, "done", spec.get("onDone"))
        for delay, given in self.mapping(spec.get("after", {}), "'after'").items():
            timer = Timer(f"{events.TIMER}{delay}.{node.path}", self.read_delay(delay))
            node.timers.append(timer)
            self.add_transitions(node, timer.id, f"after {delay}", given)
        for given in listed(spec.get("invoke")):
            self.add_invocation(node, self.mapping(given, "'invoke'", _INVOKE_KEYS))

    def add_history(self, node: Node, spec: Mapping[str, Any]) -> None:
        assert node.parent
        node.deep = self.choice(spec.get("history", "shallow"), ("shallow", "deep"), "history") == "deep"
        node.initial = node.parent.initial
        if "target" in spec:
            node.initial = self.find(node, spec["target"])
            if node.parent.kind == "parallel" or node.initial not in node.parent.children:
                raise self.error("a history state's target must be a state beside it, and not a region.")

    def add_invocation(self, node: Node, spec: Mapping[str, Any]) -> None:
        src = self.text(spec.get("src"), "an invoke's 'src' (a name, such as a key of actors=)")
        default = (node.path or src) + (f":{len(node.invocations)}" if node.invocations else "")
        id = self.text(spec.get("id", default), "an invoke's 'id'")
        rivals = [state for state in self.specs if any(other.id == id for other in state.invocations)]
        if any(rival in node.lineage() or _are_in_different_regions(rival, node) for rival in rivals):
            raise self.error(f"two children would run at once with the id {id!r}; rename one.")
        node.invocations.append(Invocation(id, src, spec.get("input")))
        self.add_transitions(node, events.CHILD_DONE + id, f"{id} done", spec.get("onDone"))
        self.add_transitions(node, events.CHILD_FAILED + id, f"{id} failed", spec.get("onError"))

    def add_transitions(self, node: Node, event: str, label: str, given: Any) -> None:
        for one in listed(given):
            spec = {"target": one} if isinstance(one, str) else one
            self.mapping(spec, f"the transition on '{label}'", _TRANSITION_KEYS)
            targets = [self.find(node, target) for target in listed(spec.get("target"))]
            if not all(_are_in_different_regions(*pair) for pair in combinations(targets, 2)):
                raise self.error(f"the targets of '{label}' must lie in different parallel regions.")
            guards = [self.read_guard(guard) for guard in listed(spec.get("guard"))]
            if not (event or targets or guards):
                raise self.error(
                    "an 'always' without target or guard would never stop. To pass events on to a child, "
                    'write "on": {"*": {"actions": forward(CHILD)}}.'
                )
            actions, reenter = self.read_actions(spec.get("actions")), bool(spec.get("reenter"))
            node.transitions.append(Transition(node, event, label, targets, guards, actions, reenter))

    def find(self, source: Node, given: Any) -> Node:
        """A target: `sibling`, `sibling.child`, `.child`, `#id`, `#id.child` or a full path."""
        target = self.text(given, "a target")
        base = source if target.startswith(".") else source.parent or source
        prefix = f"{base.path}." if base.path else ""
        if target.startswith("#"):
            paths = [
                f"{node.path}{target[len(id) + 1 :]}".removeprefix(".")
                for id, node in self.ids.items()
                if f"{target}.".startswith(f"#{id}.")
            ]
        else:
            paths = [prefix + target.removeprefix("."), target]
        for path in paths:
            if path and path in self.nodes:
                return self.nodes[path]
        known = [path.removeprefix(prefix) for path in self.nodes if path]
        raise self.error(f"unknown target {target!r}.{hint(target, known)}")

    def read_guard(self, given: Any) -> Guard:
        name = getattr(given, "__name__", "").replace("<lambda>", "") or "guard"
        if isinstance(given, str):
            name, given = given, self.guards[self.choice(given, self.guards, "guard")]
        if isinstance(given, InState):
            return Guard(f"in {self.choice(given.path, self.nodes, 'state')}", given)
        if not callable(given):
            raise self.error(f"a guard must be a name or a function of (context, event), not {given!r}.")
        return Guard(name, given)

    def read_actions(self, given: Any) -> list[Action | Computed]:
        found = []
        for one in listed(given):
            found += listed(
                self.actions[self.choice(one, self.actions, "action")] if isinstance(one, str) else one
            )
        for one in found:
            if not isinstance(one, Action) and not callable(one):
                raise self.error(
                    f"{one!r} is not an action; give a name, a function, or one like assign(...)."
                )
        return found

    def read_delay(self, key: Any) -> Any:
        if key in self.delays:
            return self.delays[key]
        try:
            return parse_duration(str(key))
        except UsageError as error:
            raise self.error(f"{error} Or name one of delays=.{hint(key, self.delays)}") from None


def _are_in_different_regions(*targets: Node) -> bool:
    first, second = (node.parent if node.kind == "history" and node.parent else node for node in targets)
    shared = next(node for node in first.lineage() if node in second.lineage())
    return shared.kind == "parallel" and shared not in (first, second)
