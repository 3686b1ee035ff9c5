"""Snapshots: all that a running chart is, as JSON."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from arc.charts.errors import SnapshotError, hint
from arc.charts.nodes import Node
from arc.charts.values import BadValue, Context, check_fields, plain


class Child(TypedDict):
    src: str
    token: int
    invoked: bool


class Snapshot(TypedDict):
    chart: str
    version: int
    structure: str
    status: str  # active, done or failed
    states: list[str]  # the paths of the innermost active states
    context: Context
    history: dict[str, list[str]]
    timers: dict[str, int]
    children: dict[str, Child]
    spent: list[
        str
    ]  # timers and invoked children of active states that have ended, so a migration skips them
    serial: int  # the last token given to a timer or a child
    output: Any  # when failed, the error


_FIELDS = {
    "chart": str,
    "version": int,
    "structure": str,
    "status": Literal["active", "done", "failed"],
    "states": list[str],
    "context": dict,
    "history": dict[str, list[str]],
    "timers": dict[str, int],
    "children": dict,
    "spent": list[str],
    "serial": int,
    "output": Any,
}


def matches(snapshot: Snapshot, path: str) -> bool:
    """Whether the state with this full path is active."""
    return any(f"{state}.".startswith(f"{path}.") for state in snapshot["states"])


def checked_copy(given: object) -> Snapshot:
    try:
        if not isinstance(given, Mapping):
            raise BadValue(f"it is {type(given).__name__}, not a dict.")
        snapshot: Snapshot = plain(given)
        check_fields(_FIELDS, snapshot)
        for child in snapshot["children"].values():
            if not isinstance(child, dict) or child.keys() != Child.__required_keys__:
                raise BadValue("each child needs src, token and invoked.")
        if not snapshot["states"]:
            raise BadValue("'states' is empty.")
    except BadValue as error:
        raise SnapshotError(f"This is not a usable snapshot: {error}") from None
    return snapshot


def active_nodes(nodes: Mapping[str, Node], paths: Iterable[str]) -> set[Node]:
    """The named states with their ancestors, and the default children of those that lack theirs."""
    active = {nodes[""]}
    for path in paths:
        if path not in nodes or nodes[path].kind == "history":
            raise SnapshotError(
                f"The snapshot is in state {path!r}, which the chart lacks.{hint(path, nodes)}"
            )
        active.update(nodes[path].lineage())
    waiting = [node for node in active if node.children]
    while waiting:
        node = waiting.pop()
        present = [child for child in node.children if child in active]
        if node.initial and len(present) > 1:
            raise SnapshotError(
                f"The snapshot is in both {present[0].path!r} and {present[1].path!r}; keep one."
            )
        needed = (present or [node.initial]) if node.initial else node.children
        waiting += [child for child in needed if child not in active]
        active.update(needed)
    return active


def can_remember(nodes: Mapping[str, Node], history: str, paths: tuple[str, ...]) -> bool:
    """Whether `paths` is something that this history state could have recorded."""
    node = nodes.get(history)
    if not (node and node.parent and node.kind == "history"):
        return False
    try:
        active = active_nodes(nodes, [node.parent.path, *paths])
    except SnapshotError:
        return False
    if node.deep:
        return set(paths) == {one.path for one in active if one.is_inside(node.parent)}
    return set(paths) == {one.path for one in active if one.parent is node.parent and node.parent.initial}
