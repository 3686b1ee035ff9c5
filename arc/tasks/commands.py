"""What the owner and a run can do with a task that exists."""

from typing import TYPE_CHECKING, Any

from arc import clock
from arc.app import App
from arc.errors import ArcError, UsageError, suggestion
from arc.store import cycles, tasks
from arc.store.tasks import OPEN, Task
from arc.tasks import rights
from arc.tasks.lifecycle import TASK_STATES, get, move
from arc.text import fence, one_line

if TYPE_CHECKING:
    from arc.tasks.new import When

CLOSING = {"completed": "complete", "failed": "fail", "blocked": "block"}
LONGEST_WAIT = 6 * 3600.0
# How many tasks are looked through for a caller who may not see them all.
MOST_SEARCHED = 5000


def listing(app: App, status: str | None = None, limit: int = 20) -> list[Task]:
    """Open tasks in dispatch order; closed ones, or `all`, newest first."""
    if app.caller.kind == "agent" or app.caller.untrusted:
        found = _listing(app, status, max(limit, MOST_SEARCHED))
        return [task for task in found if rights.can_see(app, task)][:limit]
    return _listing(app, status, limit)


def status_named(status: str | None) -> str:
    """A status, `open` or `all`, however it is written."""
    wanted = (status or "open").strip().lower().replace("in_progress", "active")
    known = [*TASK_STATES.states, "open", "all"]
    if wanted not in known:
        raise UsageError(
            f"{status!r} is not a status; use one of: {', '.join(known)}.{suggestion(wanted, known)}"
        )
    return wanted


def _listing(app: App, status: str | None, limit: int) -> list[Task]:
    wanted = status_named(status)
    if wanted not in (*OPEN, "open"):
        return tasks.newest(app.db, limit, None if wanted == "all" else wanted)
    found = [
        task for each in OPEN if wanted in (each, "open") for task in tasks.in_status(app.db, each, limit)
    ]
    return sorted(found, key=lambda task: (task.status != "active", task.priority, task.id))[:limit]


def as_seen(app: App, task: Task) -> Task:
    """For a run, outside text is fenced wherever it turns up, as it is in a prompt."""
    if app.caller.kind != "run":
        return task
    from arc.access import marking

    if not marking.is_marked(app, task):
        return task
    names = ["result_summary", "result_detail"]
    # A run that is marked itself learns nothing from the words of a follow-up that it wrote.
    is_own = task.created_by == app.caller.name and marking.caller_is_marked(app)
    if task.untrusted or (marking.is_made_up(app, task) and not is_own):
        names += ["subject", "description"]
    texts = {name: getattr(task, name) for name in names}
    fenced: dict[str, Any] = {name: fence(text) for name, text in texts.items() if text}
    return task._replace(**fenced)


def details(app: App, task_id: int) -> dict[str, Any]:
    """The task in JSON, with the tasks that it waits for and its runs' cached tokens."""
    from arc.store import attachments

    runs = cycles.of_task(app.db, rights.visible(app, get(app, task_id)).id)
    return {
        **as_seen(app, get(app, task_id)).to_json(),
        "marked": _mark_as_seen(app, get(app, task_id)),
        "after": [each.id for each in tasks.dependencies(app.db, task_id)],
        "attachments": [each.name for each in attachments.of_task(app.db, task_id)],
        "cache_read_tokens": sum(run.cache_read_tokens for run in runs),
        "cache_write_tokens": sum(run.cache_write_tokens for run in runs),
        "notional_usd": round(sum(run.notional_usd for run in runs), 6),
    }


def _mark_as_seen(app: App, task: Task) -> str | None:
    """What outside text has reached the task. That may name a file or a host, which a run is not told."""
    from arc.access import marking

    reason = marking.reason(app, task)
    return "outside text" if reason and app.caller.kind == "run" else reason


