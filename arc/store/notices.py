"""Messages for the owner. One waits to be sent for as long as it has a `next_try`."""

from typing import Any, Literal, NamedTuple

from arc import clock
from arc.store.database import Database

# A question is a blocked task's, a result is sent for `--notify`, and a change waits for approval.
# A doubt is Arc's remark on another message that may not have arrived.
Kind = Literal["alert", "question", "tell", "reminder", "result", "change", "publication", "doubt"]


class Notice(NamedTuple):
    id: int
    open_cause: str | None
    text: str
    created_at: str
    next_try: str | None
    tries: int
    sent_at: str | None
    kind: Kind = "alert"
    task_id: int | None = None
    due_at: str | None = None
    sender: str | None = None
    progress: str | None = None

    @property
    def is_told(self) -> bool:
        """Whether the words are a caller's own, and not Arc's."""
        return self.kind in ("tell", "reminder")

    @property
    def state(self) -> str:
        if self.sent_at:
            return "sent"
        return "waiting" if self.next_try else "dropped"

    def to_json(self) -> dict[str, Any]:
        names = ("id", "kind", "state", "text", "task_id", "created_at", "due_at", "sent_at")
        return {name: getattr(self, name) for name in names}


def _select(db: Database, rest: str, *values: object) -> list[Notice]:
    return [Notice(**row) for row in db.all(f"SELECT * FROM notices {rest}", *values)]


def insert(db: Database, **values: object) -> Notice:
    now = clock.stamp()
    row = {**values, "created_at": now, "next_try": values.get("due_at") or now}
    return _select(db, "WHERE id = ?", db.insert("notices", row))[0]


def get(db: Database, notice_id: int) -> Notice | None:
    return next(iter(_select(db, "WHERE id = ?", notice_id)), None)


def is_open(db: Database, cause: str) -> bool:
    return db.one("SELECT id FROM notices WHERE open_cause = ?", cause) is not None


def close(db: Database, cause: str) -> bool:
    return db.update("notices", {"open_cause": None}, open_cause=cause) > 0


def standing(db: Database) -> list[Notice]:
    # The comparison, unlike IS NOT NULL, is answered from the index.
    return sorted(_select(db, "WHERE open_cause > ''"))


def unsent(db: Database) -> list[Notice]:
    """Those that should have gone by now, oldest first."""
    return _select(db, "WHERE next_try IS NOT NULL AND COALESCE(due_at, '') <= ? ORDER BY id", clock.stamp())


def reminders(db: Database) -> list[Notice]:
    waiting = _select(db, "WHERE next_try IS NOT NULL AND due_at IS NOT NULL ORDER BY id")
    return sorted(waiting, key=lambda each: each.due_at or "")


def next_try(db: Database, after: str) -> str | None:
    found = db.value("SELECT MIN(next_try) FROM notices WHERE next_try IS NOT NULL AND next_try > ?", after)
    return str(found) if found else None


def latest(db: Database, limit: int) -> list[Notice]:
    """Oldest first."""
    return _select(db, "ORDER BY id DESC LIMIT ?", limit)[::-1]


def of_task(db: Database, task_id: int) -> list[Notice]:
    return _select(db, "WHERE task_id = ? ORDER BY id", task_id)


def count_told(db: Database, since: str) -> int:
    """How many messages and reminders runs have stored since then."""
    sql = "SELECT COUNT(task_id) FROM notices WHERE kind IN ('tell', 'reminder') AND created_at > ?"
    return int(db.value(sql, since))


def update(db: Database, notice: Notice, **values: object) -> bool:
    """False if another process has tried this notice since it was read."""
    return db.update("notices", values, id=notice.id, tries=notice.tries) > 0
