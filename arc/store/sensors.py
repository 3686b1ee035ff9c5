"""Each sensor's gate and state, and the tasks that wait outside the queue."""

import json
from typing import Any, NamedTuple

from arc.store.database import Database, Row

_JSON = ("state", "streaks")


class SensorRecord(NamedTuple):
    name: str
    fingerprint: str
    schedule: str | None
    next_due: str | None
    planned_at: str | None
    last_slot: str | None
    last_run: str | None
    last_result: str | None
    last_error: str | None
    failures: int
    state: dict[str, Any]
    runner: str | None
    lease_until: str | None
    day: str | None
    queued_today: int
    streaks: dict[str, int]


class Held(NamedTuple):
    id: int
    source: str
    once: bool
    draft: dict[str, Any]


def _fingerprints(stored: str | None) -> dict[str, str]:
    """In a shared store each machine has its own, because the files' times differ."""
    return json.loads(stored) if stored and stored.startswith("{") else {}


def _record(db: Database, row: Row) -> SensorRecord:
    if db.machine:
        row["fingerprint"] = _fingerprints(row["fingerprint"]).get(db.machine, "")
    return SensorRecord(**{**row, **{name: json.loads(row[name]) for name in _JSON}})


def blank(name: str) -> SensorRecord:
    """The record of a sensor that has never been loaded."""
    return SensorRecord(name, "", None, None, None, None, None, None, None, 0, {}, None, None, None, 0, {})


def every(db: Database) -> dict[str, SensorRecord]:
    return {row["name"]: _record(db, row) for row in db.all("SELECT * FROM sensors")}


def get(db: Database, name: str) -> SensorRecord:
    row = db.one("SELECT * FROM sensors WHERE name = ?", name)
    return _record(db, row) if row else blank(name)


def save(db: Database, name: str, **values: object) -> None:
    db.execute("INSERT INTO sensors (name) VALUES (?) ON CONFLICT (name) DO NOTHING", name)
    if db.machine and "fingerprint" in values:
        others = _fingerprints(db.value("SELECT fingerprint FROM sensors WHERE name = ?", name))
        values["fingerprint"] = json.dumps({**others, db.machine: values["fingerprint"]})
    db.update("sensors", {key: json.dumps(v) if key in _JSON else v for key, v in values.items()}, name=name)


def hold(db: Database, sensor: str, source: str, once: bool, draft: dict[str, Any]) -> None:
    """Keep a task for later. A newer offer of the same source replaces it and keeps its place in line."""
    db.execute(
        """INSERT INTO held_tasks (sensor, source, once, draft) VALUES (?, ?, ?, ?)
        ON CONFLICT (sensor, source) DO UPDATE SET draft = excluded.draft, once = excluded.once""",
        *(sensor, source, int(once), json.dumps(draft)),
    )


def held(db: Database, sensor: str, after: int, limit: int) -> list[Held]:
    rows = db.all(
        "SELECT * FROM held_tasks WHERE sensor = ? AND id > ? ORDER BY id LIMIT ?", sensor, after, limit
    )
    return [Held(row["id"], row["source"], bool(row["once"]), json.loads(row["draft"])) for row in rows]


def release(db: Database, held_id: int) -> None:
    db.execute("DELETE FROM held_tasks WHERE id = ?", held_id)


def count_held(db: Database, sensor: str) -> int:
    return int(db.value("SELECT COUNT(*) FROM held_tasks WHERE sensor = ?", sensor))
