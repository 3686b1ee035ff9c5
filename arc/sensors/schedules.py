"""Recurring tasks. Each is a sensor file of the kind `schedule`, in the caller's own view of the home."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from arc import clock
from arc.app import App
from arc.errors import ArcError, UsageError
from arc.home import ATTACHMENTS, TREES
from arc.messages import notify
from arc.schedule import Schedule
from arc.sensors import discovery, gate, schedule_files, schedule_rights
from arc.sensors.schedule_files import ScheduleFile
from arc.store import changesets, sensors
from arc.tasks import attachments, queue
from arc.tasks.new import NewTask, draft


def add(
    app: App, name: str, task: Mapping[str, Any], *, every: str | None = None, cron: str | None = None
) -> dict[str, Any]:
    """`task` has the keywords of `NewTask`. Its result is sent to the owner, unless it is a script's."""
    name = _checked_name(name)
    schedule = Schedule.parse(every, cron)
    if task.get("notify"):
        notify.require_set_up(app)
    table = _task_table(app, task)
    if app.caller.kind == "run":
        schedule_rights.check_new(app, schedule)
        table |= schedule_rights.inherited(app)
    schedule_rights.check_task(app, name, table)
    timing = {"cron": schedule.cron} if schedule.cron else {"every": schedule.text.removeprefix("every ")}
    text = tomlkit.dumps({"kind": "schedule", **timing, "task": table})
    file = ScheduleFile(name, app.home.root / "sensors" / f"{name}.toml", text)
    if _exists(app, file):
        return describe(app, file)
    waits = schedule_files.save(app, file, text, "add")
    with app.db.transaction():
        if app.caller.kind == "owner":
            changesets.unmark_model_code(app.db, file.unit)
        if not waits:
            sensors.save(app.db, name, last_run=None, last_result=None, last_error=None, failures=0)
            _start_from_now(app, name, schedule)
        _record(app, file, "add")
    return describe(app, file, waits=waits)


def listing(app: App) -> list[dict[str, Any]]:
    app.caller.require_trust("list schedules")
    return [describe(app, file) for file in schedule_files.every(app)]


def pause(app: App, name: str) -> dict[str, Any]:
    return _switch(app, name, "pause")


def resume(app: App, name: str) -> dict[str, Any]:
    """Slots that passed during the pause are not made up for."""
    return _switch(app, name, "resume")


def remove(app: App, name: str) -> dict[str, Any]:
    file = schedule_files.find(app, name)
    schedule_rights.check_task(app, file.name, file.task)
    shown = describe(app, file)
    waits = schedule_files.save(app, file, None, "remove")
    _record(app, file, "remove")
    return {**shown, "state": "waiting" if waits else "removed", "next_run": None, "waits": waits}


def describe(app: App, file: ScheduleFile, waits: str | None = None) -> dict[str, Any]:
    """The schedule in JSON. `waits` says what a change that was just made waits for."""
    record, state, error = sensors.get(app.db, file.name), "on", None
    timing = next_run = None
    try:
        timing, next_run = file.schedule.text, _next_run(app, file)
        if not file.is_enabled:
            state = "paused"
        elif discovery.is_disabled(app, discovery.Sensor(file.name, file.path, False, False, [])):
            state, error = "disabled", "sensors.disabled in arc.toml names it"
        elif record.last_result in ("failed", "waiting"):
            state, error = record.last_result, record.last_error
    except UsageError as wrong:
        state, error = "failed", str(wrong)
    return {
        "name": file.name,
        "state": "waiting" if waits else state,
        "schedule": timing,
        "timezone": str(app.settings.zone),
        "subject": file.task.get("subject"),
        "notify": bool(file.task.get("notify")),
        "next_run": next_run if state == "on" and not waits else None,
        "last_run": record.last_run,
        "error": error,
        "waits": waits,
        "path": file.unit,
    }


