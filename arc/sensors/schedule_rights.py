"""What a run may schedule: not too much, and nothing that it could not do itself."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from arc import clock
from arc.access import provenance
from arc.app import App
from arc.errors import DeniedError
from arc.schedule import Schedule
from arc.sensors import intake, schedule_files
from arc.store import journal
from arc.store.tasks import Task
from arc.tasks import hosted, lifecycle, queue
from arc.tasks.new import NewTask, draft

# How many of a crontab line's next slots are looked at for the shortest gap.
SLOTS_SAMPLED = 70


def check_new(app: App, schedule: Schedule) -> None:
    """Hold the calling run to the limits on new schedules."""
    app.caller.require_trust("add a schedule")
    limits = app.settings.limits
    if _shortest_gap(app, schedule) < limits.shortest_schedule:
        shortest = clock.format_duration(limits.shortest_schedule)
        raise DeniedError(f"That is too often: limits.shortest_schedule is {shortest}. Choose a longer gap.")
    entries = journal.about(app.db, "task", _own(app).id)
    if len({each.reason for each in entries if each.action == "add schedule"}) >= limits.schedules_per_task:
        raise DeniedError(f"No more schedules: limits.schedules_per_task is {limits.schedules_per_task}.")
    units = [file.unit for file in schedule_files.every(app)]
    if len(provenance.by_model(app, units)) >= limits.schedules_by_runs:
        raise DeniedError(
            f"No more schedules: limits.schedules_by_runs is {limits.schedules_by_runs}. "
            "Remove one, or ask the owner."
        )


def inherited(app: App) -> dict[str, Any]:
    """What binds the calling run, and so binds the tasks of its schedule."""
    own = _own(app)
    agent = own.assignee if own.agent or own.squad else None
    terms = {"review": own.review, "reviewer": own.reviewer, "agent": agent}
    return {name: value for name, value in terms.items() if value}


def check_task(app: App, name: str, table: Mapping[str, Any]) -> None:
    """Refuse a caller who may not change schedules, and a run that could not itself do what `table` asks."""
    if app.caller.kind != "run":
        app.caller.refuse_run("change a schedule")
        return
    app.caller.require_trust("change a schedule")
    own = _own(app)
    if own.review_of or "sensors" not in app.settings.dispatch.commit:
        raise DeniedError("This run may not write in sensors/, so it can't change schedules. Ask the owner.")
    bound = inherited(app)
    asked = {key: value for key, value in table.items() if bound.get(key) != value}
    values = draft(app, {**vars(NewTask(name)), **asked})
    queue.check_reach(app, own, values)
    if lacking := sorted(set(values["skills"]) - set(hosted.skills_of(app, own))):
        raise DeniedError(
            f"A run's schedule can have only the run's own skills, and this one lacks {', '.join(lacking)}."
        )
    if own.sandboxed or not own.script:
        intake.check(app, name, {"subject": name, **asked}, by_model=True)


def _own(app: App) -> Task:
    return lifecycle.get(app, app.caller.task_id or 0)


def _shortest_gap(app: App, schedule: Schedule) -> float:
    slots = [schedule.next_after(clock.now(), app.settings.zone)]
    while len(slots) < SLOTS_SAMPLED and slots[-1].year <= slots[0].year + 1:
        slots.append(schedule.next_after(slots[-1], app.settings.zone))
    return min((later - earlier).total_seconds() for earlier, later in pairwise(slots))
