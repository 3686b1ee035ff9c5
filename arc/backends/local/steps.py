"""A run in steps that a small model can take: pick an action from a short menu, then write its text.

Tiny models lose their way in JSON and in long conversations. So each question stands alone, after a
shared start that the engine reads only once, and a file's content is asked for as plain text.
"""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any, TypeVar

from arc.backends.events import End, Event, Text, ToolCall, ToolResult
from arc.backends.local import paths
from arc.backends.local.engine import Engine, Question
from arc.backends.local.pulses import pulsing
from arc.backends.request import Request, Tools
from arc.errors import ArcError
from arc.text import estimate_tokens, one_line

T = TypeVar("T")
Step = Generator[Event, None, T]

REPLY_TOKENS = 512

_RULES = "You do one task, exactly as it is asked. Use only the facts that you are given, and be brief."
_CHOICE_TOKENS = 100
_QUESTION_TOKENS = 300
_FINISH, _ANSWER, _GIVE_UP = "finish", "answer", "give up"
# The notes that read_file puts in place of a file's text.
_MORE = re.compile(r"\n\[Lines \d+-\d+ of \d+\. For more, pass offset (\d+)\.\]\Z")
_EMPTY = "(The file is empty.)"
_FENCED = re.compile(r"```\w*\n((?:(?!```).)*)\n```", re.DOTALL)


class _Ended(Exception):
    def __init__(self, end: End) -> None:
        self.end = end


def work(request: Request, tools: Tools, engine: Engine) -> Iterator[Event]:
    try:
        end = yield from _Run(request, tools, engine).steps()
    except _Ended as ended:
        end = ended.end
    except ArcError as error:
        end = End("error", str(error))
    yield end


class _Run:
    def __init__(self, request: Request, tools: Tools, engine: Engine) -> None:
        self.request = request
        self.tools = tools
        self.engine = engine
        self.reply_tokens = request.reply_tokens or REPLY_TOKENS
        self.system = "\n\n".join([*request.system, _RULES])
        self.named = paths.named_in(request.task, request.access)
        self.files: dict[str, str] = {}
        self.written: dict[str, str] = {}
        self.calls = 0

    def steps(self) -> Step[End]:
        self._check_room()
        for path in self.named.readable:
            yield from self._read(path)
        # Each path leaves the menu once it is written, so the loop ends.
        while True:
            action = yield from self._choose()
            if action == _FINISH:
                return (yield from self._close("completed", " ".join(self.written.values())))
            if action == _ANSWER:
                answer = yield from self._compose("Give your answer.")
                yield Text(answer)
                return (yield from self._close("completed", answer))
            if action == _GIVE_UP:
                reason = "The embedded model gave up: it can only read, write and answer."
                return (yield from self._close("failed", " ".join([reason, *self.written.values()])))
            verb, _, path = action.partition(" ")
            yield from self._write(path, replace=verb == "write")

    def _read(self, path: str) -> Step[None]:
        """The whole file or none of it: a part would give a wrong answer, or be written back as the whole."""
        self.files[path], offset = "", 1
        while offset:
            page = yield from self._need(
                "read_file", {"path": path, **({"offset": offset} if offset > 1 else {})}
            )
            more = _MORE.search(page)
            self.files[path] += page[: more.start()] if more else page.removesuffix(_EMPTY)
            offset = int(more[1]) if more and int(more[1]) > offset else 0
            self._check_room()

    def _check_room(self) -> None:
        needed = estimate_tokens(self.system + self._start()) + _QUESTION_TOKENS + self.reply_tokens
        if needed > self.engine.context_tokens:
            raise ArcError(
                f"The task and its files don't fit the model's {self.engine.context_tokens:,} tokens."
                " Split the task, or raise model.context_tokens."
            )

    def _start(self) -> str:
        files = [f"The file {path} says:\n\n{text.strip()}" for path, text in self.files.items()]
        return "\n\n".join([*files, self.request.task.strip()])

    def _menu(self) -> dict[str, str]:
        """Each action that makes sense now, with its meaning."""
        left = [path for path in self.named.writable if path not in self.written]
        # A task that names a file which isn't there yet is not done until it is.
        if owed := [path for path in left if path not in self.files]:
            return {f"write {owed[0]}": "make this file"}
        menu = {}
        for path in left:
            menu[f"append {path}"] = "the task asks to add something to this file"
            menu[f"write {path}"] = "the task asks to replace this file's text"
        if self.written:
            return {_FINISH: "all that the task asks is done", **menu}
        menu[_ANSWER] = "the task is a question, or asks only for a text"
        menu[_GIVE_UP] = "the task needs a command, the internet or sending something, which you can't do"
        return menu

    def _choose(self) -> Step[str]:
        menu = self._menu()
        if len(menu) == 1:
            return next(iter(menu))
        grammar = "root ::= " + " | ".join(json.dumps(action, ensure_ascii=False) for action in menu)
        done = f"Already done: {' '.join(self.written.values())}\n\n" if self.written else ""
        listed = "\n".join(f"- {action}: {meaning}" for action, meaning in menu.items())
        question = f"{done}Which of these actions fits the task? Reply with its name.\n{listed}"
        return (yield from self._ask(question, _CHOICE_TOKENS, grammar))

    def _compose(self, instruction: str) -> Step[str]:
        return (yield from self._ask(instruction, self.reply_tokens))

    def _ask(self, text: str, max_tokens: int, grammar: str = "") -> Step[str]:
        question = Question(self.system, f"{self._start()}\n\n{text}", max_tokens, grammar)
        reply = yield from pulsing(lambda say: self.engine.ask(question, say))
        yield reply.usage
        if not reply.text:
            raise _Ended(End("cut_off", "The model's reply was empty."))
        if not reply.whole:
            yield Text(reply.text)
            raise _Ended(
                End("cut_off", f"The model's reply ran past {max_tokens} tokens (model.reply_tokens).")
            )
        return reply.text

    def _write(self, path: str, replace: bool) -> Step[None]:
        what = f"the text of {path}" if replace else f"the new lines to add to {path}"
        text = yield from self._compose(f"Reply with only {what}.")
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
        kept = "" if replace else self.files[path]
        if kept:
            # Small models often repeat the file before they add to it.
            text = text.removeprefix(kept.strip()).strip()
            kept = kept.removesuffix("\n") + "\n"
        if not text.strip():
            raise _Ended(End("cut_off", f"The model had no new text for {path}."))
        yield from self._need("write_file", {"path": path, "content": f"{kept}{text}\n"})
        self.written[path] = f"{'Wrote' if replace else 'Added to'} {path}."

    def _close(self, status: str, summary: str) -> Step[End]:
        words = ["tasks", "close", str(self.request.task_id), "--status", status, "--summary", summary]
        result = yield from self._call("arc", {"args": words})
        return End("finished" if result.ok or status == "completed" else "error", summary)

    def _need(self, name: str, arguments: dict[str, Any]) -> Step[str]:
        result = yield from self._call(name, arguments)
        if not result.ok:
            raise ArcError(f"{name} failed for {arguments['path']}: {one_line(result.output)}")
        return result.output

    def _call(self, name: str, arguments: dict[str, Any]) -> Step[ToolResult]:
        self.calls += 1
        call = ToolCall(f"local-{self.calls}", name, arguments)
        yield call
        result = self.tools.call(call)
        yield result
        return result
