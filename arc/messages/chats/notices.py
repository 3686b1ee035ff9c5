"""Arc speaking first: in which chats a notice belongs, and saying it there."""

import os
from contextlib import suppress

from arc.app import App
from arc.errors import ArcError
from arc.messages import questions
from arc.messages.chats import markdown, posts, report_files, table
from arc.messages.chats.protocol import Post
from arc.settings import Settings
from arc.store import chats
from arc.store.chats import Chat
from arc.store.database import StoreError
from arc.store.notices import Notice


def send(app: App, name: str, notice: Notice, text: str) -> None:
    """Store the notice for its chats at this service. One that is in no store is sent at once."""
    if not notice.id:
        _send_now(app, name, text)
        return
    link = chats.link_of(app.db, notice.task_id or 0)
    if link and not (own := chats.get(app.db, link.chat_id)).is_local and not is_gone(app, own):
        if own.channel == name:
            say(app, own, notice)
    elif not (link and link.is_turn and notice.kind in ("question", "result")):
        for chat in direct_chats(app, name):
            say(app, chat, notice)


def is_gone(app: App, chat: Chat) -> bool:
    """Whether its service, or the owner who was alone there, has been taken out of arc.toml."""

    def lists(settings: Settings) -> bool:
        service = settings.chat.services.get(chat.channel)
        return service is not None and chat.owner in (None, *service.owners)

    # The file is read again, since this process may be older than a pairing.
    return not (chat.is_local or lists(app.settings) or lists(Settings.load(app.home)))


def say(app: App, chat: Chat, notice: Notice) -> None:
    """Changes that wait, and the results of the chat's own tasks, are left to `arc.chat`."""
    link = chats.link_of(app.db, notice.task_id or 0)
    own = link if link and link.chat_id == chat.id else None
    if notice.kind == "change" or (own and notice.kind in ("question", "result")):
        return
    text = notice.text
    if notice.kind == "question":
        text = text.removesuffix(questions.how_to_answer(notice.task_id or 0))
        text += f"\n\nReply to this message, or send {posts.prefix_in(chat)}answer {notice.task_id} and your words."
    is_models = notice.kind in ("tell", "result", "question")
    files = report_files.named_in(app, text, notice.task_id) if is_models else []
    words = posts.Words(text, notice.kind, notice.task_id, is_markdown=is_models, files=files)
    posts.say(app, chat, f"notice:{notice.id}", words, own.topic if own else None)


def direct_chats(app: App, name: str) -> list[Chat]:
    """For each owner, the chat in which they were last alone with Arc. Arc speaks first in no group."""
    found = []
    for owner in app.settings.chat.services[name].owners:
        known = [chat for chat in chats.every(app.db) if (chat.channel, chat.owner) == (name, owner)]
        if known:
            found.append(max(known, key=lambda chat: chat.heard_at or ""))
        elif address := _first_address(app, name, owner):
            found.append(chats.ensure(app.db, name, address, owner))
    if not found:
        raise ArcError("no owner has a direct chat with the bot yet; send it a message")
    return found


def _first_address(app: App, name: str, owner: str) -> str | None:
    channel = table.load(app, name)
    with table.guarded(channel):
        return channel.direct_address(owner)


def _send_now(app: App, name: str, text: str) -> None:
    addresses = []
    with suppress(StoreError):
        addresses = [chat.address for chat in direct_chats(app, name)]
    owners = app.settings.chat.services[name].owners
    addresses = addresses or [found for owner in owners if (found := _first_address(app, name, owner))]
    if not addresses:
        raise ArcError("the owners' chats are known only to the store")
    channel = table.load(app, name)
    with table.guarded(channel):
        for address in addresses:
            for piece in markdown.split(markdown.plain(text), channel.fits):
                channel.send(Post(address, os.urandom(12).hex(), piece))
