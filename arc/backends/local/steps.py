"""A run in steps that a small model can take: read the task's files, write one text, check it, close.

Such a model loses its way in JSON tool calls and in long conversations. So it is asked for one plain text,
and the tool calls are made from the task's words.
"""

import dataclasses
import re
from collections.abc import Generator, Iterator
from typing import Any, TypeVar

from arc.access.marking import holds_fence
from arc.backends.events import End, Event, Text, ToolCall, ToolResult
from arc.backends.local import paths, scope, support
from arc.backends.local.engine import Engine, Question
from arc.backends.local.pulses import pulsing
from arc.backends.request import Request, Tools
from arc.errors import ArcError
from arc.store.outcomes import Outcome
from arc.text import estimate_tokens, one_line

T = TypeVar("T")
Step = Generator[Event, None, T]

REPLY_TOKENS = 512

_RULES = "You do one task, exactly as it is asked. Use only the facts that you are given, and be brief."
_QUESTION_TOKENS = 100
_OPENING = "The file {} says:\n\n"
# The temperature of each further try.
_RETRIES = (0.2, 0.2, 0.2, 0.3, 0.3, 0.5, 0.5)
_TRIES = 3
_REMEDY = "Reword the task, or use another back end."
_HEADING = re.compile(r"^# Task \d+(?:: |\n)", re.MULTILINE)
# The notes that read_file puts in place of a file's text.
_MORE = re.compile(r"\n\[Lines \d+-\d+ of \d+\. For more, pass offset (\d+)\.\]\Z")
_EMPTY = "(The file is empty.)"
_FENCED = re.compile(r"```\w*\n((?:(?!```).)*)\n```", re.DOTALL)


class _Ended(Exception):
    def __init__(self, end: End) -> None:
        self.end = end


class _Beyond(Exception):
    """The model can't do the task. The message ends a sentence about the model."""


def work(request: Request, tools: Tools, engine: Engine) -> Iterator[Event]:
    try:
        end = yield from _Run(request, tools, engine).steps()
    except _Ended as ended:
        end = ended.end
    except ArcError as error:
        end = End(Outcome.ERROR, str(error))
    yield end


class _Run:
    def __init__(self, request: Request, tools: Tools, engine: Engine) -> None:
        self.request = request
        self.tools = tools
        self.engine = engine
        self.reply_tokens = request.reply_tokens or REPLY_TOKENS
        self.system = "\n\n".join([*request.system, _RULES])
        # Given "# Task 1", a small model goes on with "# Task 2".
        self.task = _HEADING.sub("", request.task).strip()
        self.files: dict[str, str] = {}
        self.calls = 0

    def steps(self) -> Step[End]:
        try:
            summary = yield from self._do(self.request.asked)
        except _Beyond as beyond:
            return (yield from self._close("failed", f"The embedded model {beyond}. {_REMEDY}"))
        return (yield from self._close("completed", summary))

    def _do(self, asked: str) -> Step[str]:
        self._check_room()
        if reason := scope.beyond(asked):
            raise _Beyond(reason)
        named = paths.named_in(asked, self.request.access)
        if scope.adds(asked) and not named.output:
            raise _Beyond("found no file in the task that it may add to, such as one in memory/ or reports/")
        present = named.output in named.existing
        append = present and scope.adds(asked)
        replace = named.destination and not append and (not present or scope.writes(asked))
        if (append or replace) and not scope.is_prose(named.output):
            raise _Beyond(f"can't write code or data, such as {named.output}")
        for path in [*named.existing, *self.request.attachments]:
            if not (replace and path == named.output):
                yield from self._read(path)
        self._check_questions(asked)
        if append or replace:
            return (yield from self._write(named.output, replace))
        answer = yield from self._compose("Give your answer.")
        yield Text(answer)
        return answer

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

    def _check_questions(self, asked: str) -> None:
        if not self._has_sources():
            return
        shown = self._shown()
        for line in asked.splitlines():
            shown = shown.replace(line, "")
        for question in scope.questions(asked):
            if word := support.unmentioned(question, shown):
                raise _Beyond(f'found nothing on "{word}" in what it read')

    def _has_sources(self) -> bool:
        """Whether the text must come from the prompt, and not from what the model knows by heart."""
        return bool(self.files) or holds_fence(self.task) or scope.needs_a_source(self.request.asked)

    def _shown(self) -> str:
        return "\n".join([*self.request.system, self._start()])

    def _start(self) -> str:
        files = [_OPENING.format(path) + text.strip() for path, text in self.files.items()]
        return "\n\n".join([*files, f"Task: {self.task}"])

    def _compose(self, instruction: str, added_to: str = "") -> Step[str]:
        """A small model may begin to copy its prompt. It is stopped there, which leaves its reply empty."""
        copying = tuple(map(_OPENING.format, self.files))
        question = Question(self.system, f"{self._start()}\n\n{instruction}", self.reply_tokens, stop=copying)
        for _ in range(_TRIES):
            text = yield from self._ask(question, _RETRIES if copying else ())
            fault = self._fault_in(text, added_to)
            if fault is None:
                return text
        yield Text(text)
        raise _Beyond(fault)

    def _fault_in(self, text: str, added_to: str) -> str | None:
        asked = self.request.asked
        if support.is_a_copy(text, asked, [each for path, each in self.files.items() if path != added_to]):
            return "only copied what it was shown"
        has_sources, questions, shown = self._has_sources(), scope.questions(asked), self._shown()
        if (has_sources or questions) and support.has_new_figures(text, shown):
            return "gave a figure that is not in what it read"
        if has_sources and support.has_mostly_new_words(text, asked, shown):
            return "wrote a text that what it read does not bear out"
        source = "\n".join(self.files.values())
        if any(support.is_from_elsewhere(text, question, source) for question in questions):
            return "took its answer from a sentence on something else"
        return None

    def _ask(self, question: Question, retries: tuple[float, ...] = ()) -> Step[str]:
        reply = yield from pulsing(lambda say: self.engine.ask(question, say))
        yield reply.usage
        if not reply.text and retries:
            return (yield from self._ask(dataclasses.replace(question, temperature=retries[0]), retries[1:]))
        if not reply.text:
            raise _Ended(End(Outcome.CUT_OFF, "The model's reply was empty."))
        if not reply.whole:
            yield Text(reply.text)
            raise _Ended(
                End(
                    Outcome.CUT_OFF,
                    f"The model's reply ran past {question.max_tokens} tokens (model.reply_tokens).",
                )
            )
        return reply.text

    def _write(self, path: str, replace: bool) -> Step[str]:
        what = f"the text of {path}" if replace else "the new text to add"
        text = yield from self._compose(f"Reply with only {what}.", added_to=path)
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
        kept = "" if replace else self.files[path]
        if kept:
            # Small models often repeat the file before they add to it.
            text = text.removeprefix(kept.strip()).strip()
            kept = kept.removesuffix("\n") + "\n"
        if not text.strip():
            raise _Ended(End(Outcome.CUT_OFF, f"The model had no new text for {path}."))
        yield from self._need("write_file", {"path": path, "content": f"{kept}{text}\n"})
        return f"{'Wrote' if replace else 'Added to'} {path}."

    def _close(self, status: str, summary: str) -> Step[End]:
        words = ["tasks", "close", str(self.request.task_id), "--status", status, "--summary", summary]
        result = yield from self._call("arc", {"args": words})
        return End(Outcome.FINISHED if result.ok or status == "completed" else Outcome.ERROR, summary)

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
