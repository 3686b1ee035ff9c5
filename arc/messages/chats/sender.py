"""Sending the stored pieces of each chat in order, each through the outbox, and none twice."""

import time
from base64 import b64decode
from contextlib import suppress
from hashlib import sha256

from arc import clock, lock
from arc.app import App
from arc.caller import DISPATCHER
from arc.errors import NotConfigured
from arc.messages import outbox
from arc.messages.chats import notices, posts, table
from arc.messages.chats.protocol import Button, Channel, ChannelError, Post, Refused, Rival, Span
from arc.store import chat_posts, chats
from arc.store import outbox as effects
from arc.store.chat_posts import Piece
from arc.store.chats import Chat

EFFECT_KIND = "chat message"
FIRST_WAIT_SECONDS = 2
LONGEST_WAIT_SECONDS = 900
# A longer wait that a service asks for is cut to this. One that lies further ahead dates from another clock.
LONGEST_STATED_SECONDS = 86400
# A process that is about to end waits this long for a piece's turn, and else leaves it to the next tick.
PATIENCE_SECONDS = 10
MOST_TRIES_OF_A_DOUBT = 10


def flush(app: App) -> None:
    """Send all that can go within PATIENCE_SECONDS."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (wait := send_next(app)) is not None and (not wait or time.monotonic() + wait < deadline):
        time.sleep(wait)


def send_next(app: App) -> float | None:
    """Send each chat's next piece if it is due. Returns the seconds until there may be more, or None."""
    if not chat_posts.next_of_each_chat(app.db):
        return None
    app = app.acting_as(DISPATCHER)
    with lock.attempt(app.home, "chat-sending") as is_ours:
        if not is_ours:
            return 0.2
        waits = [_advance(app, piece) for piece in chat_posts.next_of_each_chat(app.db)]
    return min((wait for wait in waits if wait is not None), default=None)


def seconds_until(stamp: str | None) -> float:
    wait = -clock.seconds_since(stamp) if stamp else 0
    return wait if 0 < wait <= LONGEST_STATED_SECONDS else 0


def _advance(app: App, piece: Piece) -> float | None:
    chat = chats.get(app.db, piece.chat_id)
    try:
        channel = table.load(app, chat.channel)
    except NotConfigured:
        return None
    if notices.is_gone(app, chat):
        chat_posts.update(app.db, piece.id, state="refused")
        return 0
    stamps = [piece.next_try, chats.state(app.db, chat.channel).send_after]
    if wait := max(_pace(app, chat, channel), *map(seconds_until, stamps)):
        return wait
    try:
        _send(app, chat, channel, piece)
    except Refused as error:
        _give_up(app, chat, piece, error)
    except ChannelError as error:
        _try_later(app, chat, piece, error)
    return 0


def _pace(app: App, chat: Chat, channel: Channel) -> float:
    waits = [0.0]
    for rate in channel.rates(chat.address):
        sent = chat_posts.sent_times(app.db, chat.id, clock.stamp_in(-rate.seconds))
        if len(sent) >= rate.posts:
            waits.append(rate.seconds - clock.seconds_since(sent[rate.posts - 1]))
    return max(waits)


def _key(piece: Piece) -> str:
    return f"{outbox.CHAT_KEYS}{piece.id}"


def _post(chat: Chat, piece: Piece) -> Post:
    content = piece.content
    return Post(
        chat.address,
        # With its time, since a restored store gives out the same ids again.
        sha256(f"{piece.id} {piece.created_at}".encode()).hexdigest()[:32],
        [Span(text, tuple(styles)) for text, styles in content["spans"]],
        content["topic"],
        [Button(*each) for each in content.get("buttons", ())],
        content.get("file_name"),
        b64decode(content.get("data", "")),
    )


