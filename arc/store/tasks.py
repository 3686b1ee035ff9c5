"""The tasks table, which is the queue."""

import json
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from arc.store.database import Database, Row

OPEN = ("active", "claimed", "review", "pending", "blocked")

# Those of them in which a task waits for nobody's answer or verdict.
TO_RUN = ("pending", "claimed", "active")
IS_OPEN = "status IN ('pending', 'claimed', 'active', 'review', 'blocked')"
_FLAGS = ("backing_off", "sandboxed", "review", "untrusted", "notify", "unpriced")
_INTERNAL = (
    "dedup_key",
    "backing_off",
    "unpriced",
    "attempts_before",
    "spent_before_usd",
    "approver_process",
    "entered_at",
)
# The earlier turns of its thread have ended, and no other turn has a run that is still to be wound up.
_ITS_TURN = f"""(thread_id IS NULL OR NOT EXISTS (SELECT 1 FROM tasks e WHERE e.{IS_OPEN} AND e.id < tasks.id
        AND (e.id = tasks.thread_id OR e.thread_id = tasks.thread_id)))
    AND NOT EXISTS (SELECT 1 FROM cycles c JOIN tasks e ON e.id = c.task_id WHERE c.ended_at IS NULL
        AND COALESCE(e.thread_id, e.id) = COALESCE(tasks.thread_id, tasks.id))"""
# Its time has come, all that it waits for is done, and it is its turn.
_READY = f"""status = 'pending' AND (scheduled_for IS NULL OR scheduled_for <= ?)
    AND (expires_at IS NULL OR expires_at > ?)
    AND NOT EXISTS (SELECT 1 FROM task_dependencies d JOIN tasks a ON a.id = d.after_id
                    WHERE d.task_id = tasks.id AND a.status <> 'completed')
    AND {_ITS_TURN}"""

# It is addressed to nobody, or to an agent whose tasks the dispatcher runs. A chat's turns have a loop of their own.
_FOR_DISPATCHER = """((agent IS NULL AND squad IS NULL) OR EXISTS (SELECT 1 FROM agents g WHERE g.hosted = 1
    AND g.state = 'active' AND (g.name = tasks.agent OR (tasks.agent IS NULL AND g.squad = tasks.squad))))
    AND NOT EXISTS (SELECT 1 FROM chat_tasks t WHERE t.task_id = tasks.id AND t.is_turn = 1)"""


class Task(NamedTuple):
    """A task as it was read. Times are ISO 8601 in UTC."""

    id: int
    subject: str
    description: str
    skills: list[str]
    priority: int
    status: str
    source: str
    dedup_key: str | None
    created_by: str
    assignee: str | None
    parent_id: int | None
    root_id: int | None
    depth: int
    sensor: str | None
    scheduled_for: str | None
    backing_off: bool
    expires_at: str | None
    script: str | None
    check_command: str | None
    sandboxed: bool
    review: bool
    model: str | None
    template: str | None
    untrusted: bool
    reply_to: str | None
    workdir: str | None
    notify: bool
    created_at: str
    changed_at: str
    started_at: str | None
    completed_at: str | None
    result_summary: str | None
    result_detail: str | None
    cost_usd: float
    unpriced: bool
    tokens_in: int
    tokens_out: int
    attempt_count: int
    attempts_before: int
    spent_before_usd: float
    agent: str | None = None
    squad: str | None = None
    reviewer: str | None = None
    reward: int | None = None
    currency: str | None = None
    review_of: int | None = None
    review_task: int | None = None
    approver: str | None = None
    approver_process: str | None = None
    entered_at: str | None = None
    checkpoint_at: str | None = None
    shell_grant: int | None = None
    repo: str | None = None
    branch: str | None = None
    # The first task of its thread, which may be this one.
    thread_id: int = 0

    def to_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in self._asdict().items() if name not in _INTERNAL}
        shown["check"] = shown.pop("check_command")
        return {**shown, "cost_usd": None if self.unpriced else round(self.cost_usd, 6)}


# By position, since matching this many keywords would take longer than the query.
_in_order = itemgetter(*Task._fields)


def from_row(row: Row) -> Task:
    read = {"skills": json.loads(row["skills"]), "thread_id": row["thread_id"] or row["id"]}
    return Task._make(_in_order({**row, **read, **{flag: bool(row[flag]) for flag in _FLAGS}}))


