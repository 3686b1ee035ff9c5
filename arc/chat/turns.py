"""Making a burst of messages the next task of a thread."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from arc.access import marking
from arc.app import App
from arc.errors import ArcError, UsageError
from arc.governance import replies
from arc.messages.chats import posts, table
from arc.messages.chats.protocol import File, Message
from arc.store import attachments as stored_files
from arc.store import chat_posts, chats, tasks
from arc.store.chats import Chat
from arc.store.tasks import OPEN, Task
from arc.tasks import attachments, lifecycle, queue
from arc.tasks.attachments import Attachment
from arc.tasks.new import MAX_DESCRIPTION, NewTask
from arc.text import fence, keep_ends, one_line

URGENT = 1
LONGEST_QUOTE = 2000
# Text beyond this goes with the task as a file.
LONGEST_TEXT = MAX_DESCRIPTION - 20_000


class Fetched(NamedTuple):
    files: list[Attachment]
    # For the owner, and for the model: what could not be read.
    losses: list[str]


def fetch_files(app: App, chat: Chat, messages: Sequence[Message]) -> Fetched:
    """Call outside a transaction. A file that fails takes no text with it."""
    fetched = Fetched([], [f"I can't read {each.unreadable}." for each in messages if each.unreadable])
    for file in (file for message in messages for file in message.files):
        name = attachments.safe_name(file.name, [each.name for each in fetched.files])
        try:
            fetched.files.append(Attachment(name, _download(app, chat, file, fetched.files)))
        except ArcError as error:
            fetched.losses.append(f"I could not get the file {name}: {error}")
    return fetched


def _download(app: App, chat: Chat, file: File, so_far: list[Attachment]) -> bytes:
    if file.size > attachments.MAX_BYTES:
        raise UsageError(f"it is over the limit of {attachments.MAX_BYTES // 10**6} MB.")
    room = attachments.MAX_TOTAL_BYTES - attachments.MAX_BYTES - sum(len(each.data) for each in so_far)
    if len(so_far) + 1 >= attachments.MAX_FILES or room < 0:
        raise UsageError("there are too many for one turn; send it again.")
    channel = table.load(app, chat.channel)
    with table.guarded(channel):
        return channel.download(file, attachments.MAX_BYTES)


def add(app: App, chat: Chat, key: str, messages: Sequence[Message], fetched: Fetched) -> Task | None:
    """Call as the owner, in a transaction. None if nothing in the messages could be read."""
    first = messages[0]
    parts = [part for each in messages for part in (each.text.strip(), _forwarded(each)) if part]
    if fetched.losses:
        advice = "" if parts or fetched.files else " Send text, a photo or a document."
        words = posts.Words(" ".join(dict.fromkeys(fetched.losses)) + advice)
        posts.say(app, chat, f"{key}:lost", words, first.topic)
    if not (parts or fetched.files):
        return None
    text, files = "\n\n".join(parts) or "(The owner sent the attached files, and no words.)", fetched.files
    if fetched.losses:
        text += "\n\n(Something else came with this that Arc could not read. The owner has been told.)"
    if len(text) > LONGEST_TEXT:
        files = [*files, Attachment("message.txt", text.encode(errors="replace"))]
        text = f"{marking.unfenced(text)[:LONGEST_TEXT]}\n\n(It is too long to show. message.txt has it all.)"
    meant, quote = _replied_to(app, chat, first)
    subject = next((one_line(each.text) for each in messages if each.text.strip()), "A message with no words")
    task, remark = _go_on(app, chat, meant, first.topic, _Turn(subject, text, quote, files))
    if remark:
        posts.say(app, chat, f"{key}:taken", posts.Words(remark, task_id=task.id), first.topic)
    return task


def _forwarded(message: Message) -> str:
    return f"Forwarded:\n{fence(message.forwarded)}" if message.forwarded.strip() else ""


def _replied_to(app: App, chat: Chat, message: Message) -> tuple[Task | None, str]:
    """The task that the message goes on with, and the quote for its prompt. Only the store is believed."""
    ref = message.reply_to or ""
    piece = chat_posts.with_ref(app.db, chat.id, ref)
    own = chats.message(app.db, chat.id, ref)
    task = tasks.get(app.db, (piece and piece.task_id) or (own and own.task_id) or 0)
    quoted = keep_ends(piece.text if piece else message.quoted, LONGEST_QUOTE).strip()
    if not quoted:
        return task, ""
    # A task is marked only once it has run, and a forwarded message is outside text before that.
    is_clean = (
        task is not None and not marking.is_marked(app, task) and not (own and own.content["forwarded"])
    )
    shown = "\n".join(f"> {line}" for line in quoted.splitlines()) if is_clean else fence(quoted)
    return task, f"\n\nThis replies to the following message, which is context and asks for nothing:\n{shown}"


class _Turn(NamedTuple):
    subject: str
    text: str
    quote: str
    files: list[Attachment]


def _go_on(app: App, chat: Chat, meant: Task | None, topic: str | None, turn: _Turn) -> tuple[Task, str]:
    """The task that has the words now, and what the owner must hear of that before its answer."""
    if meant is None or meant.thread_id == chat.thread_id or meant.review_of:
        meant = next(iter(tasks.turns(app.db, chat.thread_id or 0, 1)), None)
    waiting = tasks.first_open_turn(app.db, meant.thread_id) if meant else None
    if meant and waiting and _takes_words(app, meant, waiting, turn):
        target = meant if meant.status == "pending" else waiting
        replied = replies.reply(app, target.id, turn.text + turn.quote * (target.status == "pending"))
        named = [each._replace(name=attachments.safe_name(each.name)).to_json() for each in turn.files]
        stored_files.add(app.db, replied.task.id, named)
        chats.link(app.db, replied.task.id, chat.id, topic)
        if replied.task.scheduled_for and chats.is_turn(app.db, replied.task.id):
            # A turn that was put off must not keep the whole conversation waiting.
            queue.update(app, replied.task.id, {"at": None})
        return replied.task, "" if chats.is_turn(app.db, replied.task.id) else f"{replied.message}."
    if waiting and waiting.status == "blocked" and chats.is_turn(app.db, waiting.id):
        lifecycle.move(app, waiting.id, "complete", waiting.result_summary or "")
        chats.clear_news(app.db, waiting.id)
    return _next_task(app, chat, meant, topic, turn)


def _takes_words(app: App, meant: Task, waiting: Task, turn: _Turn) -> bool:
    """A task that asked gets its answer, and a turn that has not started gets the rest of what was said."""
    if waiting.status == "blocked" and chats.is_turn(app.db, waiting.id):
        return len(turn.text) <= replies.MAX_ADDED
    if waiting.status in ("blocked", "review") and (meant.id == waiting.id or meant.status not in OPEN):
        return True
    return replies.takes_more(app, meant, turn.text + turn.quote)


def _next_task(
    app: App, chat: Chat, earlier: Task | None, topic: str | None, turn: _Turn
) -> tuple[Task, str]:
    text = turn.text + turn.quote
    fields: dict[str, Any] = {
        "subject": turn.subject,
        "description": "" if text == turn.subject else text,
        "source": f"chat:{chat.channel}",
        "attach": turn.files,
    }
    # Work in a repository, or on terms of its own, may take long and keeps the queue's order.
    is_turn = earlier is None or not any(
        (earlier.repo, earlier.workdir, earlier.review, earlier.agent, earlier.squad, earlier.check_command)
    )
    if is_turn:
        fields |= {"priority": URGENT, "notify": False}
    if earlier is None or earlier.thread_id == chat.thread_id:
        service = app.settings.chat.services.get(chat.channel)
        fields["model"] = (service and service.model) or app.settings.chat.model or None
    if earlier is None:
        task = queue.add(app, NewTask(**fields)).task
        chats.update(app.db, chat.id, thread_id=task.id)
    else:
        task = replies.next_turn(app, earlier, text, **fields)
    chats.link(app.db, task.id, chat.id, topic, is_turn=is_turn)
    ahead = tasks.first_open_turn(app.db, task.thread_id) or task
    if ahead.id != task.id and not chats.is_turn(app.db, ahead.id):
        return task, f"That is task #{task.id}, which starts when #{ahead.id} has ended."
    return (
        task,
        "" if is_turn else f"That is task #{task.id}, which goes on from #{task.thread_id} and reports here.",
    )
