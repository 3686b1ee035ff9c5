"""The tool loop that the `anthropic`, `openai` and `local` back ends share."""

import json
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from arc import clock
from arc.backends import commands, prose
from arc.backends.conversation import Conversation, Turn
from arc.backends.events import End, Event, Pulse, SubagentStart, Text, ToolCall, ToolResult
from arc.backends.outages import Garbled, Stop, TooLong
from arc.backends.request import Request, Tool, Tools
from arc.backends.toolbox import MAX_OUTPUT_CHARACTERS, checked_input
from arc.errors import ArcError
from arc.store.outcomes import Outcome
from arc.text import keep_ends, one_line, storable

# Once tools have run, ending the run means starting the task again, so a blip is waited out.
RETRY_SECONDS = (1.0, 3.0, 8.0)
_MAX_STATED_WAIT = 60.0
_PULSE_SECONDS = 1.0
_MAX_SETBACKS = 3
_MAX_NESTING = 50

Reason = Literal["done", "length", "paused", "refused", "full", "garbled", "as_text", "unknown"]
# What the model is told after a reply that can't be used, and the run's end if that keeps happening.
_SETBACKS = {
    "length": (
        "Your reply reached the length limit, and none of its tool calls ran. Go on, in smaller steps.",
        "The model's replies keep reaching the length limit. Raise model.reply_tokens.",
    ),
    "garbled": (
        "Your tool call could not be read, and nothing ran. Make it again.",
        "The model keeps making tool calls that can't be read.",
    ),
    "as_text": (
        "You wrote a tool call as text, and nothing ran. Make it a real call, or give your result without it.",
        "The model keeps writing its tool calls as text. Turn on the server's tool-call parser, or use another model.",
    ),
    "paused": ("", "The provider keeps pausing the model's turn."),
    "done": ("Go on with the task, or say what its result is.", "The model's reply was empty."),
}
_SUBAGENT_TASK = (
    "Another agent hands you this part of its task. Do it, but don't close the task. "
    "Your last message is all that the agent will see.\n\n"
)


@dataclass
class RawCall:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class Reply:
    """A whole reply. `detail` is the provider's own word on why it stopped."""

    reason: Reason = "unknown"
    detail: str = ""
    text: str = ""
    calls: list[RawCall] = field(default_factory=list)
    reasoning: str = ""
    blocks: list[dict[str, Any]] = field(default_factory=list)
    given: dict[str, Any] = field(default_factory=dict)


# One request to the provider. Yields `Usage` and `Pulse` as the reply streams, and raises `Stop`.
Ask = Callable[[Conversation], Generator[Event, None, Reply]]


def run(request: Request, tools: Tools, ask: Ask, room: int, *, subagents: bool = True) -> Iterator[Event]:
    """Ask and run tools until the model is done. `room` is the most tokens that a prompt may have."""
    last_pulse = time.monotonic()
    for event in _Loop(request, tools, ask, room).events(subagents):
        if event == Pulse():
            if time.monotonic() - last_pulse < _PULSE_SECONDS:
                continue
            last_pulse = time.monotonic()
        yield event


