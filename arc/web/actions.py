"""POST /api/...: what the owner can do. Each calls the command that the command line calls."""

from collections.abc import Callable

from arc.admin.undo import undo as undo_task
from arc.app import App
from arc.changes import decisions
from arc.errors import UsageError
from arc.governance import ledger, review, work
from arc.messages import outbox
from arc.store.tasks import Task
from arc.tasks import commands, pauses, queue
from arc.tasks.ids import parse_id
from arc.tasks.new import NewTask, require_listed
from arc.web import actors, chat, threads, versions
from arc.web.site import Given, Json, number, text

# No script, check or folder: a stolen token must not be a shell.
_NEW_TASK = ("subject", "description", "priority", "skills", "at", "review", "notify", "repo")


def _about(task: Task, said: str = "") -> Json:
    return {**task.to_json(), "message": f"Task #{task.id} {said or f'is {task.status}'}."}


def add(app: App, given: Given) -> Json:
    if unknown := sorted(set(given) - set(_NEW_TASK)):
        raise UsageError(f"{unknown[0][:40]!r} can't be set here; the fields are: {', '.join(_NEW_TASK)}.")
    require_listed(app, given.get("repo"))
    return _about(queue.add(app, NewTask(**{"subject": "", **given})).task, "was added")


def priority(app: App, given: Given) -> Json:
    task = queue.update(app, parse_id(given["id"]), {"priority": given.get("priority")})
    return _about(task, f"has priority {task.priority}")


def cancel(app: App, given: Given) -> Json:
    return _about(commands.cancel(app, parse_id(given["id"]), text(given, "reason")))


def retry(app: App, given: Given) -> Json:
    with versions.holding_task(app, given) as task_id:
        return _about(commands.retry(app, task_id))


def answer(app: App, given: Given) -> Json:
    with versions.holding_task(app, given) as task_id:
        return _about(commands.answer(app, task_id, text(given, "text")))


def approve(app: App, given: Given) -> Json:
    task_id = versions.shown_task(app, given)
    return _about(review.approve(app, task_id, text(given, "reason"), text(given, "sha")))


def reject(app: App, given: Given) -> Json:
    with versions.holding_task(app, given) as task_id:
        return _about(review.reject(app, task_id, text(given, "reason")))


def reopen(app: App, given: Given) -> Json:
    with versions.holding_task(app, given) as task_id:
        return _about(work.reopen(app, task_id, text(given, "reason")))


def undo(app: App, given: Given) -> Json:
    done = undo_task(app, versions.shown_task(app, given))
    said = f"Task #{done['task_id']} " + ("is undone." if done["changed"] else "has nothing to undo.")
    if done["published"]:
        said += f" {done['published']}"
    if done["kept"]:
        said += " The commits of its follow-ups stay."
    if done["effects"]:
        said += " What it sent can't be called back."
    return {**done, "message": said}


def witness(app: App, given: Given) -> Json:
    tx = ledger.witness(app, number(given, "id"), text(given, "reason"))
    return {"message": f"Transaction #{tx.id} is {tx.state}. {tx.refusal or ''}".strip()}


def reject_transaction(app: App, given: Given) -> Json:
    tx = ledger.reject(app, number(given, "id"), text(given, "reason"))
    return {"message": f"Transaction #{tx.id} is {tx.state}."}


def approve_changes(app: App, given: Given) -> Json:
    merged = decisions.approve(app, versions.shown_task(app, given), text(given, "sha"))
    return {"message": f"Merged {', '.join(each.branch or '' for each in merged)}."}


def reject_changes(app: App, given: Given) -> Json:
    kept = decisions.reject(app, versions.shown_task(app, given), text(given, "reason"))
    return {"message": f"Rejected. The work stays on {', '.join(each.branch or '' for each in kept)}."}


def resolve(app: App, given: Given) -> Json:
    if not isinstance(given.get("sent"), bool):
        raise UsageError("sent must be true or false.")
    effect = outbox.resolve(app, text(given, "key"), sent=given["sent"])
    return {**effect.to_json(), "message": f"The {effect.kind} is marked as {effect.state}."}


def pause(app: App, given: Given) -> Json:
    pauses.pause(app, text(given, "reason"))
    return {"message": "Paused. No task starts until you resume."}


def resume(app: App, _: Given) -> Json:
    return {"message": "Resumed." if pauses.resume(app) else "It was not paused."}


ACTIONS: dict[str, Callable[[App, Given], Json]] = {
    "chat": chat.say,
    "tasks": add,
    "tasks/{id}/priority": priority,
    "tasks/{id}/cancel": cancel,
    "tasks/{id}/retry": retry,
    "tasks/{id}/answer": answer,
    "tasks/{id}/reply": threads.reply,
    "tasks/{id}/publish": threads.publish,
    "tasks/{id}/approve": approve,
    "tasks/{id}/reject": reject,
    "tasks/{id}/reopen": reopen,
    "tasks/{id}/undo": undo,
    "ledger/{id}/approve": witness,
    "ledger/{id}/reject": reject_transaction,
    "changes/{id}/approve": approve_changes,
    "changes/{id}/reject": reject_changes,
    "workflow/send": actors.send,
    "workflow/resume": actors.resume,
    "workflow/cancel": actors.cancel,
    "outbox/resolve": resolve,
    "pause": pause,
    "resume": resume,
}
