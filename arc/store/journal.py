"""The append-only record of every change, written in the transaction of that change."""

import json
from typing import Any, NamedTuple

from arc import clock
from arc.store.database import Database, Row


class Entry(NamedTuple):
    id: int
    timestamp: str
    machine: str
    ref: str
    action: str
    actor: str
    from_state: str | None
    to_state: str | None
    reason: str | None
    data: Any


def append(
    db: Database,
    machine: str,
    ref: int | str,
    action: str,
    actor: str,
    *,
    from_state: str | None = None,
    to_state: str | None = None,
    reason: str | None = None,
    data: object = None,
) -> int:
    """`machine` is the kind of thing that changed (task, sensor, queue, ...), and `ref` which one."""
    row = {"at": clock.stamp(), "machine": machine, "ref": str(ref), "action": action, "actor": actor}
    more = {"from_state": from_state, "to_state": to_state, "reason": reason or None}
    return int(db.insert("journal", {**row, **more, "data": None if data is None else json.dumps(data)}))


def about(db: Database, machine: str, ref: int | str, after: int = 0) -> list[Entry]:
    sql = "SELECT * FROM journal WHERE machine = ? AND ref = ? AND id > ? ORDER BY id"
    return [_entry(row) for row in db.all(sql, machine, str(ref), after)]


def since(db: Database, after: int, limit: int) -> list[Entry]:
    return [
        _entry(row) for row in db.all("SELECT * FROM journal WHERE id > ? ORDER BY id LIMIT ?", after, limit)
    ]


def _entry(row: Row) -> Entry:
    row["timestamp"] = row.pop("at")
    return Entry(**{**row, "data": json.loads(row["data"] or "null")})
