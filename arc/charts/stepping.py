"""`start` and `step`: pure functions from a snapshot and an event to a new snapshot and effects."""

from typing import Any, Self

from arc.charts import events
from arc.charts.chart import Chart
from arc.charts.migration import resume
from arc.charts.run import Run, Taken
from arc.charts.snapshot import Snapshot
from arc.charts.table import refusal
from arc.charts.values import Effect, Event
from arc.errors import InvalidTransitionError

_REPORTS = (events.TIMER, events.CHILD_DONE, events.CHILD_FAILED)


class Step(tuple[Snapshot, list[Effect]]):
    """Unpacks as `snapshot, effects`, and says what happened."""

    snapshot: Snapshot
    effects: list[Effect]
    transitions: list[Taken]
    entered: list[str]
    handled: bool
    refusal: str  # why the event was not handled

    @classmethod
    def of(cls, run: Run, refusal: str = "") -> Self:
        snapshot = run.snapshot
        snapshot["states"] = [node.path for node in run.leaves()]
        snapshot["context"] = run.storable(snapshot["context"])
        result = cls((snapshot, run.effects))
        result.snapshot, result.effects = snapshot, run.effects
        result.transitions, result.entered = run.taken, run.entered
        result.handled, result.refusal = not refusal, refusal
        return result


def start(chart: Chart, input: Any = None) -> Step:
    """Enter the chart's initial states."""
    input = chart.check_input(input)
    snapshot = Snapshot(
        chart=chart.name,
        version=chart.version,
        structure=chart.structure,
        status="active",
        states=[],
        context={},
        history={},
        timers={},
        children={},
        spent=[],
        serial=0,
        output=None,
    )
    run = Run(chart, snapshot, set())
    run.event["input"] = input
    context = run.storable(run.call(chart.context, input) if callable(chart.context) else chart.context)
    if not isinstance(context, dict):
        raise run.error(f"the 'context' function must return a dict, not {context!r}.")
    snapshot["context"] = context
    run.move(())
    run.settle()
    return Step.of(run)


def restore(chart: Chart, snapshot: Snapshot) -> Step:
    """Check a stored snapshot, and migrate it if it is older than the chart. `step` does this by itself."""
    return Step.of(resume(chart, snapshot))


def step(
    chart: Chart, snapshot: Snapshot, event: events.EventLike, *, strict: bool = False, subject: str = ""
) -> Step:
    """Handle one event. With `strict`, an unhandled one raises, in words that open with `subject`."""
    event = events.as_event(event)
    is_report = event["type"].startswith(_REPORTS)
    if not is_report:
        events.admit(event, chart.events, chart.name)
    run = resume(chart, snapshot)
    if is_report:
        return _take_report(run, event)
    run.missing.clear()
    if run.snapshot["status"] == "active" and run.take(event):
        run.settle()
        return Step.of(run)
    error = _refuse(run, event["type"], subject or f"Chart '{chart.name}'")
    if strict:
        raise error
    return Step.of(run, str(error))


def _take_report(run: Run, event: Event) -> Step:
    """A timer's or a child's news. It can cross with a cancellation, so being late is never an error."""
    name = event["type"]
    if not _retire(run.snapshot, event):
        return Step.of(run, f"{name!r} comes from a timer or child that is no longer running.")
    if run.take(event):
        run.settle()
        return Step.of(run)
    if name.startswith(events.CHILD_FAILED):
        # Otherwise the state would wait for ever for a child that is gone.
        run.end("failed", f"Child {name.removeprefix(events.CHILD_FAILED)!r} failed: {event.get('error')}")
    return Step.of(run, f"No transition takes {name!r}.")


def _retire(snapshot: Snapshot, event: Event) -> bool:
    """Strike the event's sender from the snapshot; False if it was not there."""
    name, token = event["type"], event.get("token")
    if name.startswith(events.TIMER):
        if name not in snapshot["timers"] or token not in (None, snapshot["timers"][name]):
            return False
        del snapshot["timers"][name]
        snapshot["spent"].append(name)
        return True
    id = name.split(".", 2)[2]
    if id not in snapshot["children"] or token not in (None, snapshot["children"][id]["token"]):
        return False
    if snapshot["children"].pop(id)["invoked"]:
        snapshot["spent"].append(id)
    return True


def _refuse(run: Run, name: str, subject: str) -> InvalidTransitionError:
    run.snapshot["states"] = [node.path for node in run.leaves()]
    state, allowed = ", ".join(run.snapshot["states"]), run.chart.allowed_events(run.snapshot)
    if not run.missing:
        return refusal(subject, state, name, allowed)
    reasons = "; ".join(dict.fromkeys(reason.rstrip(".") for reason in run.missing))
    others = ", ".join(other for other in allowed if other != name)
    return InvalidTransitionError(
        f"{subject} is in state '{state}', which does not allow '{name}' yet: {reasons}."
        + (f" It also allows: {others}." if others else "")
    )
