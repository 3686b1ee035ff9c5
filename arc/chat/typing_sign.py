"""Showing in a chat that an answer is being worked on."""

import time
from contextlib import suppress

from arc.app import App
from arc.errors import ArcError
from arc.messages.chats import sender, table
from arc.store import chats, tasks

EVERY_SECONDS = 4

# A chat's id, and the topic in it.
Place = tuple[int, str | None]


def show(app: App, shown: dict[Place, float]) -> float | None:
    """`shown` keeps when each place was last told. Returns the seconds until it is due again, or None."""
    places = [(each.chat_id, each.content["topic"]) for each in chats.waiting_messages(app.db)]
    running = {task.id for task in tasks.in_status(app.db, "active", 1000)}
    places += [(link.chat_id, link.topic) for link in chats.open_turns(app.db) if link.task_id in running]
    for place in set(shown) - set(places):
        del shown[place]
    for place in places:
        if place not in shown or time.monotonic() - shown[place] >= EVERY_SECONDS:
            shown[place] = time.monotonic()
            _tell(app, *place)
    return EVERY_SECONDS if places else None


def _tell(app: App, chat_id: int, topic: str | None) -> None:
    chat = chats.get(app.db, chat_id)
    if not (chat.is_local or sender.seconds_until(chats.state(app.db, chat.channel).send_after)):
        with suppress(ArcError):
            channel = table.load(app, chat.channel)
            with table.guarded(channel):
                channel.show_working(chat.address, topic)
