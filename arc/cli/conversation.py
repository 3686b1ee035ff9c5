"""The conversation in the terminal. A turn's steps are read from its transcript, whichever process runs it."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from arc.app import App
from arc.backends.events import Text
from arc.chat import clerk, local, reports
from arc.chat.attendant import Attendant
from arc.cli import output
from arc.cli.output import say
from arc.dispatch import tick
from arc.errors import InvalidTransitionError, UsageError
from arc.run import transcripts
from arc.store import chat_posts, chats, cycles, tasks
from arc.store.chat_posts import Piece
from arc.store.chats import Received
from arc.tasks import attachments, commands
from arc.tasks.attachments import Attachment

NAME = "terminal"
LOOK_SECONDS = 0.05
# How many of the messages that came since the owner last wrote are shown at the start.
MISSED = 5


def attached(app: App, names: Sequence[str]) -> list[Attachment]:
    from base64 import b64decode

    found = attachments.read(app, [os.path.abspath(os.path.expanduser(name)) for name in names])
    return [Attachment(each["name"], b64decode(each["base64"])) for each in found]


def went_wrong(answers: Sequence[Piece]) -> bool:
    return any(each.kind in ("error", "failure", "wait") for each in answers[-1:])


class Conversation:
    """Answers go to stdout, and steps to stderr."""

    def __init__(self, app: App, *, quiet: bool = False) -> None:
        self._app, self._quiet = app, quiet
        self._chat = local.chat_of(app, NAME)
        self._seen = max((each.id for each in chat_posts.latest(app.db, self._chat.id, 1)), default=0)
        self._offsets: dict[int, int] = {}
        self._thought: str | None = None

    def hold(self) -> None:
        is_terminal = sys.stdin.isatty()
        if is_terminal:
            with suppress(ImportError):
                import readline  # noqa: F401

            say(
                "Write to Arc. /help lists the commands, Ctrl-C stops an answer, and Ctrl-D leaves.",
                colour="dim",
            )
        self._show_missed()
        while True:
            try:
                line = input("you> " if is_terminal else "").strip()
            except (EOFError, KeyboardInterrupt):
                if is_terminal:
                    say()
                return
            if line.lower() in ("/exit", "/quit"):
                return
            try:
                if line:
                    self.turn(line)
                else:
                    self._catch_up()
            except UsageError as error:
                say(f"Error: {error}", err=True)
            except KeyboardInterrupt:
                say("Stopped.", err=True)

    def _show_missed(self) -> None:
        last = max(
            (each.received_at for each in chats.latest_messages(self._app.db, self._chat.id, 1)), default=""
        )
        for piece in chat_posts.latest(self._app.db, self._chat.id, MISSED):
            if piece.created_at > last and piece.kind not in ("answer", "reply", "error"):
                self._print(piece)
        self._catch_up()

    def _catch_up(self) -> None:
        clerk.work(self._app)
        self._new_posts()

    def turn(self, text: str, files: Sequence[Attachment] = ()) -> tuple[Received, list[Piece]]:
        """Say `text`, and wait for what answers it. Ctrl-C cancels the turn."""
        app, answers = self._app, []
        message = local.send(app, NAME, text, files=files)
        attendant = Attendant(app, lambda app: lambda shown: None, output.complain, only=self._chat.id)
        with tick.stopping_on_signals(attendant.stop, interrupt=False), closing(attendant):
            try:
                while not attendant.stop.is_set():
                    message = chats.message(app.db, self._chat.id, message.ref) or message
                    is_over = self._is_over(message)
                    self._show_steps(message.task_id)
                    answers += [each for each in self._new_posts() if _answers(each, message)]
                    if is_over:
                        break
                    if not attendant.round:
                        attendant.attend(app)
                    time.sleep(LOOK_SECONDS)
            except KeyboardInterrupt:
                self._cancel(message)
                raise
        return message, answers

    def _is_over(self, message: Received) -> bool:
        """Whether all that will be said to the message for now has been stored."""
        app = self._app
        link, task = chats.link_of(app.db, message.task_id or 0), tasks.get(app.db, message.task_id or 0)
        if message.state != "done" or not (link and task and link.is_turn):
            return message.state == "done"
        if task.status == "pending" and (reason := reports.hindrance(app, task)):
            reports.say_it_waits(app, link, reason)
            return True
        return task.status not in tasks.TO_RUN and not link.has_news

    def _cancel(self, message: Received) -> None:
        if message.task_id and chats.is_turn(self._app.db, message.task_id):
            with suppress(InvalidTransitionError), self._app.db.transaction():
                commands.cancel(self._app, message.task_id, "Stopped with Ctrl-C")
                chats.clear_news(self._app.db, message.task_id)

    def _show_steps(self, task_id: int | None) -> None:
        """What the model says is held back until a step follows, since its last words come as the answer."""
        for cycle in cycles.of_task(self._app.db, task_id or 0)[-1:]:
            stored, self._offsets[cycle.id] = transcripts.read(
                self._app.home, cycle.id, self._offsets.get(cycle.id, 0)
            )
            for record in map(transcripts.parse, stored):
                line = transcripts.describe(record, max((output.width() or 160) - 2, 20))
                if isinstance(record, Text):
                    self._thought = line
                elif line and not self._quiet:
                    for each in filter(None, (self._thought, line)):
                        say(f"  {each}", err=True, colour="dim")
                    self._thought = None

    def _new_posts(self) -> list[Piece]:
        found = chat_posts.latest(self._app.db, self._chat.id, 1000, self._seen)
        for piece in found:
            self._seen, self._thought = piece.id, None
            self._print(piece)
        return found

    def _print(self, piece: Piece) -> None:
        if not self._quiet:
            is_answer = piece.kind in ("answer", "reply", "question")
            cut_diffs = piece.content["files"] if piece.kind == "change" else []
            lines = [
                piece.content["source"],
                *(f"All of it: arc changes show {piece.task_id}" for _ in cut_diffs),
                *(f"{label}: {words}" for label, words in piece.content["buttons"]),
            ]
            say("\n".join(lines), err=not is_answer, colour=None if is_answer else "yellow")


def _answers(piece: Piece, message: Received) -> bool:
    is_its = piece.key == f"message:{message.id}" or piece.key.startswith(f"message:{message.id}:")
    return is_its or (piece.task_id is not None and piece.task_id == message.task_id)
