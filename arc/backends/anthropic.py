"""The Anthropic Messages API."""

import json
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from arc.backends import loop, outages, provider_errors
from arc.backends.bill import Bill
from arc.backends.conversation import Conversation, Turn
from arc.backends.events import End, Event, Pulse, ToolResult, Usage
from arc.backends.loop import RawCall, Reason, Reply
from arc.backends.request import ANTHROPIC_VARIABLES, Backend, Endpoint, Offer, Request, Tools
from arc.store.outcomes import Outcome
from arc.text import estimate_tokens, storable

DEFAULT_MODEL = "claude-sonnet-5-6"
# Every current model has at least this; a longer history would cost more on each step.
CONTEXT_TOKENS = 200_000

_REPLY_TOKENS = 32_000
_KEYS = ANTHROPIC_VARIABLES.keys
_MARKER = {"cache_control": {"type": "ephemeral"}}
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_REASONS: dict[str, Reason] = {
    "end_turn": "done",
    "stop_sequence": "done",
    "tool_use": "done",
    "max_tokens": "length",
    "pause_turn": "paused",
    "refusal": "refused",
    "model_context_window_exceeded": "full",
    "schema_enforcement_failed": "garbled",
}


def _endpoint(base_url: str, environment: Mapping[str, str]) -> Endpoint:
    keys = {"ANTHROPIC_API_KEY": ("x-api-key", ""), "ANTHROPIC_AUTH_TOKEN": ("authorization", "Bearer ")}
    if outages.bad_address(url := _address(base_url)):
        return Endpoint(url, keys, {})
    parts = urlsplit(url)
    root = parts.path.rstrip("/").removesuffix("/v1/messages").removesuffix("/v1")
    headers = {"anthropic-version": environment.get("ANTHROPIC_API_VERSION") or "2023-06-01"}
    for line in environment.get(ANTHROPIC_VARIABLES.headers, "").splitlines():
        name, colon, value = line.partition(":")
        if colon:
            headers[name.strip().lower()] = value.strip()
    return Endpoint(parts._replace(path=f"{root}/v1").geturl(), keys, headers)


def _address(base_url: str) -> str:
    return (base_url or os.environ.get(ANTHROPIC_VARIABLES.address) or "https://api.anthropic.com").strip()


def _missing(environment: Mapping[str, str]) -> str | None:
    return None if any(environment.get(name, "").strip() for name in _KEYS) else "Set ANTHROPIC_API_KEY."


