"""Outside effects."""

import json
from typing import Any, NamedTuple

from arc import clock
from arc.store.database import Database


class Effect(NamedTuple):
    key: str
    kind: str
    target: str
    summary: str
    task_id: int | None
    state: str
    sender: str | None
    result: Any
    created_at: str
    changed_at: str

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "sender"}


def _select(db: Database, rest: str, *values: object) -> list[Effect]:
    rows = db.all(f"SELECT * FROM outbox {rest}", *values)
    return [Effect(**{**row, "result": json.loads(row["result"] or "null")}) for row in rows]


def insert(db: Database, **values: object) -> None:
    now = clock.stamp()
    db.insert("outbox", {**values, "created_at": now, "changed_at": now}, key="key")


def update(db: Database, key: str, state: str, sender: str | None, result: object) -> None:
    values = {"state": state, "sender": sender, "result": json.dumps(result), "changed_at": clock.stamp()}
    db.update("outbox", values, key=key)


def get(db: Database, key: str) -> Effect | None:
    return next(iter(_select(db, "WHERE key = ?", key)), None)


def in_state(db: Database, state: str) -> list[Effect]:
    return _select(db, "WHERE state = ? ORDER BY created_at", state)


def of_task(db: Database, task_id: int) -> list[Effect]:
    return _select(db, "WHERE task_id = ? ORDER BY created_at", task_id)


def newest(db: Database, limit: int) -> list[Effect]:
    return _select(db, "ORDER BY created_at DESC LIMIT ?", limit)
