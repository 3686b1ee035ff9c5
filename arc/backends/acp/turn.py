"""One turn of the agent, as the events of every back end."""

import json
from collections.abc import Iterator
from typing import Any

from arc.backends import prose, provider_errors
from arc.backends.acp import endings
from arc.backends.acp.permissions import Judge
from arc.backends.acp.tally import Tally
from arc.backends.claude.fields import record
from arc.backends.events import End, Event, Text, ToolCall, ToolResult
from arc.backends.tools.arc import close_in
from arc.text import keep_ends, storable

_RESULT_CHARACTERS = 30_000
_RECALLED_CHARACTERS = 1000
_REFUSAL = "The agent's own tool was refused. It has Arc's tools for that."


class Turn:
    def __init__(self, judge: Judge) -> None:
        self.tally, self.steps = Tally(), 0
        self._judge = judge
        # The pieces of its current message, and how many of them the tally has.
        self._said: list[str] = []
        self._counted = 0
        self._own: dict[str, dict[str, Any]] = {}
        self._open: dict[str, ToolCall] = {}
        self._ended: set[str] = set()
        self._allowed: list[str] = []
        # Results of lent tools that the agent has yet to report.
        self._unreported = 0
        self._has_closed = self._has_failed = False
        self._history: list[str] = []
        self._latest = ""

    def update(self, update: dict[str, Any]) -> Iterator[Event]:
        match update.get("sessionUpdate"):
            case "agent_message_chunk":
                self._said.append(_text_of(update.get("content")))
            case "agent_thought_chunk":
                self.tally.said(_text_of(update.get("content")))
            case "tool_call" | "tool_call_update":
                yield from self._call_update(update)
            case "usage_update":
                if update.get("cost"):
                    # The cost covers what it has said so far.
                    self._count()
                yield from self.tally.update(update)
            case "session_info_update":
                status = record(record(record(update.get("_meta")).get("codex")).get("threadStatus"))
                self._has_failed |= status.get("type") == "systemError"

    def asked(self, call: dict[str, Any], allowed: bool) -> Iterator[Event]:
        call_id = str(call.get("toolCallId"))
        if allowed:
            # The call opens when the agent reports it. One that it never does would stay open until it timed out.
            self._own.setdefault(call_id, {}).update({key: value for key, value in call.items() if value})
            self._allowed.append(call_id)
            return
        yield from self._call_update({**call, "status": "in_progress"})
        if call_id in self._open:
            yield from self.result(ToolResult(call_id, _REFUSAL, ok=False, denied=True))

    def call(self, call: ToolCall) -> Iterator[Event]:
        yield from self._message()
        self.tally.said(f"{call.name} {json.dumps(call.input)}")
        yield from self.tally.estimate()
        self.steps += 1
        self._open[call.id] = call
        yield call

    def result(self, result: ToolResult, *, is_lent: bool = False) -> Iterator[Event]:
        call = self._open.pop(result.id)
        self._ended.add(result.id)
        self._unreported += is_lent
        self._has_closed |= result.ok and close_in(call) is not None
        self.tally.shown(result.output)
        what = f"You called {call.name} {keep_ends(json.dumps(call.input), _RECALLED_CHARACTERS)}, and got:\n"
        self._history.append(what + keep_ends(result.output, _RECALLED_CHARACTERS))
        self._latest = what + result.output
        yield result

    def interrupt(self) -> Iterator[Event]:
        """The agent was ended, and its next process numbers its calls anew."""
        for call_id in list(self._open):
            yield from self.result(ToolResult(call_id, "It was ended, and may be half done.", ok=False))
        yield from self._message()
        self._own, self._ended, self._unreported = {}, set(), 0

    def story(self) -> list[str]:
        """Its steps so far, the last one whole."""
        return [*self._history[:-1], self._latest]

    def end(self, answer: dict[str, Any], counts_the_turn: bool) -> Iterator[Event]:
        text = prose.split_thinking("".join(self._said))[0].strip()
        if text and (self._has_failed or provider_errors.is_bare_error(text)):
            end = provider_errors.failure(text)
        else:
            yield from self._message()
            end = endings.of_turn(answer.get("stopReason"), text, self._has_closed)
        yield from self._never_reported()
        yield from self.tally.settle(record(answer.get("usage")), counts_the_turn)
        yield end

    def break_off(self, end: End) -> Iterator[Event]:
        if not provider_errors.is_bare_error("".join(self._said).strip()):
            yield from self._message()
        yield from self.tally.estimate()
        yield end

    def _never_reported(self) -> Iterator[Event]:
        """The calls that it was allowed and said no more of. They may have been made, so they count as steps."""
        for call_id in dict.fromkeys(self._allowed):
            if call_id in self._own and call_id not in self._open and not self._judge.is_lent(call_id):
                self.steps += 1
                yield _own_call(call_id, self._own[call_id])
                yield ToolResult(call_id, "It was allowed. The agent reported no result.")

    def _count(self) -> None:
        self.tally.said("".join(self._said[self._counted :]))
        self._counted = len(self._said)

    def _message(self) -> Iterator[Event]:
        self._count()
        whole, self._said, self._counted = "".join(self._said), [], 0
        if text := storable(prose.split_thinking(whole)[0].strip()):
            self._history.append(f"You said: {keep_ends(text, _RECALLED_CHARACTERS)}")
            yield Text(text)

    def _call_update(self, update: dict[str, Any]) -> Iterator[Event]:
        call_id, status = str(update.get("toolCallId")), update.get("status")
        if update.get("sessionUpdate") == "tool_call":
            self._ended.discard(call_id)
        if call_id in self._ended:
            return
        known = self._own.setdefault(call_id, {})
        known.update({key: value for key, value in update.items() if value})
        has_ended = status in ("completed", "failed")
        if self._judge.is_lent(call_id):
            # The loan reports it, unless the agent turned it down before it got there.
            if not has_ended or self._unreported or status == "completed":
                self._unreported = max(self._unreported - has_ended, 0)
                return
        elif status == "pending" and not known.get("rawInput"):
            return
        if call_id not in self._open:
            yield from self.call(_own_call(call_id, known))
        if has_ended:
            output = _text_of(known.get("content")) or json.dumps(self._own[call_id].get("rawOutput", ""))
            del self._own[call_id]
            output = storable(keep_ends(output, _RESULT_CHARACTERS))
            yield from self.result(ToolResult(call_id, output, status == "completed"))


def _own_call(call_id: str, known: dict[str, Any]) -> ToolCall:
    """Where the agent keeps the input to itself, the title and the changes tell one call from another."""
    given = record(known.get("rawInput"))
    if not given:
        given = {key: known[key] for key in ("title", "locations", "content") if key in known}
    return ToolCall(call_id, f"agent_{known.get('kind', 'other')}", given)


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of, content)))
    block = record(content)
    if "content" in block:
        return _text_of(block["content"])
    return str(block.get("text") or block.get("newText") or "")
