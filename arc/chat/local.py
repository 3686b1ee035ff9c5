"""The chats that no service carries: the terminal's and the dashboard's. Whoever shows one calls these."""

import os
from collections.abc import Sequence
from typing import Any

from arc.app import App
from arc.chat import clerk, commands, turns
from arc.errors import UsageError
from arc.messages.chats.protocol import File, Message
from arc.store import chat_posts, chats, cycles, tasks
from arc.store.chat_posts import Piece
from arc.store.chats import Chat, Received
from arc.tasks.attachments import Attachment

MAX_CHARACTERS = 1_000_000


def chat_of(app: App, name: str) -> Chat:
    """`name` is terminal or dashboard."""
    app.caller.require_owner("chat with Arc")
    return chats.ensure(app.db, name, "owner", "owner")


def send(
    app: App,
    name: str,
    text: str,
    *,
    ref: str | None = None,
    reply_to: str | None = None,
    files: Sequence[Attachment] = (),
) -> Received:
    """Store a message or a command, and handle it. The same `ref` again adds nothing; `reply_to` is a post's."""
    chat, ref = chat_of(app, name), ref or os.urandom(8).hex()
    if not (text.strip() or files) or len(text) > MAX_CHARACTERS:
        raise UsageError(f"Write a message of 1 to {MAX_CHARACTERS:,} characters.")
    named = [File(each.name, "", len(each.data)) for each in files]
    message = Message(chat.address, ref, "owner", app.clean(text), reply_to=reply_to, files=named)
    with app.db.transaction():
        if not chats.message(app.db, chat.id, ref):
            stored = chats.add_message(app.db, chat.id, ref, message.to_json())
            if files and not commands.parse(message):
                task = turns.add(app, chat, f"message:{stored}", [message], turns.Fetched(list(files), []))
                chats.move_message(app.db, _stored(app, chat, ref), "done", task.id if task else None)
            app.db.after_commit(app.wake)
    clerk.work(app)
    return _stored(app, chat, ref)


def _stored(app: App, chat: Chat, ref: str) -> Received:
    found = chats.message(app.db, chat.id, ref)
    assert found
    return found


def history(app: App, name: str, limit: int = 50) -> dict[str, Any]:
    """The last messages of both sides in order, and the turns under way, each with the cycle of its steps."""
    chat = chat_of(app, name)
    heard = [
        {
            "from": "owner",
            "ref": each.ref,
            "at": each.received_at,
            "text": each.content["text"],
            "files": [file.name for file in Message.from_json(each.content).files],
            "task_id": each.task_id,
        }
        for each in chats.latest_messages(app.db, chat.id, limit)
    ]
    said = [to_json(piece) for piece in chat_posts.latest(app.db, chat.id, limit)]
    working = []
    for link in chats.open_turns(app.db):
        if link.chat_id == chat.id and (task := tasks.get(app.db, link.task_id)):
            running = [cycle.id for cycle in cycles.of_task(app.db, task.id) if cycle.ended_at is None]
            working.append({"task_id": task.id, "status": task.status, "cycle_id": next(iter(running), None)})
    return {
        "messages": sorted([*heard, *said], key=lambda each: str(each["at"]))[-limit:],
        "working": working,
    }


def to_json(piece: Piece) -> dict[str, Any]:
    """`text` is as it was written, and `spans` is that text to show: pairs of plain text and its styles."""
    content = piece.content
    about = {
        "from": "arc",
        "ref": piece.ref,
        "at": piece.created_at,
        "kind": piece.kind,
        "task_id": piece.task_id,
    }
    buttons = [{"label": label, "command": command} for label, command in content["buttons"]]
    return {
        **about,
        "text": content["source"],
        "spans": content["spans"],
        "buttons": buttons,
        "files": content["files"],
    }
