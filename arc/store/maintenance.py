"""SQLite's write-ahead log. Another database has none, so its size is 0."""

from arc.store.database import BUSY_SECONDS, Database


def log_bytes(db: Database) -> int:
    try:
        return 0 if db.machine else db.path.with_name(f"{db.path.name}-wal").stat().st_size
    except OSError:
        return 0


def shrink_log(db: Database) -> bool:
    if not log_bytes(db):
        return True
    # The checkpoint keeps writers out while it waits for readers, so it must not wait long.
    db.execute("PRAGMA busy_timeout = 1000")
    try:
        return not db.value("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
