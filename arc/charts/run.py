"""One step in progress: choose transitions, leave and enter states, and carry on until the chart rests."""

from typing import Any, TypedDict

from arc.charts import events
from arc.charts.actions import InState, Missing
from arc.charts.chart import Chart
from arc.charts.nodes import Guard, Node, Transition, in_order
from arc.charts.scope import Scope
from arc.charts.snapshot import Snapshot
from arc.charts.values import Event

MAX_ROUNDS = 10_000


class Taken(TypedDict):
    """A transition that was taken, for the journal."""

    event: str  # "" for `always`
    source: str  # "" for the chart itself
    targets: list[str]  # empty if it only ran actions


class Run(Scope):
    def __init__(self, chart: Chart, snapshot: Snapshot, active: set[Node]) -> None:
        super().__init__(chart, snapshot)
        self.active = active
        self.taken: list[Taken] = []
        self.entered: list[str] = []
        self.missing: list[str] = []

    def leaves(self) -> list[Node]:
        return in_order([node for node in self.active if not node.children])

    def take(self, event: Event) -> bool:
        """Take the transitions that `event` enables; False if there are none."""
        self.event = event
        enabled = self.select(event["type"])
        if enabled:
            self.move(enabled)
        return bool(enabled)

    def settle(self) -> None:
        """Take `always` transitions and raised events until there are none."""
        for _ in range(MAX_ROUNDS):
            if self.snapshot["status"] != "active":
                return
            if enabled := self.select(""):
                self.move(enabled)
            elif self.raised:
                self.take(self.raised.popleft())
            else:
                return
        cycle = dict.fromkeys(f"{one['event'] or 'always'} in '{one['source']}'" for one in self.taken[-12:])
        raise self.error(
            f"it did not come to rest in {MAX_ROUNDS:,} rounds, and repeats {', '.join(cycle)}. "
            "Give the cycle a guard that ends it."
        )

    def select(self, name: str) -> tuple[Transition, ...]:
        verdicts: dict[Transition, bool] = {}
        for leaf in self.leaves():
            for transition in self.chart.candidates(leaf, name):
                if transition not in verdicts:
                    self.place = transition.source.path
                    verdicts[transition] = all(self.holds(guard) for guard in transition.guards)
                if verdicts[transition]:
                    break
        chosen = [transition for transition, enabled in verdicts.items() if enabled]
        # What one region takes does not also reach an outer state through another region.
        return tuple(one for one in chosen if not any(other.source.is_inside(one.source) for other in chosen))

    def holds(self, guard: Guard) -> bool:
        if isinstance(guard.test, InState):
            verdict = self.chart.nodes[guard.test.path] in self.active
        else:
            verdict = self.call(guard.test, self.snapshot["context"], self.event)
        if not verdict:
            self.missing.append(
                verdict.reason if isinstance(verdict, Missing) else f"'{guard.name}' is not met"
            )
        return bool(verdict)

    def move(self, enabled: tuple[Transition, ...]) -> None:
        history = tuple((path, tuple(paths)) for path, paths in sorted(self.snapshot["history"].items()))
        plan = self.chart.engine.plan(frozenset(self.active), history, enabled)
        self.snapshot["history"] = {path: list(paths) for path, paths in plan.history}
        for node in plan.exits:
            self.leave(node)
            self.active.remove(node)
        for transition in plan.transitions:
            self.place = transition.source.path
            self.run(transition.actions)
            targets = [target.path for target in transition.targets]
            self.taken.append({"event": transition.event, "source": self.place, "targets": targets})
        for node in plan.entries:
            self.enter(node)

    def leave(self, node: Node) -> None:
        self.place = node.path
        self.run(node.exit)
        for timer in node.timers:
            self.cancel_timer(timer.id)
        for invocation in node.invocations:
            self.stop_child(invocation.id)
        if self.snapshot["spent"]:
            own = [one.id for one in node.timers] + [one.id for one in node.invocations]
            self.snapshot["spent"] = [id for id in self.snapshot["spent"] if id not in own]

    def enter(self, node: Node) -> None:
        self.place = node.path
        self.active.add(node)
        if node.parent:
            self.entered.append(node.path)
        first = len(self.effects)
        self.run(node.entry)
        # A child's input sees what the entry actions assigned, yet it exists before they send it anything.
        self.effects[first:first] = [self.invoke(invocation) for invocation in node.invocations]
        for timer in node.timers:
            self.start_timer(timer)
        if node.kind == "final":
            self.complete(node)

    def complete(self, final: Node) -> None:
        """Announce each state that entering `final` has completed, from the inside out."""
        output = self.compute(final.output)
        node = final.parent
        while node and self.is_complete(node):
            done = {
                "type": events.STATE_DONE + node.path,
                "output": None if node.kind == "parallel" else output,
            }
            if node.parent is None:
                self.event = done
                self.end("done", done["output"] if node.output is None else self.compute(node.output))
            self.raised.append(done)
            node = node.parent if node.parent and node.parent.kind == "parallel" else None

    def is_complete(self, node: Node) -> bool:
        if node.kind == "parallel":
            return all(child in self.active and self.is_complete(child) for child in node.children)
        return node.kind == "final" or any(
            one.kind == "final" and one in self.active for one in node.children
        )

    def end(self, status: str, output: Any) -> None:
        """Leave nothing running. The last states stay in the snapshot, to show where it ended."""
        for node in reversed(in_order(self.active)):
            self.leave(node)
        for id in list(self.snapshot["children"]):
            self.stop_child(id)
        self.snapshot["status"], self.snapshot["output"] = status, output
        self.effects.append(
            {"kind": status, "output" if status == "done" else "error": self.storable(output)}
        )
