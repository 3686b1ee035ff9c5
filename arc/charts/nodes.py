"""A parsed chart: a tree of states, and the transitions between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arc.charts.actions import Action, Computed, InState


class Guard(NamedTuple):
    name: str
    test: Computed | InState


class Timer(NamedTuple):
    id: str  # also the name of its event
    delay: float | str | Computed


class Invocation(NamedTuple):
    id: str
    src: str
    input: Any


@dataclass(eq=False)
class Transition:
    source: "Node"
    event: str  # "" for `always`
    label: str
    targets: list["Node"]
    guards: list[Guard]
    actions: list[Action | Computed]
    reenter: bool


@dataclass(eq=False, repr=False)
class Node:
    name: str
    path: str  # "" for the root
    kind: str  # atomic, compound, parallel, final or history
    parent: "Node | None"
    order: int
    children: list["Node"] = field(default_factory=list)
    histories: list["Node"] = field(default_factory=list)
    initial: "Node | None" = None  # of a history state: where it leads while it remembers nothing
    deep: bool = False
    entry: list[Action | Computed] = field(default_factory=list)
    exit: list[Action | Computed] = field(default_factory=list)
    transitions: list[Transition] = field(default_factory=list)
    timers: list[Timer] = field(default_factory=list)
    invocations: list[Invocation] = field(default_factory=list)
    output: Any = None
    meta: Any = None
    description: str = ""

    def lineage(self) -> Iterator["Node"]:
        """This state, then its ancestors up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def is_inside(self, other: "Node") -> bool:
        return other is not self and other in self.lineage()


def in_order(nodes: "set[Node] | frozenset[Node] | list[Node]") -> list[Node]:
    """As written in the definition: parents before their children."""
    return sorted(nodes, key=lambda node: node.order)
