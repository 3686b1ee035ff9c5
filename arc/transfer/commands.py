"""`tasks import` and `tasks export`."""

from collections.abc import Iterator
from typing import NamedTuple

from arc.app import App
from arc.errors import ArcError, UsageError
from arc.store import paging
from arc.store.tasks import OPEN, Task
from arc.tasks import adding, commands
from arc.tasks.lifecycle import TASK_STATES
from arc.tasks.new import NewTask
from arc.text import decode
from arc.transfer import reading

MAX_BYTES = 20_000_000
MAX_ROWS = 20_000


class Imported(NamedTuple):
    created: list[int]
    duplicates: int
    # Rows that are marked as done, or as anything else but pending. Queueing them would do them twice.
    not_pending: int


def import_tasks(app: App, data: bytes, form: str | None) -> Imported:
    """All or nothing. An error names its row."""
    app.caller.require_owner("import tasks")
    if len(data) > MAX_BYTES:
        raise UsageError(f"The file is larger than the limit of {MAX_BYTES:,} bytes; split it.")
    created, duplicates, not_pending = [], 0, 0
    with app.db.transaction():
        for count, (number, row) in enumerate(reading.rows(decode(data), form), 1):
            if count > MAX_ROWS:
                raise UsageError(f"The file has more than {MAX_ROWS:,} tasks; split it. Nothing was added.")
            try:
                if not _is_pending(row.pop("status", "pending")):
                    not_pending += 1
                    continue
                added = adding.add(app, NewTask(**{"subject": "", **row}))
            except ArcError as error:
                raise UsageError(f"Row {number}: {error} Nothing was added.") from None
            created += [added.task.id] * added.created
            duplicates += not added.created
    if not (created or duplicates or not_pending):
        raise UsageError(
            "The file has no tasks. Give one subject a line, CSV with a header row, or JSON Lines."
        )
    return Imported(created, duplicates, not_pending)


def _is_pending(status: object) -> bool:
    word = str(status).strip().lower()
    if word not in (*TASK_STATES.states, "in_progress"):
        raise UsageError(f"status: {word[:40]!r} is not one of: {', '.join(TASK_STATES.states)}.")
    return word == "pending"


def exported(app: App, status: str) -> Iterator[Task]:
    """By id, a page at a time, so that any history fits in memory."""
    app.caller.require_owner("export tasks")
    commands.listing(app, status, 1)
    wanted = status.strip().lower().replace("in_progress", "active")
    statuses = TASK_STATES.states if wanted == "all" else OPEN if wanted == "open" else [wanted]
    return (task for task in paging.every_task(app.db) if task.status in statuses)
