"""Takes up a stored snapshot, migrating it if the chart has a newer version."""

from arc.charts import events
from arc.charts.chart import Chart
from arc.charts.errors import SnapshotError
from arc.charts.nodes import in_order
from arc.charts.run import Run
from arc.charts.snapshot import Snapshot, active_nodes, checked_copy


def resume(chart: Chart, stored: Snapshot) -> Run:
    snapshot = checked_copy(stored)
    name, version = snapshot["chart"], snapshot["version"]
    if name != chart.name:
        raise SnapshotError(f"The snapshot belongs to chart {name!r}, not to '{chart.name}'.")
    if version > chart.version:
        raise SnapshotError(
            f"The snapshot is from version {version} of chart '{name}', but this is version {chart.version}. "
            "Bring back the newer chart."
        )
    if version < chart.version:
        return _migrate(chart, snapshot)
    if snapshot["structure"] != chart.structure:
        raise SnapshotError(
            f"The states or transitions of chart '{name}' changed since the snapshot was stored, but its "
            f'version is still {version}. Undo the change, or set "version": {version + 1} and give the '
            "chart a migrate= function (`lambda snapshot: snapshot` if the stored states still exist)."
        )
    for path, paths in snapshot["history"].items():
        if not chart.can_remember(path, tuple(paths)):
            raise SnapshotError(
                f"The snapshot's history for {path!r} does not fit chart '{name}'; remove it."
            )
    return Run(chart, snapshot, active_nodes(chart.nodes, snapshot["states"]))


def _migrate(chart: Chart, old: Snapshot) -> Run:
    task = f"from version {old['version']} to {chart.version}"
    if chart.migrate is None:
        raise SnapshotError(
            f"Chart '{chart.name}' went {task} since the snapshot was stored. Give the chart a migrate= "
            "function that takes the old snapshot and returns the new one, or bring back the old chart."
        )
    try:
        snapshot = checked_copy(chart.migrate(old))
        run = Run(chart, snapshot, active_nodes(chart.nodes, snapshot["states"]))
    except Exception as error:
        cause = error if isinstance(error, SnapshotError) else f"{type(error).__name__}: {error}"
        raise SnapshotError(
            f"The migrate= function of chart '{chart.name}' failed {task}. {cause}"
        ) from error
    snapshot["version"], snapshot["structure"] = chart.version, chart.structure
    snapshot["history"] = {
        path: paths for path, paths in snapshot["history"].items() if chart.can_remember(path, tuple(paths))
    }
    if snapshot["status"] == "active":
        run.event = {"type": events.MIGRATE}
        _reconcile(run)
    return run


def _reconcile(run: Run) -> None:
    """Make the timers and invoked children those that the active states now declare."""
    active, snapshot = in_order(run.active), run.snapshot
    timers = {timer.id: timer for node in active for timer in node.timers}
    invocations = {one.id: one for node in active for one in node.invocations}
    for id in [id for id in snapshot["timers"] if id not in timers]:
        run.cancel_timer(id)
    for id, child in list(snapshot["children"].items()):
        if child["invoked"] and (id not in invocations or invocations[id].src != child["src"]):
            run.stop_child(id)
    for id, invocation in invocations.items():
        if id not in snapshot["children"] and id not in snapshot["spent"]:
            run.effects.append(run.invoke(invocation))
    for id, timer in timers.items():
        if id not in snapshot["timers"] and id not in snapshot["spent"]:
            run.start_timer(timer)
    snapshot["spent"] = [id for id in snapshot["spent"] if id in timers or id in invocations]
    if run.is_complete(active[0]):
        run.complete(run.leaves()[-1])
    run.settle()
