"""What a run is found to have changed, and storing that as changesets that are owed to git."""

from typing import Any, NamedTuple

from arc.app import App
from arc.changes import commits
from arc.messages import notify
from arc.run.workspaces.kinds import is_workflows
from arc.store import changesets
from arc.store.changesets import UNFINISHED
from arc.store.cycles import Cycle
from arc.store.tasks import Task
from arc.text import one_line


class Planned(NamedTuple):
    """A changeset that is yet to be stored. `hold` says why it must wait, if it must."""

    repository: str
    hold: str | None
    paths: list[str]
    work: dict[str, Any]
    note: str | None = None


class Harvest(NamedTuple):
    changesets: list[Planned]
    # The files of skills, sensors and workflows that the model wrote.
    code: list[str]
    # What the owner is told at once.
    news: list[str]
    # Why the work in a tree could not be stored.
    trouble: str | None = None


def store(app: App, task: Task, cycle: Cycle, found: Harvest, *, late: bool) -> None:
    """Store the changesets as owed, in the transaction that ends the cycle. `late`: it had been ended already."""
    for path in found.code:
        changesets.mark_model_code(app.db, path, task.id)
    for text in filter(None, [*found.news, found.trouble]):
        app.record("task", task.id, "keep", text)
        notify.tell(app, f"Task #{task.id}: {text}", task_id=task.id)
    if not late and any(each.repository and not each.hold for each in found.changesets):
        _supersede_unfinished(app, task)
    row = {"task_id": task.id, "cycle_id": cycle.id, "state": "owed"}
    for each in found.changesets:
        hold, note = _final_hold(app, task, each, late), app.clean(each.note or "") or None
        final = each._replace(hold=hold, note=note, work={**each.work, "machine": app.db.machine})
        changesets.insert(app.db, **row, message=_message(app, task), **final._asdict())


def _supersede_unfinished(app: App, task: Task) -> None:
    for earlier in changesets.of_task(app.db, task.id):
        if (earlier.hold, earlier.state) == (UNFINISHED, "held"):
            commits.move(app, earlier, "reject", "A later attempt went on from it", work=None)
            notify.clear(app, f"held:{earlier.id}")


def _final_hold(app: App, task: Task, planned: Planned, late: bool) -> str | None:
    """Why the changeset must wait, now that it is known how the run has ended."""
    if not planned.paths:
        return planned.hold
    if late and planned.hold in (None, "review"):
        return "late"
    if planned.hold is None and planned.repository and task.status != "completed":
        return None if is_workflows(app, task) else UNFINISHED
    return planned.hold


def _message(app: App, task: Task) -> str:
    subject = one_line(app.clean(task.subject), 200)
    result = one_line(task.result_summary or "", 500) if task.status != "pending" else "to be continued"
    source = one_line(app.clean(task.source))
    return f"{subject} (task #{task.id})\n\nResult ({task.status}): {result}\nSource: {source}"
