"""When the queue next changes by time alone."""

from arc.store.database import Database


def next_expiry(db: Database) -> str | None:
    found = db.value(
        "SELECT MIN(expires_at) FROM tasks WHERE status IN ('pending', 'blocked') AND expires_at > ''"
    )
    return str(found) if found else None


def has_held_tasks(db: Database) -> bool:
    """Whether any task is in a status that has a timeout."""
    return db.one("SELECT id FROM tasks WHERE status IN ('claimed', 'active', 'review') LIMIT 1") is not None
