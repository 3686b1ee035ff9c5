"""One JSON-able description of a chart or a table, which validation, diagrams and the dashboard read."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypedDict

from arc.charts.table import TransitionTable

if TYPE_CHECKING:
    from arc.charts.chart import Chart
    from arc.charts.nodes import Node, Transition


class OutlineState(TypedDict):
    path: str  # "" for the machine itself
    name: str
    parent: str | None
    kind: str  # atomic, compound, parallel, final, history or deep history
    initial: str | None
    current: bool
    description: str


class OutlineTransition(TypedDict):
    source: str
    event: str  # "" for `always`
    label: str
    guards: list[str]
    targets: list[str]


class Outline(TypedDict):
    name: str
    states: list[OutlineState]  # parents first, starting with the machine itself
    transitions: list[OutlineTransition]


def outline(machine: "Chart | TransitionTable", current: str | Iterable[str] = ()) -> Outline:
    """`current` names the states to mark: a table's state, or a snapshot's "states"."""
    if isinstance(machine, TransitionTable):
        states, transitions = _table_states(machine), _table_transitions(machine)
    else:
        states = [_state(node) for node in machine.nodes.values()]
        transitions = [_transition(one) for node in machine.nodes.values() for one in node.transitions]
    marked: set[str | None] = {current} if isinstance(current, str) else set(current)
    for state in reversed(states):
        if state["path"] in marked:
            state["current"] = True
            marked.add(state["parent"])
    return {"name": machine.name, "states": states, "transitions": transitions}


def _table_states(table: TransitionTable) -> list[OutlineState]:
    root = OutlineState(
        path="", name="", parent=None, kind="compound", initial=table.initial, current=False, description=""
    )
    kinds = {name: "final" if name in table.final else "atomic" for name in table.states}
    return [root] + [
        {**root, "path": name, "name": name, "parent": "", "kind": kind, "initial": None}
        for name, kind in kinds.items()
    ]


def _table_transitions(table: TransitionTable) -> list[OutlineTransition]:
    return [
        {"source": state, "event": action, "label": action, "guards": [], "targets": [target]}
        for state, actions in table.transitions.items()
        for action, target in actions.items()
    ]


def _state(node: "Node") -> OutlineState:
    return {
        "path": node.path,
        "name": node.name,
        "parent": node.parent.path if node.parent else None,
        "kind": "deep history" if node.deep else node.kind,
        "initial": node.initial.path if node.initial else None,
        "current": False,
        "description": node.description,
    }


def _transition(transition: "Transition") -> OutlineTransition:
    return {
        "source": transition.source.path,
        "event": transition.event,
        "label": transition.label,
        "guards": [guard.name for guard in transition.guards],
        "targets": [target.path for target in transition.targets],
    }
