"""Messages for the owner."""

from typing import NamedTuple

from arc import clock
from arc.store.database import Database


class Notice(NamedTuple):
    id: int
    open_cause: str | None
    text: str
    created_at: str
    next_try: str | None
    tries: int
    sent_at: str | None


def insert(db: Database, text: str, cause: str | None) -> None:
    now = clock.stamp()
    db.insert("notices", {"open_cause": cause, "text": text, "created_at": now, "next_try": now})


def is_open(db: Database, cause: str) -> bool:
    return db.one("SELECT id FROM notices WHERE open_cause = ?", cause) is not None


def close(db: Database, cause: str) -> bool:
    return db.update("notices", {"open_cause": None}, open_cause=cause) > 0


def standing(db: Database) -> list[Notice]:
    # The comparison, unlike IS NOT NULL, is answered from the index.
    return sorted(Notice(**row) for row in db.all("SELECT * FROM notices WHERE open_cause > ''"))


def unsent(db: Database) -> list[Notice]:
    return [Notice(**row) for row in db.all("SELECT * FROM notices WHERE next_try IS NOT NULL ORDER BY id")]


def update(db: Database, notice: Notice, **values: object) -> bool:
    """False if another process has tried this notice since it was read."""
    return db.update("notices", values, id=notice.id, tries=notice.tries) > 0
