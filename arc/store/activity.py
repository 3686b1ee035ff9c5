"""Windows on the history, each read from an index: a page of tasks, the last day, the last hours' spend."""

from arc.store import cycles
from arc.store.database import Database, Row
from arc.store.tasks import Task, from_row

CLOSED = ("completed", "failed", "rejected", "abandoned", "cancelled")


def older_than(db: Database, task: Task, limit: int) -> list[Task]:
    rows = db.all("SELECT * FROM tasks WHERE id < ? ORDER BY id DESC LIMIT ?", task.id, limit)
    return list(map(from_row, rows))


def closed_as(db: Database, status: str, before: Task | None, limit: int) -> list[Task]:
    """Last closed first, going on from `before`."""
    rows = db.all(
        """SELECT * FROM tasks WHERE status = ? AND completed_at IS NOT NULL AND (completed_at, id) < (?, ?)
        ORDER BY completed_at DESC, id DESC LIMIT ?""",
        *(status, (before and before.completed_at) or "9", before.id if before else 0, limit),
    )
    return list(map(from_row, rows))


def last_closed(db: Database, limit: int) -> list[Task]:
    sql = "SELECT * FROM tasks WHERE completed_at IS NOT NULL ORDER BY completed_at DESC LIMIT ?"
    return list(map(from_row, db.all(sql, limit)))


def count_closed(db: Database, since: str) -> dict[str, int]:
    sql = "SELECT COUNT(*) FROM tasks WHERE status = ? AND completed_at >= ?"
    return {status: int(db.value(sql, status, since)) for status in CLOSED}


def sensor_runs(db: Database, since: str) -> list[Row]:
    """How many runs of each sensor had each result, per ten minutes: `span` is like 2026-03-01T09:1."""
    return db.all(
        """SELECT ref AS sensor, SUBSTR(at, 1, 15) AS span, action AS result, COUNT(*) AS runs
        FROM journal WHERE machine = 'sensor' AND at >= ? GROUP BY 2, 1, 3""",
        since,
    )


def spend_by_hour(db: Database, since: str) -> list[Row]:
    """By the hour, in UTC, in which each run began."""
    return db.all(
        """SELECT SUBSTR(started_at, 1, 13) || ':00:00.000Z' AS hour, COUNT(*) AS cycles,
            SUM(cost_usd) AS cost_usd, SUM(unpriced) AS unpriced_cycles,
            SUM(tokens_in) AS tokens_in, SUM(tokens_out) AS tokens_out
        FROM cycles WHERE started_at >= ? GROUP BY 1 ORDER BY 1""",
        since,
    )


def cycles_after(db: Database, cycle_id: int, limit: int) -> list[cycles.Cycle]:
    rows = db.all("SELECT id FROM cycles WHERE id > ? ORDER BY id LIMIT ?", cycle_id, limit)
    return [found for row in rows if (found := cycles.get(db, row["id"]))]
