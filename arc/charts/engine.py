"""The only module that knows python-statemachine.

The library answers the structural question: with these states active and these transitions enabled, which
transitions win, which states are left and entered, and what does history remember? Guards and actions never
run inside it, so each answer depends on its question alone and is cached.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple

from arc.charts.nodes import Node, Transition, in_order

CACHED_PLANS = 4096

# For each history state, the paths of the states that it remembers.
History = tuple[tuple[str, tuple[str, ...]], ...]


class Plan(NamedTuple):
    exits: list[Node]
    transitions: list[Transition]
    entries: list[Node]
    history: History


class Engine:
    def __init__(self, nodes: dict[str, Node]) -> None:
        self.plan = lru_cache(CACHED_PLANS)(self._plan)
        self._nodes = nodes
        self._by_id = {_id(node): node for node in nodes.values()}
        self._lock = Lock()
        self._machine: Any = None
        self._enabled: tuple[Transition, ...] = ()
        self._seen = Plan([], [], [], ())

    def _plan(self, active: frozenset[Node], history: History, enabled: tuple[Transition, ...]) -> Plan:
        """One set of simultaneous transitions; with nothing active, the start."""
        if active and not any(transition.targets for transition in enabled):
            return Plan([], list(enabled), [], history)
        with self._lock:
            machine = self._machine = self._machine or self._compile()
            self._enabled, self._seen = enabled, Plan([], [], [], ())
            machine.configuration = self._states(active) or [machine.states_map["unstarted"]]
            machine.history_values = {
                _id(self._nodes[path]): self._remembered(self._nodes[path], paths) for path, paths in history
            }
            machine.send("go")
            exits, transitions, entries, _ = self._seen
            # The library's own order mixes the states of different regions.
            return Plan(in_order(exits)[::-1], transitions, in_order(entries), self._history())

    def _states(self, nodes: Iterable[Node]) -> list[Any]:
        ordered = in_order(list(nodes))
        ids = [_id(node) for node in ordered] + [
            _regions(node) for node in ordered if node.kind == "parallel"
        ]
        return [self._machine.states_map[id] for id in ids]

    def _remembered(self, history: Node, paths: tuple[str, ...]) -> list[Any]:
        assert history.parent
        nodes, states = [self._nodes[path] for path in paths], self._machine.states_map
        frame = [states[_regions(history.parent)]] if history.parent.kind == "parallel" else []
        return frame + (self._states(nodes) if history.deep else [states[_id(node)] for node in nodes])

    def _history(self) -> History:
        found = {
            self._by_id[id].path: sorted(
                self._by_id[state.id].path for state in states if state.id in self._by_id
            )
            for id, states in self._machine.history_values.items()
        }
        return tuple((path, tuple(found[path])) for path in sorted(found))

    def _compile(self) -> Any:
        from statemachine.io import create_machine_class_from_definition

        root = self._nodes[""]
        states: dict[str, Any] = {
            "unstarted": {"initial": True, "on": {"go": [{"target": _id(root)}]}},
            _id(root): self._state(root),
        }
        return create_machine_class_from_definition(
            "ArcChart",
            states,
            catch_errors_as_events=False,
            validate_disconnected_states=False,
            validate_trap_states=False,
            validate_final_reachability=False,
        )()

    def _state(self, node: Node) -> dict[str, Any]:
        children = {_id(child): self._state(child) for child in node.children}
        if node.kind == "parallel":
            # A compound state around the regions lets a transition reset them without leaving their parent.
            children = {_regions(node): {"parallel": True, "initial": True, "states": children}}
        return {
            "initial": node.parent is not None and node.parent.initial is node,
            "states": children,
            "history": {_id(history): _history_state(history) for history in node.histories},
            "enter": _recorder(lambda: self._seen.entries, node),
            "exit": _recorder(lambda: self._seen.exits, node),
            "on": {"go": [self._transition(one) for one in node.transitions]} if node.transitions else {},
        }

    def _transition(self, transition: Transition) -> dict[str, Any]:
        source, targets = transition.source, transition.targets
        stays = not (transition.reenter and source.parent) and all(source in one.lineage() for one in targets)
        ids = _first_inside(source) if stays and targets == [source] else " ".join(map(_id, targets))
        return {
            "target": ids or None,
            "internal": stays and bool(ids),
            "cond": lambda: transition in self._enabled,
            # Not "on": the library calls that twice for a transition into a history state.
            "before": _recorder(lambda: self._seen.transitions, transition),
        }


def _recorder(log: Callable[[], list[Any]], item: object) -> Callable[[], None]:
    return lambda: log().append(item)


def _history_state(node: Node) -> dict[str, Any]:
    assert node.parent
    default = _id(node.initial) if node.initial else _first_inside(node.parent)
    return {"type": "deep" if node.deep else "shallow", "transitions": [{"target": default}]}


def _first_inside(node: Node) -> str:
    return _regions(node) if node.kind == "parallel" else _id(node.initial) if node.initial else ""


def _id(node: Node) -> str:
    return f"s{node.order}"


def _regions(node: Node) -> str:
    return f"r{node.order}"
