"""`tasks import` and `tasks export`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from arc import charsets
from arc.app import App
from arc.errors import ArcError, UsageError
from arc.store import pages, tasks
from arc.store.tasks import OPEN
from arc.tasks import commands, queue
from arc.tasks.files import dates, reader
from arc.tasks.ids import parse_id
from arc.tasks.lifecycle import TASK_STATES
from arc.tasks.new import NewTask

MAX_BYTES = 20_000_000
MAX_ROWS = 20_000


class Imported(NamedTuple):
    created: list[int]
    duplicates: int
    # Rows that are marked as done, or as anything else but pending. Queueing them would do them twice.
    not_pending: int
    # The columns that were left out, since a task has nothing of that name.
    unknown: list[str]


def import_tasks(app: App, data: bytes, form: str | None, encoding: str | None = None) -> Imported:
    """Queue the tasks of a file, all or none. An error names its row."""
    app.caller.require_owner("import tasks")
    if len(data) > MAX_BYTES:
        raise UsageError(f"The file is larger than the limit of {MAX_BYTES:,} bytes; split it.")
    created, duplicates, not_pending = [], 0, 0
    # For each id in the file, its task here; None if it is completed, so that nothing need wait for it.
    ids: dict[str, int | None] = {}
    text, unknown = _text(data, encoding), dict[str, None]()
    with app.db.transaction():
        for count, (number, row) in enumerate(reader.rows(text, form, unknown), 1):
            if count > MAX_ROWS:
                raise UsageError(f"The file has more than {MAX_ROWS:,} tasks; split it. Nothing was added.")
            marks = {name: str(row.pop(name, "")).strip() for name in reader.MARKS}
            try:
                if (status := _status(marks["status"] or "pending")) != "pending":
                    ids |= {marks["id"]: None} if status == "completed" else {}
                    not_pending += 1
                    continue
                added = _here_already(app, marks) or queue.add(app, _linked(_dated(row), marks, ids))
            except ArcError as error:
                raise UsageError(f"Row {number}: {error} Nothing was added.") from None
            ids[marks["id"]] = added.task.id
            created += [added.task.id] * added.created
            duplicates += not added.created
    if not (created or duplicates or not_pending):
        raise UsageError(
            "The file has no tasks. Give one subject a line, CSV with a header row, or JSON Lines."
        )
    return Imported(created, duplicates, not_pending, list(unknown))


def _text(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        # What is not text at all gets the reader's own message.
        if b"\0" not in data:
            charsets.refuse_foreign(data, "The file", ", or name its encoding with --encoding")
        return charsets.decode(data)
    try:
        return charsets.with_newlines(data.decode(encoding).removeprefix("\ufeff"))
    except LookupError:
        raise UsageError(f"There is no encoding {encoding[:40]!r}; write it like windows-1251.") from None
    except ValueError:
        raise UsageError(f"The file is not in {encoding}; name another, or save it as UTF-8.") from None


def _dated(row: dict[str, Any]) -> dict[str, Any]:
    for name in ("at", "expires"):
        if isinstance(row.get(name), str):
            try:
                row[name] = dates.as_iso(row[name])
            except UsageError as error:
                raise UsageError(f"{name}: {error}") from None
    return row


def _here_already(app: App, marks: dict[str, str]) -> queue.Added | None:
    """The task itself, if the row is from this home's own export."""
    task = tasks.get(app.db, parse_id(marks["id"])) if marks["id"].isdecimal() else None
    return queue.Added(task, created=False) if task and task.created_at == marks["created_at"] else None


def _linked(row: dict[str, Any], marks: dict[str, str], ids: dict[str, int | None]) -> NewTask:
    """The row as a task. In a file with ids, `after` and `parent_id` name the file's own rows."""
    if marks["id"]:
        earlier = re.findall(r"[^\s,;#'\[\]]+", str(row.get("after", "")))
        if missing := [each for each in earlier if each not in ids]:
            raise UsageError(
                f"after: no pending or completed row above has the id {missing[0][:20]}; add one."
            )
        row["after"] = [ids[each] for each in earlier if ids[each]]
    if marks["parent_id"]:
        row["parent"] = ids.get(marks["parent_id"]) if marks["id"] else marks["parent_id"]
    return NewTask(**{"subject": "", **row})


def _status(written: str) -> str:
    word = written.lower()
    if word not in (*TASK_STATES.states, "in_progress"):
        raise UsageError(f"status: {word[:40]!r} is not one of: {', '.join(TASK_STATES.states)}.")
    return word


def exported(app: App, status: str) -> Iterator[dict[str, Any]]:
    """The tasks in order of id, read a page at a time so that any history fits in memory."""
    app.caller.require_owner("export tasks")
    wanted = commands.status_named(status)
    statuses = {"all": TASK_STATES.states, "open": OPEN}.get(wanted, [wanted])
    return (
        {**task.to_json(), "after": [each.id for each in tasks.dependencies(app.db, task.id)]}
        for task in pages.every_task(app.db)
        if task.status in statuses
    )
