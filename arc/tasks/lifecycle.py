"""The one table of a task's transitions, and the one function that changes a status."""

from arc import clock
from arc.app import App
from arc.charts.table import TransitionTable
from arc.errors import ArcError, NotFoundError
from arc.messages import notify, questions
from arc.store import tasks
from arc.store.tasks import OPEN, Task
from arc.text import keep_ends

MAX_SUMMARY = 10_000

_ENDINGS = {"complete": "completed", "fail": "failed", "block": "blocked", "cancel": "cancelled"}
TASK_STATES = TransitionTable(
    "task",
    "pending",
    {
        "pending": {"claim": "claimed", **_ENDINGS},
        "claimed": {"start": "active", "unclaim": "pending", **_ENDINGS},
        "active": {"submit": "review", "abandon": "abandoned", "requeue": "pending", **_ENDINGS},
        "review": {"approve": "completed", "reject": "rejected", "cancel": "cancelled"},
        "blocked": {"answer": "pending", **_ENDINGS},
        "failed": {"retry": "pending"},
        "rejected": {"reopen": "pending"},
        "abandoned": {"reopen": "pending"},
        "completed": {},
        "cancelled": {},
    },
    final=("completed", "cancelled"),
)
# The actions whose reason is the task's result.
_CONCLUDING = (*_ENDINGS, "submit", "abandon")


def get(app: App, task_id: int) -> Task:
    task = tasks.get(app.db, task_id)
    if task is None:
        raise NotFoundError(f"There is no task #{task_id}; `arc tasks list --status all` lists them.")
    return task


def move(app: App, task_id: int, action: str, reason: str = "", **columns: object) -> Task:
    """Take `action`, set `columns` and journal it, all or nothing. The caller has checked who may."""
    with app.db.transaction():
        before = get(app, task_id)
        moved = _move(app, before, action, reason, columns)
        _tell_owner(app, before, moved)
    return moved


def move_silently(app: App, task_id: int, action: str, reason: str = "", **columns: object) -> Task:
    """Move as `move` does, but tell the owner nothing: for a state that the same transaction leaves again."""
    with app.db.transaction():
        return _move(app, get(app, task_id), action, reason, columns)


def _move(app: App, task: Task, action: str, reason: str, columns: dict[str, object]) -> Task:
    reason = keep_ends(app.clean(reason).strip(), MAX_SUMMARY)
    status = TASK_STATES.next(task.status, action, f"Task #{task.id}")
    if task.status not in OPEN:
        _check_no_twin(app, task)
        _check_not_overtaken(app, task)
    if task.approver and action != "approve":
        raise ArcError(f"{task.approver} has approved task #{task.id}; the next tick finishes that.")
    if action == "claim" and app.caller.kind == "arc":
        from arc.tasks import hosted

        columns |= hosted.take_on(app, task)
    now = clock.stamp()
    changes: dict[str, object] = {"completed_at": None if status in OPEN else now, "backing_off": False}
    if action in _CONCLUDING:
        changes["result_summary"] = reason
    if status == "pending":
        changes["assignee"] = None
    if status == "active":
        changes |= {"started_at": now, "checkpoint_at": now, "attempt_count": task.attempt_count + 1}
    if status == "review":
        changes |= {"review": True, "review_task": None}
    changes["entered_at"] = now
    tasks.update(app.db, task.id, {**changes, **columns, "status": status, "changed_at": now})
    app.record("task", task.id, action, reason, from_state=task.status, to_state=status)
    moved = get(app, task.id)
    tasks.note_news(app.db, task.id)
    _leave_state(app, task, action)
    table = app.settings.repos.get(task.repo or "")
    if status == "completed" and table and table.pull_request:
        from arc.store import publications

        publications.owe(app.db, task.id)
    if status == "pending" or status not in OPEN:
        app.db.after_commit(app.wake)
    return moved


def _leave_state(app: App, before: Task, action: str) -> None:
    if cause := {"active": "checkpoint", "review": "review"}.get(before.status):
        notify.clear(app, f"{cause}:{before.id}")
    if before.review and before.attempt_count and action in ("start", "reject", "cancel"):
        from arc.changes import decisions
        from arc.store import changesets

        # Each attempt begins from the home as it is, so an earlier one's changes are no part of its work.
        for each in changesets.of_task(app.db, before.id):
            if (each.state, each.hold) == ("held", "review"):
                decisions.discard(app, each, f"Task #{before.id}: set aside at its {action}")
    reviewing = tasks.get(app.db, before.review_task or 0) if action == "cancel" else None
    if reviewing and reviewing.status in OPEN:
        move(app, reviewing.id, "cancel", f"Task #{before.id} was cancelled")


def _check_no_twin(app: App, task: Task) -> None:
    if task.dedup_key and (twin := tasks.open_with_key(app.db, task.dedup_key)):
        raise ArcError(
            f"Task #{twin.id} is open for the same source ({task.source}); let it run, or cancel it first."
        )


def _check_not_overtaken(app: App, task: Task) -> None:
    if later := tasks.later_turn_begun(app.db, task):
        raise ArcError(
            f"The thread of task #{task.id} has gone on with #{later.id}, so it can't run again. "
            f'Use `arc tasks reply {task.id} "..."`.'
        )


def _tell_owner(app: App, before: Task, task: Task) -> None:
    title = f"Task #{task.id} ({task.subject})"
    if task.status == "blocked":
        text = f"{title} is blocked: {task.result_summary}{questions.how_to_answer(task.id)}"
        notify.alert(app, f"blocked:{task.id}", text, kind="question", task_id=task.id)
    elif before.status == "blocked":
        notify.clear(app, f"blocked:{task.id}")
    if task.status == "review" and task.notify and app.caller.kind != "owner":
        notify.tell(
            app, f"{title} is ready for review: {task.result_summary}", kind="change", task_id=task.id
        )
    if task.status in OPEN:
        return
    if task.notify and app.caller.kind != "owner":
        notify.tell(app, f"{title} {task.status}: {task.result_summary}", kind="result", task_id=task.id)
    waiting = [f"#{other.id}" for other in tasks.dependents(app.db, task.id) if other.status in OPEN]
    if waiting and task.status != "completed":
        remedy = "Use `arc tasks update N --after ''` or `arc tasks cancel N`"
        remedy += "." if task.status == "cancelled" else ", or bring this one back."
        text = f"{title} is {task.status}, so {', '.join(waiting[:20])} can't start. {remedy}"
        notify.tell(app, text, task_id=task.id)