def _columns(values: Mapping[str, object]) -> dict[str, object]:
    return {name: json.dumps(value) if name == "skills" else value for name, value in values.items()}


def _select(db: Database, rest: str, *values: object) -> list[Task]:
    return [from_row(row) for row in db.all(f"SELECT * FROM tasks {rest}", *values)]


def _first(db: Database, rest: str, *values: object) -> Task | None:
    return next(iter(_select(db, f"{rest} LIMIT 1", *values)), None)


def insert(db: Database, values: Mapping[str, object]) -> int:
    return int(db.insert("tasks", _columns(values)))


def update(db: Database, task_id: int, values: Mapping[str, object]) -> None:
    db.update("tasks", _columns(values), id=task_id)


def note_news(db: Database, task_id: int) -> None:
    """If the task reports to a chat, that has yet to hear of its new status."""
    db.update("chat_tasks", {"has_news": True}, task_id=task_id)


def get(db: Database, task_id: int) -> Task | None:
    return _first(db, "WHERE id = ?", task_id) if 0 < task_id < 2**63 else None


def in_status(db: Database, status: str, limit: int) -> list[Task]:
    """In dispatch order."""
    return _select(db, "WHERE status = ? ORDER BY priority, id LIMIT ?", status, limit)


def in_hand(db: Database) -> list[Task]:
    """Those that someone holds, and those in review."""
    return _select(db, "WHERE status IN ('claimed', 'active', 'review')")


def newest(db: Database, limit: int, status: str | None = None) -> list[Task]:
    if status is None:
        return _select(db, "ORDER BY id DESC LIMIT ?", limit)
    # The || keeps the planner off the status index, which would sort the whole history.
    rest = "WHERE completed_at IS NOT NULL AND status || '' = ? ORDER BY completed_at DESC LIMIT ?"
    return _select(db, rest, status, limit) if _first(db, "WHERE status = ?", status) else []


def count_open(db: Database) -> dict[str, int]:
    rows = db.all(f"SELECT status, COUNT(*) AS n FROM tasks WHERE {IS_OPEN} GROUP BY status")
    return dict.fromkeys(OPEN, 0) | {row["status"]: row["n"] for row in rows}


def count_failed(db: Database, since: str) -> int:
    return int(db.value("SELECT COUNT(*) FROM tasks WHERE status = 'failed' AND completed_at >= ?", since))


def next_ready(
    db: Database, now: str, *, scripts_only: bool = False, busy: Sequence[int] = ()
) -> Task | None:
    """The most urgent task that can start beside those that other workers are `busy` with."""
    only = ("AND script IS NOT NULL" if scripts_only else "") + _clear_of(busy)
    return _first(db, f"WHERE {_READY} AND {_FOR_DISPATCHER} {only} ORDER BY priority, id", now, now)


def one_per_model(db: Database, now: str | None = None, busy: Sequence[int] = ()) -> list[Task]:
    """Of the pending tasks that choose their model in the same way, the most urgent; with `now`, of those ready."""
    return _leading(db, "priority, id", now, busy)


def longest_untried(db: Database, now: str, busy: Sequence[int] = ()) -> list[Task]:
    """Of the ready tasks that choose their model in the same way, the one whose last run is longest ago."""
    last_run = "COALESCE((SELECT MAX(c.id) FROM cycles c WHERE c.task_id = tasks.id), 0)"
    return _leading(db, f"{last_run}, priority, id", now, busy)


def _leading(db: Database, order: str, now: str | None, busy: Sequence[int]) -> list[Task]:
    among = f"{_READY} AND {_FOR_DISPATCHER} {_clear_of(busy)}" if now else "status = 'pending'"
    sql = f"""SELECT id FROM (
            SELECT id, ROW_NUMBER() OVER (ORDER BY {order}) AS turn,
                ROW_NUMBER() OVER (PARTITION BY model, repo, agent, squad, untrusted ORDER BY {order}) AS place
            FROM tasks WHERE {among} AND script IS NULL
        ) AS ranked WHERE place = 1 ORDER BY turn"""
    found = [get(db, row["id"]) for row in db.all(sql, *([now, now] if now else []))]
    return [task for task in found if task]


def is_clear_of(db: Database, task_id: int, busy: Sequence[int]) -> bool:
    return _first(db, f"WHERE id = ? {_clear_of(busy)}", task_id) is not None


