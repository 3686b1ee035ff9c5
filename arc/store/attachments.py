"""The files that go with tasks. They are in the store, so that backups and other machines have them."""

from binascii import a2b_base64
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from arc.store.database import Database
from arc.store.tasks import OPEN


class Stored(NamedTuple):
    id: int
    name: str
    bytes: int


def add(db: Database, task_id: int, files: Sequence[Mapping[str, Any]]) -> None:
    """Each has `name`, `bytes` and `base64`."""
    for file in files:
        db.execute(
            "INSERT INTO attachments (task_id, name, bytes, base64) VALUES (?, ?, ?, ?)",
            *(task_id, file["name"], file["bytes"], file["base64"]),
        )


def of_task(db: Database, task_id: int) -> list[Stored]:
    rows = db.all("SELECT id, name, bytes FROM attachments WHERE task_id = ? ORDER BY id", task_id)
    return [Stored(**row) for row in rows]


def content(db: Database, attachment_id: int) -> bytes:
    return a2b_base64(db.value("SELECT base64 FROM attachments WHERE id = ?", attachment_id))


def no_longer_needed(db: Database, ended_before: str) -> list[int]:
    """The tasks with files that ended for good before then. Not those whose files an open task gets."""
    # The || keeps the planner off the status index, which would walk the whole history.
    sql = f"""
        SELECT id FROM tasks AS own
        WHERE id IN (SELECT task_id FROM attachments) AND status || '' IN ('completed', 'cancelled')
        AND changed_at < ? AND NOT EXISTS (
            SELECT 1 FROM tasks WHERE status IN ({", ".join("?" * len(OPEN))}) AND (
                own.id IN (parent_id, root_id, review_of) OR thread_id = COALESCE(own.thread_id, own.id)
            )
        )"""
    return [row["id"] for row in db.all(sql, ended_before, *OPEN)]


def delete(db: Database, task_id: int) -> None:
    db.execute("DELETE FROM attachments WHERE task_id = ?", task_id)