def close(app: App, task_id: int, status: str, summary: str) -> Task:
    action = CLOSING.get(status.strip().lower())
    if action is None:
        raise UsageError(f"A task is closed as completed, failed or blocked, not {status!r}.")
    if not summary.strip():
        raise UsageError("The summary is empty; say what was done, or what is in the way.")
    task = get(app, task_id)
    rights.require_own(app, task, "close")
    if app.caller.kind == "run" and task.status != "active":
        raise ArcError(
            f"Task #{task.id} is {task.status} already, and stays so. You are done; end your turn."
        )
    if action == "complete" and app.caller.kind in ("run", "agent"):
        pass_check(app, task)
    with app.db.transaction():
        task = get(app, task_id)
        rights.require_own(app, task, "close")
        if app.caller.kind == "agent" and task.status != "active":
            raise ArcError(
                f"Task #{task.id} is {task.status}; an agent closes only a task that it has started."
            )
        if action == "complete" and task.review and task.status == "active":
            action = "submit"
        return move(app, task.id, action, summary)


def pass_check(app: App, task: Task) -> None:
    if task.check_command or task.repo:
        from arc.tasks import checks

        checks.require_pass(app, task)


def cancel(app: App, task_id: int, reason: str = "") -> Task:
    """The dispatcher sees the new status within a second, and ends the run if there is one."""
    with app.db.transaction():
        rights.require_steering(app, get(app, task_id), "cancel")
        return move(app, task_id, "cancel", reason or f"Cancelled by {app.caller.name}")


def retry(app: App, task_id: int) -> Task:
    app.caller.refuse_run("retry a task")
    with app.db.transaction():
        return move(app, task_id, "retry", "", **fresh_allowance(app, get(app, task_id)))


def answer(app: App, task_id: int, text: str) -> Task:
    """Resume a blocked task. The answer reaches its prompt from the journal."""
    from arc.tasks.new import MAX_DESCRIPTION

    app.caller.require_owner("answer a blocked task")
    if not text.strip() or len(text) > MAX_DESCRIPTION // 10:
        raise UsageError(f"Give an answer of 1 to {MAX_DESCRIPTION // 10:,} characters.")
    with app.db.transaction():
        return move(app, task_id, "answer", text, **fresh_allowance(app, get(app, task_id)))


def fresh_allowance(app: App, task: Task) -> dict[str, object]:
    """The columns that let a task which the owner brings back run at once, with all its attempts."""
    columns: dict[str, object] = {"attempts_before": task.attempt_count, "scheduled_for": None}
    if task.cost_usd - task.spent_before_usd >= app.settings.budget.task_usd:
        columns["spent_before_usd"] = task.cost_usd
    if task.expires_at and task.expires_at <= clock.stamp():
        columns["expires_at"] = None
    return columns


def defer(app: App, task_id: int, at: "When", reason: str = "") -> Task:
    """Put a task off. A run that defers its own task gets the attempt back."""
    from arc.tasks.new import draft
    from arc.tasks.queue import check_dates

    until = draft(app, {"at": at})["scheduled_for"]
    if until is None or until <= clock.stamp():
        raise UsageError("--at must lie ahead: a time like 09:00 or monday, or a duration like 2h.")
    reason = f"Deferred until {until}" + (f": {reason}" if reason else "")
    with app.db.transaction():
        task = get(app, task_id)
        if task.id != app.caller.task_id:
            rights.require_steering(app, task, "defer")
        check_dates({"expires_at": task.expires_at, "scheduled_for": until})
        if task.status == "blocked":
            raise ArcError(f"Task #{task.id} is blocked; `arc tasks answer` it first, and then defer it.")
        if task.status != "pending":
            return move(
                app, task.id, "requeue", reason, scheduled_for=until, attempt_count=task.attempt_count - 1
            )
        tasks.update(
            app.db, task.id, {"scheduled_for": until, "backing_off": False, "changed_at": clock.stamp()}
        )
        app.record("task", task.id, "defer", reason)
        app.db.after_commit(app.wake)
        return get(app, task.id)


def declare_phase(app: App, name: str) -> None:
    """The dispatcher reads this from the journal and passes it to the loop watch."""
    if not name.strip():
        raise UsageError("Give the phase a name, like `arc tasks phase testing`.")
    app.record("cycle", rights.running_cycle(app, "phase"), "phase", one_line(name))


def declare_wait(app: App, duration: str) -> float:
    seconds = clock.parse_duration(duration)
    if seconds > LONGEST_WAIT:
        raise UsageError(
            "A run may wait 6h at most; for longer, use `arc tasks defer`, which frees the queue."
        )
    reason = f"will poll for {clock.format_duration(seconds)}"
    app.record("cycle", rights.running_cycle(app, "wait"), "wait", reason, data={"seconds": seconds})
    return seconds
