"""What a chat hears of tasks. It is worked out from the store under fixed keys, so a crash loses or doubles none."""

from contextlib import suppress

from arc import clock
from arc.app import App
from arc.chat import changes, marked_notes
from arc.errors import ArcError, NotConfigured
from arc.messages import notify
from arc.messages.chats import notices as speaking_first
from arc.messages.chats import posts, report_files
from arc.messages.chats.protocol import Button
from arc.store import changesets, chat_posts, chats, notices, tasks
from arc.store.chats import Chat, Link
from arc.store.database import StoreError
from arc.store.tasks import Task
from arc.tasks import pauses, rights
from arc.text import one_line

MIRRORED_NOTICES = 30
LANDING_SECONDS = 20


def post_news(app: App) -> None:
    for link in chats.with_news(app.db):
        with suppress(NotConfigured):
            _report(app, link)
    for waiting in changes.news(app):
        _show_changes(app, waiting)
    for chat in chats.every(app.db):
        if chat.is_local:
            _mirror(app, chat)


def _report(app: App, link: Link) -> None:
    task, chat = tasks.get(app.db, link.task_id), chats.get(app.db, link.chat_id)
    # Until its run is wound up, the files that the answer speaks of have not landed.
    if task is None or rights.is_running(app, task) or _is_landing(app, task):
        return
    if speaking_first.is_gone(app, chat):
        _report_elsewhere(app, link, task)
        return
    if task.status == "pending" and link.is_turn:
        if reason := hindrance(app, task):
            say_it_waits(app, link, reason)
        return
    words, noted = _outcome(app, task, is_turn=link.is_turn), marked_notes.words(app, task)
    with app.db.transaction():
        if tasks.get(app.db, task.id) == task:
            if words:
                posts.say(app, chat, f"task:{task.id}:{task.entered_at}", words, link.topic)
            if words and noted:
                posts.say(app, chat, f"notes:{task.id}:{noted.buttons[-1].command}", noted, link.topic)
            chats.clear_news(app.db, task.id)


def _report_elsewhere(app: App, link: Link, task: Task) -> None:
    """Work whose chat is gone reports as any task with --notify does. A question has its own notice."""
    is_untold = not (link.is_turn or task.notify or task.status == "blocked")
    words = _outcome(app, task, is_turn=False) if is_untold else None
    with app.db.transaction():
        if tasks.get(app.db, task.id) == task:
            if words:
                notify.tell(app, words.text, kind="result", task_id=task.id)
            chats.clear_news(app.db, task.id)


def _is_landing(app: App, task: Task) -> bool:
    """If git is broken, the answer goes without its files."""

    owed = [each for each in changesets.of_task(app.db, task.id) if each.state == "owed"]
    return any(abs(clock.seconds_since(each.created_at)) < LANDING_SECONDS for each in owed)


def say_it_waits(app: App, link: Link, reason: str) -> None:
    """Once for each message that the turn has taken."""
    heard = [
        each.id for each in chats.latest_messages(app.db, link.chat_id, 50) if each.task_id == link.task_id
    ]
    text = f"I have your message, as task #{link.task_id}, but can't answer yet: {reason}"
    if heard:
        words = posts.Words(text, "wait", link.task_id)
        posts.say(app, chats.get(app.db, link.chat_id), f"waits:{heard[-1]}", words, link.topic)


def hindrance(app: App, task: Task) -> str | None:
    """Why a pending turn won't start soon, if it won't."""
    from arc.run.choice import choose

    if reason := pauses.why_paused(app, task):
        return f"{reason}."
    if (task.scheduled_for or "") > clock.stamp():
        wait = clock.format_duration(round(-clock.seconds_since(task.scheduled_for or "")))
        return f"it {'is tried again' if task.backing_off else 'was put off, and goes on'} in {wait}."
    try:
        choose(app, task)
    except NotConfigured as error:
        return str(error)
    return None


def _outcome(app: App, task: Task, *, is_turn: bool) -> posts.Words | None:
    title, result = f"Task #{task.id} ({one_line(task.subject, 100)})", task.result_summary or ""
    match task.status:
        case "completed" if not task.review or task.reviewer not in (None, "owner"):
            result = task.result_detail if task.result_detail and not task.script else result
            text, kind = (result, "answer") if is_turn else (f"{title} is done.\n\n{result}", "result")
            files = report_files.named_in(app, result, task.id)
            return posts.Words(text, kind, task.id, is_markdown=not task.script, files=files)
        case "blocked":
            text = result if is_turn else f"{title} asks:\n\n{result}\n\nReply to this message to answer."
            return posts.Words(text, "question", task.id, is_markdown=True)
        case "failed":
            what = f"I could not answer that; task #{task.id}" if is_turn else title
            again = [Button("Try again", f"/retry {task.id}")]
            return posts.Words(f"{what} failed: {result}", "failure", task.id, buttons=again)
        case "cancelled" | "abandoned":
            return posts.Words(f"{title} was {task.status}: {result}", "failure", task.id)
    return None


def _show_changes(app: App, waiting: changes.Waiting) -> None:
    link, key = chats.link_of(app.db, waiting.task.id), f"change:{waiting.task.id}:{waiting.since}"
    for chat in _audience(app, link, waiting.since):
        if not chat_posts.exists(app.db, chat.id, key):
            topic = link.topic if link and link.chat_id == chat.id else None
            try:
                posts.say(app, chat, key, changes.words(app, waiting), topic)
            except StoreError:
                raise
            except ArcError:
                # Git can't show it now, or this machine has no token. The next round tries again.
                continue


def _audience(app: App, link: Link | None, since: str) -> list[Chat]:
    own = chats.get(app.db, link.chat_id) if link else None
    if own and not (own.is_local or speaking_first.is_gone(app, own)):
        return [own]
    found = [chat for chat in chats.every(app.db) if chat.is_local and chat.created_at <= since]
    for name in app.settings.chat.services:
        with suppress(ArcError):
            found += speaking_first.direct_chats(app, name)
    return found


def _mirror(app: App, chat: Chat) -> None:
    """The terminal and the dashboard can't reach the owner, so they only show what was said elsewhere."""
    for notice in notices.latest(app.db, MIRRORED_NOTICES):
        moment = notice.due_at or notice.created_at
        is_withdrawn = notice.is_told and notice.state == "dropped"
        if chat.created_at <= moment <= clock.stamp() and not is_withdrawn:
            link = chats.link_of(app.db, notice.task_id or 0)
            is_anothers_turn = link and link.is_turn and link.chat_id != chat.id
            if not (is_anothers_turn or chat_posts.exists(app.db, chat.id, f"notice:{notice.id}")):
                speaking_first.say(app, chat, notice)
