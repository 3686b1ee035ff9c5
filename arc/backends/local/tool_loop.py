"""A run through the ordinary tool loop, for a model that was trained with tools.

Left to itself, a model of a few billion weights describes work that it has not done, and that word would
complete its task. So each of its replies must be a tool call for as long as the task is active.
"""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from arc.backends import commands, loop, outages
from arc.backends.conversation import Conversation
from arc.backends.events import End, Event, ToolCall, ToolResult
from arc.backends.local import tagged_calls, template
from arc.backends.local.engine import Engine
from arc.backends.local.pulses import pulsing
from arc.backends.openai import chat
from arc.backends.request import Request, Tool, Tools
from arc.backends.toolbox import ToolSet
from arc.store.outcomes import Outcome

_LONGEST_REPLY = 2048
_TEMPERATURE = 0.2
# No budget stops a model that costs nothing, and one that has lost its way seldom repeats itself exactly.
_MOST_STEPS = 25
_CLOSE = "close_task"
_CLOSE_DESCRIPTION = (
    "End the task, with your answer or result as the summary. completed: your calls have done all of it. "
    "failed: your tools can't do it. blocked: you need an answer from the owner."
)
_HOW_TO_END = f"Work by calling tools. As soon as the work is done, or your tools can't do it, call {_CLOSE}."
_CLOSE_SCHEMA = {
    "type": "object",
    "properties": {"summary": {"type": "string"}, "status": {"enum": ["completed", "failed", "blocked"]}},
    "required": ["summary", "status"],
    "additionalProperties": False,
}
_LONGEST_REFUSAL = 2000


class _WithClose:
    """A run's tools, and one for `arc tasks close`, whose words a small model gets wrong."""

    def __init__(self, request: Request, tools: Tools) -> None:
        def close(given: dict[str, Any]) -> str:
            flags = [f"--status={given['status']}", f"--summary={given['summary']}"]
            return commands.run_arc(request, ["tasks", "close", str(request.task_id), *flags])

        self.calls = 0
        self._tools = tools
        self._close = ToolSet([Tool(_CLOSE, _CLOSE_DESCRIPTION, _CLOSE_SCHEMA, close)], _LONGEST_REFUSAL)

    @property
    def offered(self) -> Sequence[Tool]:
        return [*self._tools.offered, *self._close.offered]

    def call(self, call: ToolCall) -> ToolResult:
        self.calls += 1
        return (self._close if call.name == _CLOSE else self._tools).call(call)


class ToolLoop:
    def __init__(self, request: Request, tools: Tools, chat_template: str, context_tokens: int) -> None:
        self._request = replace(request, task=f"{request.task}\n\n{_HOW_TO_END}")
        self._tools = _WithClose(request, tools)
        self._longest = request.reply_tokens or min(_LONGEST_REPLY, context_tokens // 4)
        self._room = context_tokens - self._longest
        self._is_tagged = template.leaves_calls_as_text(chat_template)

    @property
    def opening(self) -> dict[str, Any]:
        """The first request without its task."""
        return self._body(Conversation(self._request.system, "#", self._tools.offered, self._room))

    def work(self, engine: Engine) -> Iterator[Event]:
        # A subagent would have to end with plain text.
        return loop.run(self._request, self._tools, partial(self._ask, engine), self._room, subagents=False)

    def _ask(self, engine: Engine, talk: Conversation) -> Generator[Event, None, loop.Reply]:
        if talk.turns and (status := self._status()) != "active":
            return loop.Reply("done", text=f"The task is {status}.")
        if self._tools.calls >= (most := self._request.max_steps or _MOST_STEPS):
            raise outages.Stop(
                End(Outcome.HALTED, f"HALTED: it was not done after {most} steps (model.max_steps).")
            )
        # The engine is loaded without a model's vision part.
        talk.withdraw_images()
        body = self._body(talk)
        chunks = yield from pulsing(lambda say: engine.complete(body, say))
        reader = chat.Reader()
        for chunk in chunks:
            if error := reader.add(chunk):
                raise _failure(error)
        usage = engine.usage(chunks)
        talk.calibrate(usage.input + usage.cache_read)
        yield usage
        reply = reader.reply()
        if reply is None:
            raise outages.cut_off()
        if self._is_tagged:
            reply = tagged_calls.taken_out(reply)
        if reply.reason == "done" and not reply.calls:
            return loop.Reply("garbled", text=reply.text)
        return reply

    def _status(self) -> str:
        shown = commands.ask_arc(self._request, ["tasks", "show", str(self._request.task_id), "--json"])
        return str(json.loads(shown)["status"])

    def _body(self, talk: Conversation) -> dict[str, Any]:
        body = {**chat.request(talk, "", ()), "max_tokens": self._longest, "temperature": _TEMPERATURE}
        for message in body["messages"]:
            # Templates put a result between these tags, so one that held them could end its own frame.
            if message["role"] == "tool":
                message["content"] = re.sub("<(?=/?tool_response>)", "< ", message["content"])
        if self._is_tagged:
            body["messages"] = [tagged_calls.written_out(message) for message in body["messages"]]
            # The template still lists the tools, and the engine makes no grammar of its own.
            body |= {"tool_choice": "none", "grammar": tagged_calls.grammar(talk.tools)}
        else:
            body["tool_choice"] = "required"
        return body


def _failure(error: object) -> outages.Stop:
    """The engine words its errors as a server does, but none of them passes with waiting."""
    stop = outages.refused(200, {}, error, "")
    if isinstance(stop, outages.TooLong | outages.Garbled):
        return stop
    message = outages.error_fields(error).get("message")
    return outages.Stop(End(Outcome.ERROR, f"The embedded model failed: {message}"))
