"""Finds the mistakes that leave a machine runnable but wrong. Guards are assumed to be able to pass."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from arc.charts import events
from arc.charts.actions import Action
from arc.charts.errors import ChartError, hint
from arc.charts.outlines import Outline, OutlineTransition, outline
from arc.charts.table import TransitionTable

if TYPE_CHECKING:
    from arc.charts.chart import Chart


def validate(machine: "Chart | TransitionTable", services: Collection[str] = ("task",)) -> list[str]:
    """A sentence for each problem. `services` are what a chart may invoke besides its own actors."""
    graph = _Graph(outline(machine))
    problems = [*graph.shadowed(), *graph.never_done(), *graph.unreachable(), *graph.dead_ends()]
    if not isinstance(machine, TransitionTable):
        problems += [*_unwired_events(machine), *_unknown_sources(machine, services)]
    return problems


def require_valid(machine: "Chart | TransitionTable", services: Collection[str] = ("task",)) -> None:
    """Raise a ChartError that lists every problem, if there are any."""
    if problems := validate(machine, services):
        raise ChartError("\n- ".join([f"'{machine.name}' is not valid:", *problems]))


class _Graph:
    def __init__(self, outline: Outline) -> None:
        self.states = {state["path"]: state for state in outline["states"]}
        self.children: dict[str | None, list[str]] = defaultdict(list)
        self.outgoing: dict[str, list[OutlineTransition]] = defaultdict(list)
        for path, state in self.states.items():
            if not state["kind"].endswith("history"):
                self.children[state["parent"]].append(path)
        for transition in outline["transitions"]:
            self.outgoing[transition["source"]].append(transition)
        self.reachable = _spread(
            self.entering(""), {path: self.successors(self.outgoing[path]) for path in self.states}
        )

    def kind(self, path: str) -> str:
        return self.states[path]["kind"]

    def lineage(self, path: str) -> list[str]:
        parent = self.states[path]["parent"]
        return [path] if parent is None else [path, *self.lineage(parent)]

    def defaults(self, path: str) -> list[str]:
        """`path`, and what entering it enters below."""
        state = self.states[path]
        if state["initial"] is not None:
            return [path, *self.defaults(state["initial"])]
        below = self.children[state["parent"] if state["kind"].endswith("history") else path]
        return [path, *(found for child in below for found in self.defaults(child))]

    def other_regions(self, path: str) -> list[str]:
        line = self.lineage(path)
        parallel = [state for state in line[1:] if self.kind(state) == "parallel"]
        return [region for state in parallel for region in self.children[state] if region not in line]

    def entering(self, target: str) -> list[str]:
        beside = [found for region in self.other_regions(target) for found in self.defaults(region)]
        return [*self.lineage(target), *self.defaults(target), *beside]

    def successors(self, transitions: Iterable[OutlineTransition]) -> set[str]:
        return {found for one in transitions for target in one["targets"] for found in self.entering(target)}

    def can_complete(self, path: str) -> bool:
        if self.kind(path) == "parallel":
            return all(map(self.can_complete, self.children[path]))
        return any(self.kind(one) == "final" for one in [path, *self.children[path]])

    def shadowed(self) -> Iterator[str]:
        for path, transitions in self.outgoing.items():
            certain: set[str] = set()
            for one in transitions:
                if one["event"] in certain:
                    yield f"In state '{path}', a transition on '{one['label']}' follows one without a guard."
                if not one["guards"]:
                    certain.add(one["event"])

    def never_done(self) -> Iterator[str]:
        for path, transitions in self.outgoing.items():
            if any(one["event"] == events.STATE_DONE + path for one in transitions) and not self.can_complete(
                path
            ):
                yield f"State '{path}' has onDone, but lacks the final states that would complete it."

    def unreachable(self) -> Iterator[str]:
        for path, state in self.states.items():
            if path not in self.reachable and state["parent"] in self.reachable:
                yield f"State '{path}' is unreachable: no transition leads there from the start."

    def ways_on(self, leaf: str) -> list[OutlineTransition]:
        """What can happen while `leaf` is active: its own, its ancestors' and other regions' transitions."""
        final = self.kind(leaf) == "final"
        own = [
            one
            for path in self.lineage(leaf)
            for one in self.outgoing[path]
            if final or one["event"] != events.STATE_DONE + path
        ]
        regions = set(self.other_regions(leaf))
        beside = [path for path in self.states if regions.intersection(self.lineage(path))] if regions else []
        return own + [
            one for path in beside for one in self.outgoing[path] if self.leaves_regions(one, regions)
        ]

    def leaves_regions(self, transition: OutlineTransition, regions: set[str]) -> bool:
        return any(regions.isdisjoint(self.lineage(target)) for target in transition["targets"])

    def dead_ends(self) -> Iterator[str]:
        leaves = [
            path for path in self.states if path in self.reachable and self.kind(path) in ("atomic", "final")
        ]
        ends = [path for path in leaves if self.ends_machine(path)]
        ways = {leaf: self.ways_on(leaf) for leaf in leaves}
        before = defaultdict(set)
        for leaf in leaves:
            for found in self.successors(ways[leaf]):
                before[found].add(leaf)
        finishing = _spread(ends, before)
        for leaf in leaves:
            if leaf in finishing or (not ends and self.other_regions(leaf)):
                continue
            if not ways[leaf]:
                near = hint(leaf, [path for path in self.states if path not in ("", leaf)])
                yield (
                    f"State '{leaf}' is a dead end: nothing leaves it, and it does not end the machine."
                    + (near if near.endswith("?") and self.states[leaf]["parent"] == "" else "")
                )
            elif ends:
                yield f"State '{leaf}' is a dead end: no path leads from it to a final state."

    def ends_machine(self, leaf: str) -> bool:
        above = self.lineage(leaf)[2:]
        in_place = all(self.kind(path) == "parallel" for path in above)
        return self.kind(leaf) == "final" and in_place and self.can_complete("")


def _spread(start: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = links.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


def _written_actions(chart: "Chart", kind: str, argument: str) -> list[object]:
    """An argument of each such action in the definition; what functions return can't be seen."""
    return [
        action.arguments[argument]
        for node in chart.nodes.values()
        for actions in (node.entry, node.exit, *(one.actions for one in node.transitions))
        for action in actions
        if isinstance(action, Action) and action.kind == kind and not callable(action.arguments[argument])
    ]


def _unwired_events(chart: "Chart") -> Iterator[str]:
    handled = dict.fromkeys(
        one.event for node in chart.nodes.values() for one in node.transitions if one.event
    )
    raised = [events.as_event(event)["type"] for event in _written_actions(chart, "raise", "event")]
    sent = dict.fromkeys([*(chart.events or ()), *raised])
    for name in sent:
        if not any(events.matches_pattern(pattern, name) for pattern in handled):
            yield f"Event '{name}' is unwired: no state has a transition for it."
    for pattern in handled if chart.events is not None else ():
        if not pattern.startswith(events.RESERVED) and not any(
            events.matches_pattern(pattern, n) for n in sent
        ):
            yield f"Event '{pattern}' has a transition, but is not declared.{hint(pattern, sent)}"


def _unknown_sources(chart: "Chart", services: Collection[str]) -> Iterator[str]:
    known = [*chart.actors, *services]
    invoked = [one.src for node in chart.nodes.values() for one in node.invocations]
    for src in dict.fromkeys(map(str, [*invoked, *_written_actions(chart, "spawn", "src")])):
        if src not in known:
            yield f"The chart starts '{src}', which is not one of its actors.{hint(src, known)}"