def run(request: Request, tools: Tools) -> Iterator[Event]:
    url = _address(request.base_url)
    problems = [
        _missing(os.environ),
        outages.bad_address(url),
        *(outages.bad_key(k, os.environ) for k in _KEYS),
    ]
    if problem := next(filter(None, problems), None):
        yield End(Outcome.OUTAGE, problem, "setup")
        return

    endpoint = _endpoint(url, os.environ)
    window = request.context_tokens or CONTEXT_TOKENS
    longest = request.reply_tokens or min(_REPLY_TOKENS, window // 4)
    yield from loop.run(request, tools, partial(_ask, request, endpoint, longest, Bill()), window - longest)


def _ask(
    request: Request, endpoint: Endpoint, longest: int, bill: Bill, talk: Conversation
) -> Generator[Event, None, Reply]:
    from arc.backends import wire

    model, key_name = request.model or DEFAULT_MODEL, request.key_name or _KEYS[0]
    body = {"model": model, "max_tokens": longest, "stream": True, **_prompt(talk)}
    sent = wire.send(wire.join(endpoint.url, "messages"), endpoint.signed(os.environ), body)
    message, failure, reply = _Message(model), outages.cut_off(), None
    with closing(wire.accepted(sent, key_name)) as answer:
        try:
            yield from message.read(
                _as_events(answer.body()) if answer.is_whole else map(json.loads, answer.events())
            )
            if message.error:
                failure = outages.refused(200, answer.headers, message.error, key_name)
            elif message.stop.get("stop_reason"):
                reply = message.reply()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            failure = outages.cut_off("The model's reply could not be read.")
    if reply is None:
        yield from message.estimate_output()
        raise failure
    if (total := bill.add(message.usage, answer.headers)) is not None:
        yield Usage(total_usd=total)
    talk.calibrate(message.prompt_tokens)
    if not reply.calls:
        is_counted = bool(message.usage.get("output_tokens"))
        provider_errors.refuse_as_answer(reply.text, is_counted=is_counted, has_begun=bool(talk.turns))
    return reply


def _as_events(whole: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Some gateways don't stream."""
    if whole.get("error"):
        yield {**whole, "type": "error"}
    yield {"type": "message_start", "message": whole}
    for index, block in enumerate(whole["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
    yield {"type": "message_delta", "delta": whole}


def _prompt(talk: Conversation) -> dict[str, Any]:
    system = [_text(part) for part in talk.system]
    # Four markers are allowed: these three, and one that moves along with the conversation.
    for block in system[:2] + system[-1:]:
        block.update(_MARKER)
    messages: list[dict[str, Any]] = [{"role": "user", "content": [_text(talk.opening)]}]
    for turn in talk.turns:
        messages.append({"role": "assistant", "content": _said(turn)})
        if answer := _answer(turn):
            messages.append({"role": "user", "content": answer})
    messages[-1]["content"][-1].update(_MARKER)
    tools = [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in talk.tools]
    return {"messages": messages, "tools": tools, **({"system": system} if system else {})}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _said(turn: Turn) -> list[dict[str, Any]]:
    uses: Iterator[dict[str, Any]] = (
        {"type": "tool_use", "id": c.id, "name": c.name, "input": c.input} for c in turn.calls
    )
    given = [{key: value for key, value in block.items() if key != "partial_json"} for block in turn.blocks]
    blocks = [{**block, **next(uses)} if block["type"] == "tool_use" else block for block in given]
    return [b for b in blocks or [_text(turn.text), *uses] if b["type"] != "text" or b["text"].strip()]


def _answer(turn: Turn) -> list[dict[str, Any]]:
    results = [
        {
            "type": "tool_result",
            "tool_use_id": result.id,
            "content": _content(result),
            "is_error": not result.ok,
        }
        for result in turn.results
    ]
    return [*results, _text(turn.note)] if turn.note else results


def _content(result: ToolResult) -> str | list[dict[str, Any]]:
    if not result.images:
        return result.output
    sources = [{"type": "base64", "media_type": i.media_type, "data": i.base64} for i in result.images]
    return [_text(result.output), *({"type": "image", "source": source} for source in sources)]


class _Message:
    """A reply, put together from raw events. Malformed tool input stays as it came."""

    def __init__(self, model: str) -> None:
        self.error: dict[str, Any] | None = None
        self.usage: dict[str, Any] = {}
        self.stop: dict[str, Any] = {}
        self._model = model
        self._blocks: dict[int, dict[str, Any]] = {}
        self._counts = dict.fromkeys(_COUNTS, 0)

    @property
    def prompt_tokens(self) -> int:
        return sum(self._counts.values()) - self._counts["output_tokens"]

    def read(self, events: Iterable[dict[str, Any]]) -> Iterator[Event]:
        for event in events:
            match event.get("type"):
                case "message_start":
                    self._model = event["message"].get("model") or self._model
                    yield from self._count(event["message"].get("usage") or {})
                case "content_block_start":
                    self._blocks[event["index"]] = event["content_block"]
                case "content_block_delta":
                    block = self._blocks[event["index"]]
                    for key in {"text", "thinking", "signature", "partial_json"} & set(event["delta"]):
                        block[key] = (block.get(key) or "") + event["delta"][key]
                    if citation := event["delta"].get("citation"):
                        block["citations"] = [*(block.get("citations") or []), citation]
                    yield Pulse()
                case "error":
                    self.error = event
                    return
                case "message_stop":
                    return
                case "message_delta":
                    self.stop = event["delta"]
                    yield from self._count(event.get("usage") or {})

    def estimate_output(self) -> Iterator[Event]:
        """A broken reply is paid for too, though its count never came."""
        written = self._joined("text") + self._joined("thinking") + self._joined("partial_json")
        return self._count({"output_tokens": estimate_tokens(written)})

    def reply(self) -> Reply:
        blocks = [{**b, "text": storable(b["text"])} if "text" in b else b for b in self._blocks.values()]
        calls = [
            RawCall(
                b.get("id") or "",
                b.get("name") or "",
                b.get("partial_json") or json.dumps(b.get("input", {})),
            )
            for b in blocks
            if b["type"] == "tool_use"
        ]
        said = self.stop["stop_reason"]
        reason = "garbled" if said == "tool_use" and not calls else _REASONS.get(said, "unknown")
        details = self.stop.get("stop_details") or {}
        detail = details.get("explanation") or details.get("category") or said
        return Reply(reason, detail, self._joined("text"), calls, self._joined("thinking"), blocks)

    def _joined(self, key: str) -> str:
        return "".join(block.get(key) or "" for block in self._blocks.values())

    def _count(self, totals: dict[str, Any]) -> Iterator[Event]:
        """The API's counts are running totals, and a `Usage` is what they grew by."""
        self.usage |= totals
        is_first = not any(self._counts.values())
        more = {name: max((totals.get(name) or 0) - self._counts[name], 0) for name in _COUNTS}
        self._counts = {name: self._counts[name] + more[name] for name in _COUNTS}
        if any(more.values()):
            fresh, output, read, written = more.values()
            yield Usage(fresh, output, read, written, self._model, begins_reply=is_first)


BACKEND = Backend(
    run,
    missing=lambda model, environment: _missing(environment),
    environment=("ANTHROPIC_*", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    context_tokens=CONTEXT_TOKENS,
    offer=Offer("the Anthropic API, with a key"),
    default_model=DEFAULT_MODEL,
    endpoint=_endpoint,
    variables=ANTHROPIC_VARIABLES,
)
