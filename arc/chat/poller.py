"""Reading a service: owners' messages are stored in one transaction with the position, and strangers' dropped."""

import time
from contextlib import closing, suppress

from arc import clock, lock
from arc.app import App
from arc.chat import pairing
from arc.errors import ArcError, NotConfigured
from arc.masking import Masker
from arc.messages import breakdown, notify
from arc.messages.chats import posts, sender, table
from arc.messages.chats.protocol import BadToken, Batch, Channel, ChannelError, Message, Reading, Rival
from arc.store import chat_posts, chats
from arc.store.chats import ChannelState

FIRST_WAIT_SECONDS = 1
# Under a minute, so that each tick tries again.
LONGEST_WAIT_SECONDS = 45
# Between two readings that brought nothing, from a server that does not wait.
SHORTEST_ROUND_SECONDS = 0.25
MOST_PAGES = 50
RECENT_MESSAGES = 30
# A quiet service's last reading is stored this often.
SIGN_OF_LIFE_SECONDS = 240
FAILURES_BEFORE_ALERT = 3


def take_in(app: App) -> None:
    """Read each service up to now, unless another process is its poller."""
    for name in app.settings.chat.services:
        with suppress(NotConfigured), lock.attempt(app.home, f"chat-{name}") as is_ours:
            if is_ours:
                with closing(table.load(app, name)) as channel:
                    for _ in range(MOST_PAGES):
                        if read(app, name, channel, 0) > 0:
                            break


def read(app: App, name: str, channel: Channel, wait: float) -> float:
    """Read once, with the poller's lock held. Returns the seconds until the next reading: 0 if there is more."""
    state = chats.state(app.db, name)
    if state.login != channel.login:
        position = state.position if channel.POSITION_NAMES_ACCOUNT else None
        fresh = {"position": position, "problem": None, "failures": 0, "poll_after": None, "rival_at": None}
        chats.set_state(app.db, name, login=channel.login, **fresh)
        state = chats.state(app.db, name)
    if pause := sender.seconds_until(state.poll_after):
        return pause
    reading = Reading(
        state.position, wait, channel.settings.owners, pairing.is_open(state), _recent(app, name)
    )
    began = time.monotonic()
    try:
        with table.guarded(channel):
            batch = channel.receive(reading)
    except ChannelError as error:
        return _note_failure(app, state, error)
    if batch.messages:
        # The wait may have been long, and who is an owner is decided now, by the last settings that were good.
        with suppress(ArcError):
            app.refresh()
    stored = _store(app, state, batch._replace(messages=[_masked(channel, each) for each in batch.messages]))
    with suppress(ChannelError), table.guarded(channel):
        channel.acknowledge(stored)
    if batch.has_more and batch.position != state.position:
        return 0
    return max(batch.pause, began + SHORTEST_ROUND_SECONDS - time.monotonic(), 0.001)


def _masked(channel: Channel, message: Message) -> Message:
    """Someone who is setting up may paste or forward the bot's own token."""
    words = message.text, message.quoted, message.forwarded
    text, quoted, forwarded = map(Masker(channel.tokens.values()).mask, words)
    return message._replace(text=text, quoted=quoted, forwarded=forwarded)


def _recent(app: App, name: str) -> dict[str, list[str]]:
    found = {}
    for chat in chats.every(app.db):
        if chat.channel == name:
            heard = chats.latest_messages(app.db, chat.id, RECENT_MESSAGES)
            said = chat_posts.latest(app.db, chat.id, RECENT_MESSAGES)
            refs = [*(each.content["topic"] or each.ref for each in heard), *(each.ref for each in said)]
            found[chat.address] = list(dict.fromkeys(filter(None, refs)))
    return found


def _store(app: App, state: ChannelState, batch: Batch) -> list[Message]:
    """Returns the messages that were owners'."""
    is_fresh = state.polled_at and 0 <= clock.seconds_since(state.polled_at) < SIGN_OF_LIFE_SECONDS
    is_same = (batch.position, batch.problem, 0) == (state.position, state.problem, state.failures)
    if is_fresh and is_same and not (batch.messages or batch.remarks or batch.shared or batch.retry_after):
        return []
    with app.db.transaction():
        owners = [message for message in batch.messages if _admit(app, state.name, message)]
        for remark in batch.remarks:
            chat = chats.ensure(app.db, state.name, remark.address, None)
            posts.say(app, chat, f"remark:{remark.key}", posts.Words(remark.text))
        for address in batch.shared:
            if known := chats.find(app.db, state.name, address):
                chats.update(app.db, known.id, owner=None)
        limit = clock.stamp_in(batch.retry_after) if batch.retry_after else None
        well = {"failures": 0, "poll_after": limit, "polled_at": clock.stamp()}
        chats.set_state(app.db, state.name, position=batch.position, problem=batch.problem, **well)
        notify.clear(app, f"chat:{state.name}")
    return owners


def _admit(app: App, name: str, message: Message) -> bool:
    known = chats.find(app.db, name, message.address)
    if known and chats.message(app.db, known.id, message.ref):
        return False
    is_paired = pairing.redeem(app, name, message)
    service = app.settings.chat.services.get(name)
    if service is None or message.sender not in service.owners:
        return False
    alone = message.sender if message.is_direct else None
    chat = chats.ensure(app.db, name, message.address, alone)
    chats.update(app.db, chat.id, owner=alone, heard_at=clock.stamp())
    if is_paired:
        chats.add_message(app.db, chat.id, message.ref, message._replace(text="").to_json(), "done")
        hello = f"You are now an owner of this Arc. Ask for anything, or send {posts.prefix_in(chat)}help."
        posts.say(app, chat, f"paired:{message.ref}", posts.Words(hello))
        app.db.after_commit(lambda: _keep_owners(app, name))
    else:
        chats.add_message(app.db, chat.id, message.ref, message.to_json())
    app.db.after_commit(app.wake)
    return True


def _keep_owners(app: App, name: str) -> None:
    """Commit arc.toml, if git tracks it, and note the new owner for the day when it can't be read."""
    from arc.changes import direct
    from arc.changes.git import GitError, Repo

    breakdown.keep_channels(app)
    file, repo = app.home.settings_file.name, Repo.at(app.home.root)
    with suppress(GitError):
        if repo and repo.run("ls-files", file):
            direct.commit(app, [file], f"Pair an owner's {name}")


def _note_failure(app: App, state: ChannelState, error: ChannelError) -> float:
    wait = clock.back_off(state.failures, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
    wait = min(error.retry_after or wait, sender.LONGEST_STATED_SECONDS)
    rival_at = clock.stamp() if isinstance(error, Rival) else state.rival_at
    with app.db.transaction():
        failed = {"problem": str(error), "failures": state.failures + 1, "rival_at": rival_at}
        chats.set_state(app.db, state.name, poll_after=clock.stamp_in(wait), **failed)
        if isinstance(error, BadToken | Rival) and state.failures + 1 >= FAILURES_BEFORE_ALERT:
            notify.alert(app, f"chat:{state.name}", f"Arc can't read its {state.name} messages. {error}")
    return wait
