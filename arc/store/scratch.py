"""For a forecast: a copy of the store in memory, and the recent past. The store itself is only read."""

import sqlite3
from collections.abc import Callable, Iterable

from arc.store import migrations
from arc.store.database import Database, Row
from arc.store.tasks import IS_OPEN

_OPEN = f"SELECT id FROM tasks WHERE {IS_OPEN}"
# A follow-up has the source of its family's first task.
_ORIGIN = "COALESCE(r.source, t.source) AS origin"


class Scratch(Database):
    """What is committed here wakes nobody."""

    def __init__(self, of: Database) -> None:
        super().__init__(of.path)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(":memory:", isolation_level=None)

    def after_commit(self, action: Callable[[], None]) -> None:
        pass

    def copy(self) -> "Scratch":
        other = Scratch(self)
        self.connection.backup(other.connection)
        return other


def working_copy(db: Database, since_day: str, task_ids: Iterable[int]) -> Scratch:
    """All that decides what runs next, and the tasks with these ids. Its size doesn't grow with the history."""
    copy = Scratch(db)
    for file in migrations.files().values():
        copy.connection.executescript(file.read_text("utf-8"))

    def take(table: str, rest: str = "", *values: object, **instead: object) -> None:
        names = [row["name"] for row in copy.all(f"PRAGMA table_info({table})") if row["name"] not in instead]
        rows = db.all(f"SELECT {', '.join(names)} FROM {table} {rest}", *values)
        names += instead
        copy.connection.executemany(
            f"INSERT OR IGNORE INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})",
            ((*row.values(), *instead.values()) for row in rows),
        )

    bare = {"description": "", "result_summary": None, "result_detail": None}
    with copy.transaction():
        take("tasks", f"WHERE id IN ({_OPEN})", **bare)
        take("task_dependencies", f"WHERE task_id IN ({_OPEN})")
        awaited = f"SELECT after_id FROM task_dependencies WHERE task_id IN ({_OPEN})"
        take("tasks", f"WHERE id IN ({awaited})", **bare)
        take("tasks", f"WHERE id IN (SELECT root_id FROM tasks WHERE id IN ({_OPEN}))", **bare)
        for task_id in task_ids:
            take("tasks", "WHERE id = ?", task_id, **bare)
        take("spend", "WHERE day >= ?", since_day)
        take("sensors", state="{}")
        for table in ("held_tasks", "pauses", "agents"):
            take(table)
    return copy


def pending(db: Database) -> list[Row]:
    return db.all(
        f"""SELECT t.id, t.sensor, t.scheduled_for, {_ORIGIN}
        FROM tasks t LEFT JOIN tasks r ON r.id = t.root_id WHERE t.status = 'pending'"""
    )


def tasks_after(db: Database, task_id: int) -> list[Row]:
    return db.all(
        f"""SELECT t.id, t.status, t.source, t.sensor, t.priority, t.parent_id, t.root_id, t.review_of, t.model,
            t.untrusted, t.created_at, t.scheduled_for, t.expires_at, t.attempt_count,
            CASE WHEN t.script IS NULL THEN 0 ELSE 1 END AS is_script, {_ORIGIN}
        FROM tasks t LEFT JOIN tasks r ON r.id = t.root_id WHERE t.id > ? ORDER BY t.id""",
        task_id,
    )


def runs_after(db: Database, task_id: int) -> list[Row]:
    """The ended runs of those tasks."""
    return db.all(
        """SELECT task_id, backend, model, started_at, ended_at, outcome, steps, tokens_in, tokens_out,
            cache_read_tokens, cache_write_tokens, cost_usd, unpriced
        FROM cycles WHERE task_id > ? AND ended_at IS NOT NULL ORDER BY task_id, id""",
        task_id,
    )


def sensor_runs(db: Database, start: str, end: str) -> list[Row]:
    """For each sensor that worked in this time: its first and last run, and how many there were."""
    return db.all(
        """SELECT ref AS name, MIN(at) AS first_at, MAX(at) AS last_at, COUNT(*) AS runs FROM journal
        WHERE machine = 'sensor' AND at >= ? AND at < ? AND action IN ('queued', 'nothing new')
        GROUP BY ref || '', ref""",
        *(start, end),
    )
