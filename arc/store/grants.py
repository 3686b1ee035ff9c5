"""Grants."""

from collections.abc import Sequence
from typing import NamedTuple

from arc import clock
from arc.store.database import Database


class Grant(NamedTuple):
    id: int
    scope: str
    holder: str
    state: str
    uses_remaining: int | None
    max_amount: int | None
    expires_at: str | None
    last_used_at: str | None
    created_at: str


def _select(db: Database, rest: str, *values: object) -> list[Grant]:
    return [Grant(**row) for row in db.all(f"SELECT * FROM grants {rest}", *values)]


def insert(db: Database, **values: object) -> int:
    return int(db.insert("grants", {**values, "created_at": clock.stamp()}))


def update(db: Database, grant_id: int, **values: object) -> None:
    db.update("grants", values, id=grant_id)


def get(db: Database, grant_id: int) -> Grant | None:
    return next(iter(_select(db, "WHERE id = ?", grant_id)), None) if 0 < grant_id < 2**63 else None


def held_by(db: Database, holders: Sequence[str]) -> list[Grant]:
    """In the order of `holders`."""
    return [grant for holder in holders for grant in _select(db, "WHERE holder = ? ORDER BY id", holder)]


def every(db: Database) -> list[Grant]:
    return _select(db, "ORDER BY id")


def overdue(db: Database, now: str) -> list[Grant]:
    return _select(db, "WHERE state = 'issued' AND expires_at <= ?", now)