def _clear_of(busy: Sequence[int]) -> str:
    """It is none of them, and builds on none: their files reach the other workers only when they are done."""
    if not busy:
        return ""
    ids = ", ".join(f"{each:d}" for each in busy)
    return f""" AND id NOT IN ({ids}) AND COALESCE(parent_id, 0) NOT IN ({ids})
        AND COALESCE(review_of, 0) NOT IN ({ids})
        AND COALESCE(thread_id, id) NOT IN (SELECT COALESCE(b.thread_id, b.id) FROM tasks b WHERE b.id IN ({ids}))
        AND NOT EXISTS (SELECT 1 FROM task_dependencies d WHERE d.task_id = tasks.id AND d.after_id IN ({ids}))
        AND id NOT IN (SELECT w.task_id FROM actor_tasks w WHERE w.state = 'queued' AND w.task_id IS NOT NULL
            AND EXISTS (SELECT 1 FROM actor_tasks e
                        WHERE e.state = 'over' AND e.root_id = w.root_id AND e.task_id IN ({ids})))"""


def is_ready(db: Database, task_id: int, now: str) -> bool:
    return _first(db, f"WHERE id = ? AND {_READY}", task_id, now, now) is not None


def next_scheduled(db: Database, now: str) -> str | None:
    """When the next waiting task comes due."""
    sql = "SELECT MIN(scheduled_for) FROM tasks WHERE status = 'pending' AND scheduled_for > ?"
    return str(found) if (found := db.value(sql, now)) else None


def expired(db: Database, now: str) -> list[Task]:
    return _select(db, "WHERE status IN ('pending', 'blocked') AND expires_at <= ? ORDER BY expires_at", now)


def backing_off_since(db: Database, stamp: str) -> list[Task]:
    return _select(db, "WHERE status = 'pending' AND backing_off = 1 AND changed_at > ?", stamp)


def open_with_source(db: Database, source: str) -> Task | None:
    return _first(db, f"WHERE source = ? AND {IS_OPEN}", source)


def open_with_key(db: Database, dedup_key: str) -> Task | None:
    return _first(db, f"WHERE dedup_key = ? AND {IS_OPEN}", dedup_key)


def any_with_source(db: Database, source: str) -> Task | None:
    return _first(db, "WHERE source = ?", source)


def last_closed_at(db: Database, source: str) -> str | None:
    found = db.value("SELECT MAX(completed_at) FROM tasks WHERE source = ?", source)
    return str(found) if found else None


def children(db: Database, task_id: int) -> list[Task]:
    return _select(db, "WHERE parent_id = ? ORDER BY id", task_id)


def turns(db: Database, thread_id: int, limit: int, *, before: int = 2**62) -> list[Task]:
    """The last `limit` tasks of a thread that came before the task `before`, oldest first."""
    found = _select(db, "WHERE thread_id = ? AND id < ? ORDER BY id DESC LIMIT ?", thread_id, before, limit)
    if len(found) < limit:
        found += _select(db, "WHERE id = ? AND id < ?", thread_id, before)
    return found[::-1]


def first_open_turn(db: Database, thread_id: int) -> Task | None:
    return _first(db, f"WHERE (id = ? OR thread_id = ?) AND {IS_OPEN} ORDER BY id", thread_id, thread_id)


def later_turn_begun(db: Database, task: Task) -> Task | None:
    return _first(db, "WHERE thread_id = ? AND id > ? AND started_at IS NOT NULL", task.thread_id, task.id)


def count_follow_ups(db: Database, root_id: int) -> int:
    """How many tasks the runs of one family have added."""
    return int(db.value("SELECT COUNT(*) FROM tasks WHERE root_id = ?", root_id))


def set_dependencies(db: Database, task_id: int, after: Sequence[int]) -> None:
    db.execute("DELETE FROM task_dependencies WHERE task_id = ?", task_id)
    for after_id in after:
        db.execute("INSERT INTO task_dependencies (task_id, after_id) VALUES (?, ?)", task_id, after_id)


def dependencies(db: Database, task_id: int) -> list[Task]:
    """The tasks that this one waits for."""
    return _select(
        db, "WHERE id IN (SELECT after_id FROM task_dependencies WHERE task_id = ?) ORDER BY id", task_id
    )


def dependents(db: Database, task_id: int) -> list[Task]:
    """The tasks that wait for this one."""
    return _select(
        db, "WHERE id IN (SELECT task_id FROM task_dependencies WHERE after_id = ?) ORDER BY id", task_id
    )
