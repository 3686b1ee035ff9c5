"""Chats, what their owners wrote, the tasks that report to them, and how far each service has been read."""

import json
from typing import Any, NamedTuple

from arc import clock
from arc.store.database import Database

# The chats that no service carries: whoever shows them reads the store.
LOCAL = ("terminal", "dashboard")


class ChannelState(NamedTuple):
    name: str
    login: str = ""
    position: str | None = None
    polled_at: str | None = None
    problem: str | None = None
    failures: int = 0
    poll_after: str | None = None
    rival_at: str | None = None
    send_problem: str | None = None
    send_after: str | None = None
    code: str | None = None
    code_expires_at: str | None = None
    wrong_codes: int = 0


class Chat(NamedTuple):
    id: int
    channel: str
    address: str
    owner: str | None
    thread_id: int | None
    created_at: str
    heard_at: str | None

    @property
    def is_local(self) -> bool:
        return self.channel in LOCAL


class Received(NamedTuple):
    id: int
    chat_id: int
    ref: str
    content: dict[str, Any]
    received_at: str
    state: str
    task_id: int | None


class Link(NamedTuple):
    task_id: int
    chat_id: int
    topic: str | None
    is_turn: bool
    has_news: bool


def state(db: Database, name: str) -> ChannelState:
    return ChannelState(**(db.one("SELECT * FROM chat_channels WHERE name = ?", name) or {"name": name}))


def set_state(db: Database, name: str, **values: object) -> None:
    with db.transaction():
        if not db.update("chat_channels", values, name=name):
            db.insert("chat_channels", {"name": name, **values}, key="name")


def _chats(db: Database, rest: str, *values: object) -> list[Chat]:
    return [Chat(**row) for row in db.all(f"SELECT * FROM chats {rest} ORDER BY id", *values)]


def every(db: Database) -> list[Chat]:
    return _chats(db, "")


def get(db: Database, chat_id: int) -> Chat:
    return _chats(db, "WHERE id = ?", chat_id)[0]


def find(db: Database, channel: str, address: str) -> Chat | None:
    return next(iter(_chats(db, "WHERE channel = ? AND address = ?", channel, address)), None)


def ensure(db: Database, channel: str, address: str, owner: str | None) -> Chat:
    with db.transaction():
        if found := find(db, channel, address):
            return found
        row = {"channel": channel, "address": address, "owner": owner, "created_at": clock.stamp()}
        return get(db, db.insert("chats", row))


def update(db: Database, chat_id: int, **values: object) -> None:
    db.update("chats", values, id=chat_id)


def _messages(db: Database, rest: str, *values: object) -> list[Received]:
    rows = db.all(f"SELECT * FROM chat_messages {rest}", *values)
    return [Received(**{**row, "content": json.loads(row["content"])}) for row in rows]


def add_message(db: Database, chat_id: int, ref: str, content: dict[str, Any], state: str = "new") -> int:
    row = {"chat_id": chat_id, "ref": ref, "content": json.dumps(content), "received_at": clock.stamp()}
    return int(db.insert("chat_messages", {**row, "state": state}))


def message(db: Database, chat_id: int, ref: str) -> Received | None:
    return next(iter(_messages(db, "WHERE chat_id = ? AND ref = ?", chat_id, ref)), None)


def waiting_messages(db: Database) -> list[Received]:
    return _messages(db, "WHERE state <> 'done' ORDER BY id")


def latest_messages(db: Database, chat_id: int, limit: int) -> list[Received]:
    """Oldest first."""
    return _messages(db, "WHERE chat_id = ? ORDER BY id DESC LIMIT ?", chat_id, limit)[::-1]


def move_message(db: Database, received: Received, state: str, task_id: int | None = None) -> bool:
    """False if another process has moved it since it was read."""
    values = {"state": state, "task_id": task_id}
    return db.update("chat_messages", values, id=received.id, state=received.state) > 0


def _links(db: Database, rest: str, *values: object) -> list[Link]:
    return [Link(**row) for row in db.all(f"SELECT * FROM chat_tasks {rest}", *values)]


def link_of(db: Database, task_id: int) -> Link | None:
    return next(iter(_links(db, "WHERE task_id = ?", task_id)), None)


def is_turn(db: Database, task_id: int) -> bool:
    found = link_of(db, task_id)
    return bool(found and found.is_turn)


def link(db: Database, task_id: int, chat_id: int, topic: str | None, *, is_turn: bool = False) -> None:
    """From now on the task reports to this chat. Whether it is a turn is settled the first time."""
    place = {"chat_id": chat_id, "topic": topic}
    if not db.update("chat_tasks", place, task_id=task_id):
        db.insert("chat_tasks", {"task_id": task_id, **place, "is_turn": is_turn}, key="task_id")


def hand_on(db: Database, parent_id: int, task_id: int) -> None:
    """A follow-up reports to the chat that its parent reports to."""
    if parent := link_of(db, parent_id):
        link(db, task_id, parent.chat_id, parent.topic)


def clear_news(db: Database, task_id: int) -> None:
    db.update("chat_tasks", {"has_news": False}, task_id=task_id)


def with_news(db: Database) -> list[Link]:
    return _links(db, "WHERE has_news = 1 ORDER BY task_id")


def latest_links(db: Database, chat_id: int, limit: int, *, is_turn: bool) -> list[Link]:
    """Newest first."""
    rest = "WHERE chat_id = ? AND is_turn = ? ORDER BY task_id DESC LIMIT ?"
    return _links(db, rest, chat_id, int(is_turn), limit)


def open_turns(db: Database) -> list[Link]:
    """The turns that wait to run, or run."""
    rest = "WHERE is_turn = 1 AND task_id IN (SELECT id FROM tasks WHERE status IN ('pending', 'claimed', 'active'))"
    return _links(db, f"{rest} ORDER BY task_id")


def next_scheduled_turn(db: Database, now: str) -> str | None:
    """When the next turn that was put off comes due."""
    sql = """SELECT MIN(scheduled_for) FROM tasks WHERE status = 'pending' AND scheduled_for > ?
        AND EXISTS (SELECT 1 FROM chat_tasks t WHERE t.task_id = tasks.id AND t.is_turn = 1)"""
    return str(found) if (found := db.value(sql, now)) else None
