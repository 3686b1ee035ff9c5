"""Working through the stored messages, each exactly once: a command at once, and a burst when it has ended."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

from arc import clock, lock
from arc.app import App
from arc.caller import DISPATCHER, OWNER
from arc.chat import commands, reports, turns
from arc.errors import ArcError, NotConfigured
from arc.messages.chats import posts, table
from arc.messages.chats.protocol import Message
from arc.settings.chat import LONGEST_BURST_SECONDS
from arc.store import chats, tasks
from arc.store.chats import Chat, Received
from arc.store.database import StoreError

# How far a service's clock may be behind ours before its fresh messages pass for old ones.
SKEW_SECONDS = 5


class Heard(NamedTuple):
    stored: Received
    message: Message

    @property
    def command(self) -> commands.Command | None:
        """The known command that it gives."""
        given = commands.parse(self.message)
        return commands.COMMANDS.get(given[0]) if given else None

    @property
    def age(self) -> float:
        """The seconds since it was written, as far as can be told."""
        age = abs(clock.seconds_since(self.stored.received_at))
        if self.message.sent_at is None:
            return age
        return max(age, clock.now().timestamp() - self.message.sent_at - SKEW_SECONDS)

    @property
    def written_at(self) -> str:
        if self.message.sent_at is None:
            return self.stored.received_at
        # A service counts whole seconds.
        return min(
            self.stored.received_at, clock.stamp(datetime.fromtimestamp(self.message.sent_at + 1, UTC))
        )


def work(app: App) -> None:
    """Do both parts of the work, for a caller that has no thread for each."""
    handle_ripe(app)
    while obey_slow(app) == 0:
        handle_ripe(app)


def handle_ripe(app: App) -> float | None:
    """Handle all but slow commands, and post the news of tasks. Returns the seconds until more is ripe, or None."""
    with lock.attempt(app.home, "chat-clerk") as is_ours:
        if not is_ours:
            return 0.05
        waits = [_work_on(app.acting_as(OWNER), chat_id, heard) for chat_id, heard in _waiting(app)]
        reports.post_news(app.acting_as(DISPATCHER))
    return min((wait for wait in waits if wait is not None), default=None)


def obey_slow(app: App) -> float | None:
    """Obey a slow command that is next in its chat. Returns the seconds until there may be another, or None."""
    if not _next_slow(app):
        return None
    with lock.attempt(app.home, "chat-slow") as is_ours:
        if not is_ours:
            return 0.5
        if heard := _next_slow(app):
            _obey(app.acting_as(OWNER), chats.get(app.db, heard.stored.chat_id), heard)
    return 0


def _next_slow(app: App) -> Heard | None:
    return next((first for _, (first, *_) in _waiting(app) if first.command and first.command.is_slow), None)


def _waiting(app: App) -> Iterator[tuple[int, list[Heard]]]:
    """Each chat that can be answered, with its messages in order."""
    waiting = sorted(chats.waiting_messages(app.db), key=lambda each: each.chat_id)
    for chat_id, found in groupby(waiting, lambda each: each.chat_id):
        if _can_answer(app, chats.get(app.db, chat_id)):
            yield chat_id, [Heard(each, Message.from_json(each.content)) for each in found]


def _work_on(app: App, chat_id: int, heard: list[Heard]) -> float | None:
    groups, is_behind_slow = list(_groups(heard)), False
    for group in groups:
        chat, command = chats.get(app.db, chat_id), group[0].command
        # Commands that use git keep their order: /undo must not overtake /publish.
        if command and (command.is_slow or (is_behind_slow and command.uses_git)):
            is_behind_slow = True
        elif commands.parse(group[0].message):
            _obey(app, chat, group[0])
        elif group is groups[-1] and (wait := _rest_of_wait(app, chat, group)) > 0:
            return wait
        else:
            _make_turn(app, chat, group)
    return None


def _can_answer(app: App, chat: Chat) -> bool:
    try:
        return chat.is_local or bool(table.load(app, chat.channel))
    except NotConfigured:
        return False


def _groups(heard: list[Heard]) -> Iterator[list[Heard]]:
    """Each command alone, and each run of one sender's messages that reply to no different things."""
    group: list[Heard] = []
    for each in heard:
        if group and not _goes_with(group[0].message, each.message):
            yield group
            group = []
        group.append(each)
    yield group


def _goes_with(first: Message, later: Message) -> bool:
    if commands.parse(first) or commands.parse(later):
        return False
    return (later.sender, later.topic) == (first.sender, first.topic) and later.reply_to in (
        None,
        first.reply_to,
    )


def _rest_of_wait(app: App, chat: Chat, group: list[Heard]) -> float:
    """For the rest of a burst, or for a chat that has had its turns of this minute."""
    if chat.is_local:
        return 0
    settings = app.settings.chat
    wait = min(settings.burst - group[-1].age, LONGEST_BURST_SECONDS - group[0].age)
    latest = chats.latest_links(app.db, chat.id, settings.turns_per_minute, is_turn=True)
    if len(latest) == settings.turns_per_minute and (oldest := tasks.get(app.db, latest[-1].task_id)):
        wait = max(wait, 60 - abs(clock.seconds_since(oldest.created_at)))
    return wait


def _make_turn(app: App, chat: Chat, group: list[Heard]) -> None:
    messages, key = [each.message for each in group], f"message:{group[0].stored.id}"
    fetched = turns.fetch_files(app, chat, messages)
    with app.db.transaction():
        if all(chats.message(app.db, chat.id, each.stored.ref) == each.stored for each in group):
            task_id = None
            try:
                with app.db.transaction():
                    task = turns.add(app, chat, key, messages, fetched)
                    task_id = task.id if task else None
            except StoreError:
                raise
            except Exception as error:
                words = posts.Words(f"I could not take that message. {_explained(error)}", "error")
                posts.say(app, chat, key, words, messages[0].topic)
            for each in group:
                chats.move_message(app.db, each.stored, "done", task_id)


def _obey(app: App, chat: Chat, heard: Heard) -> None:
    """A command that uses git is marked as begun first, so that a crash can't have it carried out twice."""
    name, rest = commands.parse(heard.message) or ("", "")
    stored, call = heard.stored, commands.Call(app, chat, name, rest, heard.written_at)
    with nullcontext() if heard.command and heard.command.uses_git else app.db.transaction():
        if stored.state == "begun":
            prefix = posts.prefix_in(chat)
            text = f"Arc stopped during {prefix}{name} {rest}. See with {prefix}why whether to send it again."
            words = posts.Words(text, "error")
        elif chats.move_message(app.db, stored, "begun"):
            words = _or_its_error(lambda: commands.run(call, heard.message))
        else:
            return
        with app.db.transaction():
            posts.say(app, chat, f"message:{stored.id}", words, heard.message.topic)
            chats.move_message(app.db, stored._replace(state="begun"), "done")


def _or_its_error(run: Callable[[], posts.Words]) -> posts.Words:
    try:
        return run()
    except StoreError:
        raise
    except Exception as error:
        return posts.Words(_explained(error), "error")


def _explained(error: Exception) -> str:
    """Even a fault in Arc is answered, or its message would hold up all that follow."""
    if isinstance(error, ArcError | OSError):
        return str(error)
    return f"Unexpected {type(error).__name__}: {error}. This is a fault in Arc."
