"""The slash commands, which need no model."""

import re
from collections.abc import Callable
from typing import NamedTuple

from arc.app import App
from arc.chat import accounts, changes, marked_notes
from arc.errors import ArcError, UsageError, suggestion
from arc.messages.chats import posts, sender
from arc.messages.chats.protocol import Message
from arc.store import chats
from arc.store.chats import Chat
from arc.tasks import commands, pauses
from arc.tasks.ids import parse_id

# In a group, Telegram adds the bot's name.
_COMMAND = re.compile(r"\s*([/!])([A-Za-z]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)


class Call(NamedTuple):
    """A command as the owner gave it. `written_at` is by the service's clock, if that is earlier."""

    app: App
    chat: Chat
    name: str
    rest: str
    written_at: str

    def number(self) -> tuple[int, str]:
        """The number that the command begins with, and the words after it."""
        first, after = [*self.rest.split(None, 1), "", ""][:2]
        try:
            return parse_id(first.rstrip(":,.")), after
        except UsageError:
            prefix = posts.prefix_in(self.chat)
            usage = f"{prefix}{self.name} {COMMANDS[self.name].takes}"
            raise UsageError(
                f"Write it as {usage}, where N is a task's number; {prefix}tasks lists them."
            ) from None


class Command(NamedTuple):
    run: Callable[[Call], str | posts.Words]
    takes: str
    # Empty: /help leaves it out.
    help: str
    # It may change files, so no transaction can cover it.
    uses_git: bool = False
    # It waits for another machine, so the chat goes on meanwhile.
    is_slow: bool = False


def parse(message: Message) -> tuple[str, str] | None:
    """The name and the rest. Not after !, where only a known name is one, since that also begins sentences."""
    found = _COMMAND.fullmatch(message.text)
    if found is None or (found[1] == "!" and found[2].lower() not in COMMANDS):
        return None
    return found[2].lower(), (found[3] or "").strip()


def run(call: Call, message: Message) -> posts.Words:
    if call.name not in COMMANDS:
        prefix = posts.prefix_in(call.chat)
        hint = suggestion(call.name, list(COMMANDS))
        raise UsageError(f"There is no command {prefix}{call.name[:40]}.{hint} {prefix}help lists them.")
    if message.files or message.unreadable:
        raise UsageError(
            "A command takes no file, so I did nothing. Send the command by itself, or the file with other words. "
            "To give a task a file, reply with it to a message about that task."
        )
    said = COMMANDS[call.name].run(call)
    return posts.Words(said, "reply") if isinstance(said, str) else said


def _help(call: Call) -> str:
    prefix = posts.prefix_in(call.chat)
    lines = [
        f"{prefix}{name} {each.takes}".strip() + f": {each.help}"
        for name, each in COMMANDS.items()
        if each.help
    ]
    opening = "Write what you want done. Reply to a message of mine to go on with its task. With no model:"
    return "\n".join([opening, "", *lines])


def _why(call: Call) -> posts.Words:
    task_id = call.number()[0]
    return posts.Words(accounts.why(call.app, task_id), "reply", task_id)


def _diff(call: Call) -> posts.Words:
    return changes.words(call.app, changes.waiting(call.app, call.number()[0]))


def _decide(call: Call) -> str:
    task_id, reason = call.number()
    version: str | None
    if named := re.match(r"(v[0-9a-f]{8})\b\s*", reason):
        version, reason = str(named[1]), reason[named.end() :]
    else:
        version = changes.last_shown(call.app, call.chat, task_id, call.written_at)
    return changes.decide(call.app, task_id, version, approve=call.name == "approve", reason=reason)


def _publish(call: Call) -> str:
    from arc.publishing.commands import publish

    task_id = call.number()[0]
    version = changes.last_shown(call.app, call.chat, task_id, call.written_at)
    return str(publish(call.app, task_id, expected=changes.tip_shown(call.app, task_id, version))["message"])


def _answer(call: Call) -> str:
    task = commands.answer(call.app, *call.number())
    _report_here(call, task.id)
    return f"Task #{task.id} is pending again, with your answer."


def _retry(call: Call) -> str:
    task = commands.retry(call.app, call.number()[0])
    _report_here(call, task.id)
    return f"Task #{task.id} is pending again."


def _report_here(call: Call, task_id: int) -> None:
    link = chats.link_of(call.app.db, task_id)
    if link is None or link.chat_id != call.chat.id:
        chats.link(call.app.db, task_id, call.chat.id, None)


def _cancel(call: Call) -> str:
    own = [each.task_id for each in chats.open_turns(call.app.db) if each.chat_id == call.chat.id]
    task_id, reason = (own[0], "") if own and not call.rest else call.number()
    commands.cancel(call.app, task_id, reason)
    link = chats.link_of(call.app.db, task_id)
    if link and link.chat_id == call.chat.id:
        chats.clear_news(call.app.db, task_id)
    return f"Cancelled task #{task_id}."


def _pause(call: Call) -> str:
    pauses.pause(call.app, call.rest)
    return f"Paused: no task starts, and no message is answered, until {posts.prefix_in(call.chat)}resume."


def _resume(call: Call) -> str:
    resumed, still = pauses.resume(call.app), pauses.why_paused(call.app)
    return ("Resumed." if resumed else "It was not paused.") + (
        f" No model can run yet: {still}." if still else ""
    )


def _new(call: Call) -> str:
    chats.update(call.app.db, call.chat.id, thread_id=None)
    call.app.record("chat", call.chat.channel, "new")
    return "This is a new conversation. Notes and tasks stay."


def _resend(call: Call) -> str:
    if not sender.resend(call.app, call.chat, call.number()[0]):
        raise ArcError("That message is not in doubt any more.")
    return "That was the message again."


COMMANDS = {
    "status": Command(lambda call: accounts.status(call.app), "", "what runs, and what needs you"),
    "tasks": Command(lambda call: accounts.open_tasks(call.app), "", "the open tasks"),
    "why": Command(_why, "N", "what a task did and cost"),
    "diff": Command(_diff, "N", "its changes that wait for you", uses_git=True),
    "approve": Command(_decide, "N", "merge them", uses_git=True),
    "reject": Command(_decide, "N [reason]", "leave them out", uses_git=True),
    "publish": Command(_publish, "N", "open a pull request for its branch", uses_git=True, is_slow=True),
    "answer": Command(_answer, "N text", "answer a blocked task"),
    "cancel": Command(_cancel, "N", "stop a task; with no N, the answer under way"),
    "retry": Command(_retry, "N", "run a failed task again"),
    "undo": Command(
        lambda call: accounts.undo(call.app, call.number()[0]), "N", "take back what it did", True
    ),
    "pause": Command(_pause, "", "start no task"),
    "resume": Command(_resume, "", "go on"),
    "costs": Command(lambda call: accounts.costs(call.app), "", "of the last 7 days"),
    "new": Command(_new, "", "begin a new conversation"),
    "help": Command(_help, "", "this list"),
    "start": Command(_help, "", ""),
    "resend": Command(_resend, "N", ""),
    "accept": Command(lambda call: marked_notes.accept(call.app, *call.number()), "N VERSION", "", True),
}