class _Loop:
    def __init__(self, request: Request, tools: Tools, ask: Ask, room: int) -> None:
        self._request, self._tools, self._ask, self._room = request, tools, ask, room
        self._ids: set[str] = set()
        self._subagent = Tool(
            "subagent",
            "Hand a task to a subagent: a fresh context that has your other tools, and the skill's AGENT.md "
            "as its instructions. It sees only `task`, and you get only its last message.",
            {
                "type": "object",
                "properties": {"skill": {"type": "string"}, "task": {"type": "string"}},
                "required": ["skill", "task"],
            },
            lambda given: commands.run_arc(request, ["skills", "show", "--name", given["skill"], "--agent"]),
        )

    def events(self, subagents: bool) -> Iterator[Event]:
        offered = [*self._tools.offered, self._subagent] if subagents else self._tools.offered
        try:
            end = yield from self._converse(self._request.system, self._request.task, offered)
        except Stop as stop:
            end = stop.end
        yield end

    def _converse(self, system: list[str], task: str, tools: Sequence[Tool]) -> Generator[Event, None, End]:
        conversation, setbacks, begun = Conversation(system, task, tools, self._room), 0, ""
        names = [tool.name for tool in tools]
        while True:
            reply = yield from self._reply(conversation)
            text, thinking = prose.split_thinking(storable(reply.text))
            reasoning = storable(reply.reasoning) + thinking
            if reply.reason == "done" and not reply.calls and prose.holds_a_call(begun + text, names):
                reply.reason = "as_text"
            if text.strip():
                yield Text(text)
            if reply.reason == "refused":
                return End(Outcome.ERROR, f"The model refused: {one_line(reply.detail, 400)}")
            if reply.reason == "unknown":
                return End(
                    Outcome.CUT_OFF, f"The model stopped for an unknown reason: {one_line(reply.detail)}"
                )
            if reply.reason == "done" and reply.calls:
                turn = Turn(text, reasoning=reasoning, blocks=reply.blocks, given=reply.given)
                yield from self._act(reply.calls, turn, tools)
                conversation.add(turn)
                setbacks, begun = 0, ""
                continue
            if reply.reason == "done" and text.strip():
                # What an earlier reply began may turn out to have been a thought.
                return End(Outcome.FINISHED, prose.split_thinking(begun + storable(reply.text))[0].strip())
            note, failure = _SETBACKS[reply.reason]
            setbacks += 1
            # Models often fall silent after their last tool; one that has done nothing gets no reminder.
            is_silent = reply.reason == "done" and not (conversation.turns or reasoning)
            if setbacks >= _MAX_SETBACKS or is_silent:
                if reply.reason == "garbled" and reply.detail:
                    failure += f" The server says: {one_line(reply.detail, 400)}"
                return End(Outcome.CUT_OFF, failure)
            begun = begun + text if reply.reason == "length" and not reply.calls else ""
            if note or text.strip():
                conversation.add(
                    Turn(text.strip() or "(No reply.)", note=note, reasoning=reasoning, given=reply.given)
                )

    def _reply(self, conversation: Conversation) -> Generator[Event, None, Reply]:
        waits = iter(RETRY_SECONDS if self._ids else ())
        conversation.fit()
        while True:
            try:
                reply = yield from self._ask(conversation)
                if reply.reason != "full":
                    return reply
                raise TooLong(
                    End(Outcome.ERROR, "The model's context is full. Lower dispatch.prompt_tokens.")
                )
            except Garbled as garbled:
                return Reply("garbled", garbled.end.text)
            except TooLong:
                if not conversation.shrink():
                    raise
            except Stop as stop:
                wait = _wait_for(stop.end, next(waits, None))
                if wait is None:
                    # No API says whether a model takes images; servers refuse them with 400, 404 or 500.
                    if stop.end.outage in (None, "setup", "overloaded") and conversation.withdraw_images():
                        continue
                    raise
                yield Pulse(f"{stop.end.text} Trying again in {clock.format_duration(wait)}.")
                time.sleep(wait)

    def _act(self, calls: list[RawCall], turn: Turn, tools: Sequence[Tool]) -> Iterator[Event]:
        for raw in calls:
            arguments = _parse(raw.arguments)
            call = ToolCall(self._unique(raw.id), storable(raw.name) or "unnamed", arguments or {})
            yield call
            if arguments is None:
                problem = f"The arguments must be one JSON object, not: {one_line(raw.arguments)}"
                result = ToolResult(call.id, problem, ok=False)
            elif call.name == self._subagent.name and self._subagent in tools:
                yield SubagentStart(call.id)
                result = yield from self._delegate(call)
            else:
                result = self._tools.call(call)
            yield result
            turn.calls.append(call)
            turn.results.append(result)

    def _delegate(self, call: ToolCall) -> Generator[Event, None, ToolResult]:
        try:
            given = checked_input(self._subagent, call.input)
            instructions = str(self._subagent.function(given))
            end = yield from self._converse(
                [instructions], _SUBAGENT_TASK + given["task"], self._tools.offered
            )
        except (ArcError, OSError) as error:
            end = End(Outcome.ERROR, str(error))
        except Stop as stop:
            end = stop.end
            if end.outcome == Outcome.OUTAGE:
                yield ToolResult(call.id, end.text, ok=False)
                raise
        return ToolResult(
            call.id, keep_ends(end.text, MAX_OUTPUT_CHARACTERS), end.outcome == Outcome.FINISHED
        )

    def _unique(self, given: str) -> str:
        """Some servers send no id, or the same one each time."""
        name, number = storable(given), len(self._ids)
        while not name or name in self._ids:
            name, number = f"call{number:05}", number + 1
        self._ids.add(name)
        return name


def _wait_for(end: End, pause: float | None) -> float | None:
    """Seconds until another try, never before a stated reset; None if the run should end."""
    if pause is None or end.outage not in ("rate_limit", "overloaded", "network"):
        return None
    stated = -clock.seconds_since(end.resume_at) if end.resume_at else 0.0
    return max(pause, stated) if stated <= _MAX_STATED_WAIT else None


def _parse(arguments: str) -> dict[str, Any] | None:
    """The arguments, if they are an object that can be sent back and stored."""
    try:
        value = json.loads(arguments.strip() or "{}", strict=False)
        if isinstance(value, str):
            value = json.loads(value, strict=False)
        value = json.loads(storable(json.dumps(value, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and _is_shallow(value, _MAX_NESTING) else None


def _is_shallow(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_is_shallow(each, levels - 1) for each in inner)
