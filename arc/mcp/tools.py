"""What a client's model may do with the queue. Each tool is a call into the command layer."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from arc import skills
from arc.admin import costs, why
from arc.app import App
from arc.errors import DeniedError, UsageError
from arc.governance import replies
from arc.memory import search
from arc.store.tasks import TO_RUN, Task
from arc.tasks import commands, lifecycle, queue, status
from arc.tasks.new import NewTask, draft, require_listed
from arc.tasks.queue import Added

MAX_LISTED = 200
# Clients commonly give up on a call after a minute.
MAX_WAIT_SECONDS = 50
_POLL_SECONDS = 0.2
_BRIEF = ("id", "subject", "status", "priority", "source", "scheduled_for", "result_summary", "cost_usd")


def _brief(app: App, task: Task) -> dict[str, Any]:
    shown = commands.as_seen(app, task).to_json()
    # A sensor may have made the source from outside text.
    return {name: shown[name] for name in _BRIEF if not (task.untrusted and name == "source")}


class QueueTool(NamedTuple):
    name: str
    about: str
    function: Callable[..., Any]
    fields: dict[str, Any]
    required: tuple[str, ...] = ()
    writes: bool = False
    # Turns what a writing tool returns into what the client reads.
    describe: Callable[[App, Any], dict[str, Any]] = _brief

    @property
    def schema(self) -> dict[str, Any]:
        fields = {"properties": self.fields, "required": list(self.required)}
        return {"type": "object", **fields, "additionalProperties": False}


def _require_shell(app: App, action: str) -> None:
    if not app.settings.dispatch.shell:
        raise DeniedError(f"Over MCP, you may {action} only if the owner sets dispatch.shell in arc.toml.")


def _within(name: str, value: int, least: int, most: int) -> int:
    if not least <= value <= most:
        raise UsageError(f"`{name}` must be from {least} to {most}.")
    return value


def _add(app: App, key: str = "", **fields: Any) -> Added:
    source = f"mcp:{key}" if key else "mcp"
    require_listed(app, fields.get("repo"))
    checked = draft(app, vars(NewTask(**fields, source=source, dedup=bool(key))))
    if checked["script"] or checked["check_command"]:
        _require_shell(app, "give a task a script or a check")
        if checked["untrusted"]:
            raise DeniedError("An untrusted task gets no script or check.")
        checked["sandboxed"] = True
    return queue.enqueue(app, checked)


def _added(app: App, added: Added) -> dict[str, Any]:
    waiting = why.why(app, added.task.id)["waiting"]
    return {**_brief(app, added.task), "created": added.created, "waiting": waiting}


def _list(app: App, status: str = "open", limit: int = 20) -> list[dict[str, Any]]:
    found = commands.listing(app, status, _within("limit", limit, 1, MAX_LISTED))
    return [_brief(app, task) for task in found]


def _show(app: App, id: int, wait_seconds: int = 0) -> Any:
    deadline = time.monotonic() + _within("wait_seconds", wait_seconds, 0, MAX_WAIT_SECONDS)
    while lifecycle.get(app, id).status in TO_RUN and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    account = why.why(app, id)
    return {**account["task"], "waiting": account["waiting"]}


def _search(app: App, text: str, limit: int = 10) -> list[dict[str, Any]]:
    return search.search(app, text, _within("limit", limit, 1, MAX_LISTED))


def _skills(app: App) -> list[dict[str, str]]:
    return [{"name": each.folder, "description": each.description} for each in skills.catalog(app.home)[0]]


def _steerable(app: App, task_id: int) -> int:
    if lifecycle.get(app, task_id).script:
        _require_shell(app, "start, move or bring back a script")
    return task_id


def _reply(app: App, id: int, text: str) -> Task:
    with app.db.transaction():
        task = replies.reply(app, id, text).task
        _steerable(app, task.id)
        return task


def _field(kind: str, about: str, **more: object) -> dict[str, Any]:
    return {"type": kind, "description": about, **more}


_ID = {"id": _field("integer", "The task's number.")}
_LIMIT = {"limit": _field("integer", f"How many at most, up to {MAX_LISTED}.")}
_ORDER = {
    "priority": _field("integer", "From 1 (first) to 10; 5 is usual."),
    "at": _field("string", "Not before this time: 2026-03-01T09:00, or a duration like 2h."),
}
_NEW = {
    "subject": _field("string", "What is to be done, in a line."),
    "description": _field("string", "All that the agent needs to know."),
    **_ORDER,
    "skills": _field("array", "Names from list_skills.", items={"type": "string"}),
    "after": _field("array", "Tasks that must complete first.", items={"type": "integer"}),
    "parent": _field("integer", "The task that this one continues."),
    "repo": _field("string", "A name from list_repos: the task works on a branch of that repository."),
    "expires": _field("string", "Cancel it if it has not started by this time or duration."),
    "key": _field("string", "While a task with this key is open, no second one is added."),
    "review": _field("boolean", "Hold its changes until the owner approves them."),
    "notify": _field("boolean", "Send the owner the result."),
    "untrusted": _field("boolean", "Set this if the text is from mail, the web or a stranger."),
    "script": _field("string", "A shell command to run instead of a model, if the owner allows a shell."),
    "check": _field("string", "A shell command that must exit 0, if the owner allows a shell."),
}

TOOLS = (
    QueueTool("add_task", "Queue a task. It runs later, by itself.", _add, _NEW, ("subject",), True, _added),
    QueueTool(
        "list_tasks",
        "Open tasks in the order in which they run; closed ones newest first.",
        _list,
        {"status": _field("string", "open (the default), all, or one like blocked or completed."), **_LIMIT},
    ),
    QueueTool(
        "show_task",
        "A task with its result, or with what it waits for.",
        _show,
        {**_ID, "wait_seconds": _field("integer", f"Wait up to {MAX_WAIT_SECONDS} for it to finish.")},
        ("id",),
    ),
    QueueTool(
        "why",
        "A task's whole account: origin, history, runs, cost, changes and follow-ups.",
        lambda app, id: why.why(app, id),
        _ID,
        ("id",),
    ),
    QueueTool(
        "search",
        "Search past results and the agent's memory.",
        _search,
        {"text": _field("string", "The words to find."), **_LIMIT},
        ("text",),
    ),
    QueueTool("status", "The queue's size, today's spend, and whether work is paused.", status.status, {}),
    QueueTool(
        "costs",
        "What the agent's model has cost.",
        costs.costs,
        {
            "by": _field("string", "How to group it.", enum=list(costs.GROUPINGS)),
            "days": _field("integer", "How far back; 30 by default."),
        },
    ),
    QueueTool("list_skills", "The skills that a task can be given.", _skills, {}),
    QueueTool(
        "list_repos", "The repositories that a task can work on.", lambda app: list(app.settings.repos), {}
    ),
    QueueTool(
        "update_task",
        "Change when a waiting task runs.",
        lambda app, id, **fields: queue.update(app, _steerable(app, id), fields),
        {**_ID, **_ORDER},
        ("id",),
        True,
    ),
    QueueTool(
        "cancel_task",
        "Cancel a task, and stop it if it is running. This can't be taken back.",
        lambda app, id, reason="": commands.cancel(app, id, reason),
        {**_ID, "reason": _field("string", "For the record.")},
        ("id",),
        True,
    ),
    QueueTool(
        "retry_task",
        "Queue a failed task again.",
        lambda app, id: commands.retry(app, _steerable(app, id)),
        _ID,
        ("id",),
        True,
    ),
    QueueTool(
        "answer_task",
        "Pass on the user's answer to a blocked task's question, which resumes it.",
        lambda app, id, text: commands.answer(app, _steerable(app, id), text),
        {**_ID, "text": _field("string", "The answer.")},
        ("id", "text"),
        True,
    ),
    QueueTool(
        "reply_task",
        "Go on with any task in the user's words. One that has ended gets a next task, which knows the earlier.",
        _reply,
        {**_ID, "text": _field("string", "What to add, change or do next.")},
        ("id", "text"),
        True,
    ),
)
