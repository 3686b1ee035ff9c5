"""Pure state machines. Names load on first use, so that a flat table never brings in the chart engine."""

from importlib import import_module

TYPE_CHECKING = False  # importing typing would cost more than a table does
_MODULES = {
    "actions": (
        "Action Missing assign effect emit forward raise_event send_address send_parent send_to spawn state_in stop"
    ),
    "chart": "Chart",
    "diagrams": "to_dot to_mermaid",
    "errors": "ChartError EventError SnapshotError StepError",
    "events": "child_done child_failed",
    "outlines": "outline",
    "snapshot": "Snapshot matches",
    "stepping": "Step restore start step",
    "table": "TransitionTable",
    "validation": "require_valid validate",
}

if TYPE_CHECKING:
    from arc.charts.actions import Action as Action
    from arc.charts.actions import Missing as Missing
    from arc.charts.actions import assign as assign
    from arc.charts.actions import effect as effect
    from arc.charts.actions import emit as emit
    from arc.charts.actions import forward as forward
    from arc.charts.actions import raise_event as raise_event
    from arc.charts.actions import send_address as send_address
    from arc.charts.actions import send_parent as send_parent
    from arc.charts.actions import send_to as send_to
    from arc.charts.actions import spawn as spawn
    from arc.charts.actions import state_in as state_in
    from arc.charts.actions import stop as stop
    from arc.charts.chart import Chart as Chart
    from arc.charts.diagrams import to_dot as to_dot
    from arc.charts.diagrams import to_mermaid as to_mermaid
    from arc.charts.errors import ChartError as ChartError
    from arc.charts.errors import EventError as EventError
    from arc.charts.errors import SnapshotError as SnapshotError
    from arc.charts.errors import StepError as StepError
    from arc.charts.events import child_done as child_done
    from arc.charts.events import child_failed as child_failed
    from arc.charts.outlines import outline as outline
    from arc.charts.snapshot import Snapshot as Snapshot
    from arc.charts.snapshot import matches as matches
    from arc.charts.stepping import Step as Step
    from arc.charts.stepping import restore as restore
    from arc.charts.stepping import start as start
    from arc.charts.stepping import step as step
    from arc.charts.table import TransitionTable as TransitionTable
    from arc.charts.validation import require_valid as require_valid
    from arc.charts.validation import validate as validate
else:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
