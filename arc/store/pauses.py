"""What is switched off for now: the queue, the outbox, or a back end in an outage."""

from typing import NamedTuple

from arc.store.database import Database


class Pause(NamedTuple):
    scope: str
    reason: str
    paused_at: str
    resume_at: str | None = None
    failures: int = 0


def every(db: Database) -> dict[str, Pause]:
    return {row["scope"]: Pause(**row) for row in db.all("SELECT * FROM pauses")}


def put(db: Database, pause: Pause) -> None:
    remove(db, pause.scope)
    db.insert("pauses", pause._asdict(), key="scope")


def remove(db: Database, scope: str) -> bool:
    return db.execute("DELETE FROM pauses WHERE scope = ?", scope) > 0