def _next_run(app: App, file: ScheduleFile) -> str | None:
    record, now, zone = sensors.get(app.db, file.name), clock.now(), app.settings.zone
    if gate.fires(file.schedule, record, now, zone):
        return clock.stamp(now)
    return gate.plan(file.schedule, record, now, zone, fired=False)["next_due"]


def _switch(app: App, name: str, action: str) -> dict[str, Any]:
    file, enabled = schedule_files.find(app, name), action == "resume"
    schedule_rights.check_task(app, file.name, file.task)
    schedule = file.schedule
    if file.is_enabled == enabled:
        return describe(app, file)
    changed = file.switched(enabled)
    waits = schedule_files.save(app, file, changed.text, action)
    with app.db.transaction():
        if enabled and not waits:
            _start_from_now(app, file.name, schedule)
        _record(app, file, action)
    return describe(app, changed, waits=waits)


def _start_from_now(app: App, name: str, schedule: Schedule) -> None:
    """Plan the first slot now. Left to the next tick, a slot before that tick would be missed."""
    if schedule.cron:
        planned = gate.plan(schedule, sensors.blank(name), clock.now(), app.settings.zone, fired=False)
        sensors.save(app.db, name, **planned)


def _record(app: App, file: ScheduleFile, action: str) -> None:
    with app.db.transaction():
        app.record("sensor", file.name, action)
        if app.caller.task_id:
            app.record("task", app.caller.task_id, f"{action} schedule", file.name)
        app.db.after_commit(app.wake)


def _checked_name(written: str) -> str:
    name = "-".join(written.lower().split())
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise UsageError(
            f"{written[:70]!r} can't name a schedule; use up to 64 letters, digits and hyphens, like morning-brief."
        )
    return name


def _exists(app: App, file: ScheduleFile) -> bool:
    """Whether this very schedule is there, as after a run that is tried again. Any other use of the name fails."""
    if any((each.name, each.text) == (file.name, file.text) for each in schedule_files.every(app)):
        return True
    for other in discovery.discover(app):
        if other.name.lower() == file.name:
            raise ArcError(
                f"The name {file.name} is taken by {other.units[0]}. Choose another, or, to change a schedule, "
                f"`arc schedules remove {file.name}` and add it again."
            )
    return False


def _task_table(app: App, given: Mapping[str, Any]) -> dict[str, Any]:
    """The [task] table: the keywords as they were given, once they are known to make a task."""
    table = {name: _plain(app, value) for name, value in given.items() if value not in (None, "", (), [])}
    if not str(table.get("subject", "")).strip():
        raise UsageError('Give --subject "what is to be done".')
    for name in {"at", "expires"} & table.keys():
        try:
            clock.parse_duration(str(table[name]).removeprefix("in "))
        except UsageError:
            raise UsageError(
                f"In a schedule, --{name} is a duration from each slot, like 2h. "
                'For a time of day, write --cron "0 9 * * *".'
            ) from None
    queue.check_dates(draft(app, {**vars(NewTask("")), **table}))
    if "attach" in table:
        table["attach"] = [_lasting_path(app, each) for each in attachments.listed(table["attach"])]
    if table.setdefault("notify", "script" not in table) is False:
        del table["notify"]
    return table


def _lasting_path(app: App, written: str) -> str:
    """Each slot reads the file anew, long after a run's workspace and its attachments are gone."""
    path = Path(os.path.normpath(app.home.root / os.path.expanduser(written)))
    for home in (app.home.root, app.home.origin):
        if path.is_relative_to(home) and path.relative_to(home).parts[0] not in (TREES, ATTACHMENTS):
            return str(path.relative_to(home))
    if app.caller.kind == "run":
        raise UsageError(f"A schedule can't read {written} after this run; attach a copy in reports/.")
    return str(path)


def _plain(app: App, value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(app, each) for each in value]
    return app.clean(str(value)) if isinstance(value, str | Path) else value