def _send(app: App, chat: Chat, channel: Channel, piece: Piece) -> None:
    key, post = _key(piece), _post(chat, piece)
    if outbox.is_in_doubt(app, key):
        try:
            with table.guarded(channel):
                found = channel.find(post)
        except Refused:
            # Better that the owner hears of a doubt twice than not at all.
            if piece.kind != "doubt" or piece.tries >= MOST_TRIES_OF_A_DOUBT:
                _mark_doubtful(app, chat, piece)
                return
            found = None
        outbox.settle(app, key, sent=found is not None, result=found)
    if chats.state(app.db, chat.channel).send_problem:
        # A service that is down would put each further piece in doubt, so a harmless call goes first.
        with suppress(Rival, Refused), table.guarded(channel):
            channel.check()

    def deliver() -> str:
        with table.guarded(channel):
            try:
                return channel.send(post)
            except Refused:
                if not any(span.styles for span in post.spans):
                    raise
                return channel.send(post._replace(spans=[Span(post.text)]))

    about = {"kind": EFFECT_KIND, "target": f"{chat.channel}:{chat.address}", "summary": _name(piece)}
    ref = outbox.send(app, key, deliver, admit=lambda: None, task_id=piece.task_id, **about).result
    with app.db.transaction():
        chat_posts.update(app.db, piece.id, state="sent", sent_at=clock.stamp(), ref=ref)
        if post.file_name:
            chat_posts.drop_file(app.db, piece)
        chats.set_state(app.db, chat.channel, send_problem=None)


def _name(piece: Piece) -> str:
    what = f"the {piece.kind} of task #{piece.task_id}" if piece.task_id else "a message"
    return f"part {piece.part} of {piece.parts} of {what}" if piece.parts > 1 else what


def _try_later(app: App, chat: Chat, piece: Piece, error: ChannelError) -> None:
    wait = clock.back_off(piece.tries, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
    with app.db.transaction():
        chats.set_state(app.db, chat.channel, send_problem=str(error))
        if error.retry_after:
            until = clock.stamp_in(min(error.retry_after, LONGEST_STATED_SECONDS))
            chats.set_state(app.db, chat.channel, send_after=until)
        else:
            chat_posts.update(app.db, piece.id, tries=piece.tries + 1, next_try=clock.stamp_in(wait))


def _mark_doubtful(app: App, chat: Chat, piece: Piece) -> None:
    text = f"I can't tell whether {_name(piece)} reached you, so I have not sent it twice."
    again = [Button("Send it again", f"/resend {piece.id}")]
    with app.db.transaction():
        outbox.notice_lost(app)
        chat_posts.update(app.db, piece.id, state="doubtful", sent_at=clock.stamp())
        # While the service fails each send in this way, remarks about remarks would have no end.
        if piece.kind != "doubt":
            words = posts.Words(text, "doubt", piece.task_id, buttons=again)
            posts.say(app, chat, f"doubt:{piece.id}:{piece.tries}", words, piece.content["topic"])


def _give_up(app: App, chat: Chat, piece: Piece, error: Refused) -> None:
    with app.db.transaction():
        chat_posts.update(app.db, piece.id, state="refused")
        chats.set_state(app.db, chat.channel, send_problem=str(error))
        if piece.kind != "doubt":
            words = posts.Words(f"I could not send {_name(piece)}. {error}", "doubt", piece.task_id)
            posts.say(app, chat, f"refused:{piece.id}", words, piece.content["topic"])


def resend(app: App, chat: Chat, piece_id: int) -> bool:
    """The owner says that a doubtful piece did not come. False if this chat has no such piece."""
    piece = chat_posts.get(app.db, piece_id)
    if piece is None or (piece.chat_id, piece.state) != (chat.id, "doubtful"):
        return False
    effect = effects.get(app.db, _key(piece))
    if effect and effect.state == "sent":
        return False
    outbox.settle(app, _key(piece), sent=False)
    chat_posts.update(app.db, piece.id, state="waiting", sent_at=None, next_try=None, tries=piece.tries + 1)
    return True
