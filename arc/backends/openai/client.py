"""Asking an OpenAI-style server, and learning from its refusals which API and which fields it takes."""

import json
import os
import re
from collections.abc import Generator, Iterator
from typing import Any

from arc.backends import outages, provider_errors, wire
from arc.backends.bill import Bill
from arc.backends.conversation import Conversation
from arc.backends.events import Event, Pulse, Usage
from arc.backends.loop import Reply
from arc.backends.openai import chat, responses
from arc.backends.request import Endpoint
from arc.text import estimate_tokens, one_line

# Azure has an address for each deployment's chat, and one for all responses.
_DEPLOYMENT = re.compile(r"(?<=/openai)/deployments/([^/?]+)")
_NEEDS_RESPONSES = r"/responses\b|responses api|chatcompletion operation does not work|not a chat model"
_NOT_TAKEN = r"unsupported|not supported|unknown|unrecognized|unexpected|extra|not permitted|not allowed"
# Fields without which a request means the same.
_OPTIONAL = ("stream_options", "cache_control", "include", "store")


class Client:
    def __init__(self, endpoint: Endpoint, model: str, longest: int, api: str, key_name: str) -> None:
        self._url, self._model, self._longest, self._key_name = endpoint.url, model, longest, key_name
        self._headers = endpoint.signed(os.environ)
        self._api, self._uses_responses = api, api == "responses"
        self._chat_fields: dict[str, Any] = {"max_tokens": longest}
        # Fields of a request or of its messages that this server has refused.
        self._left_out: set[str] = set()
        self._bill = Bill()

    def ask(self, talk: Conversation) -> Generator[Event, None, Reply]:
        self._model = self._model or self._only_model()
        answer = self._post(talk)
        reader = responses.Reader() if self._uses_responses else chat.Reader()
        failure: outages.Stop | None = None
        try:
            for chunk in _chunks(answer):
                if error := reader.add(chunk):
                    failure = outages.refused(200, {}, error, self._key_name)
                    break
                if _is_progress(chunk):
                    yield Pulse()
            reply = None if failure else reader.reply()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            failure, reply = outages.cut_off("The model's reply could not be read."), None
        finally:
            answer.close()
        if reader.begun:
            yield self._usage(reader.usage, reader.written, answer, talk)
        if reply is None:
            raise failure or outages.cut_off()
        if not reply.calls:
            is_counted = _count(reader.usage, "completion_tokens", "output_tokens") > 0
            provider_errors.refuse_as_answer(reply.text, is_counted=is_counted, has_begun=bool(talk.turns))
        return reply

    def _only_model(self) -> str:
        if deployment := _DEPLOYMENT.search(self._url):
            return deployment[1]
        answer = wire.send(wire.join(self._url, "models"), self._headers, timeout=30)
        body = wire.accepted(answer, self._key_name).body()
        listed = body.get("data") if isinstance(body, dict) else None
        names = [str(entry["id"]) for entry in listed or [] if isinstance(entry, dict) and "id" in entry]
        if len(names) != 1:
            offer = one_line(", ".join(names)) or "none"
            raise outages.outage("setup", f"Set the model's name in arc.toml. The server offers: {offer}.")
        return names[0]

    def _post(self, talk: Conversation) -> wire.Answer:
        while True:
            url, body = self._request(talk)
            answer = wire.send(url, self._headers, body)
            if answer.status not in (400, 404, 405, 422):
                return wire.accepted(answer, self._key_name)
            refusal = answer.body()
            if not self._learn(answer.status, refusal, body):
                raise outages.refused(answer.status, answer.headers, refusal, self._key_name)

    def _request(self, talk: Conversation) -> tuple[str, dict[str, Any]]:
        if self._uses_responses:
            url = wire.join(_DEPLOYMENT.sub("", self._url), "responses")
            body = {**responses.request(talk), "max_output_tokens": self._longest}
        else:
            url = wire.join(self._url, "chat/completions")
            body = {**chat.request(talk, self._model, self._left_out), **self._chat_fields}
        if "anthropic/" in self._model.lower():
            # Gateways cache a prompt for Claude only when asked.
            body["cache_control"] = {"type": "ephemeral"}
        taken = {name: value for name, value in body.items() if name not in self._left_out}
        return url, {"model": self._model, "stream": True, **taken}

    def _learn(self, status: int, refusal: object, body: dict[str, Any]) -> bool:
        """Change what the server objects to. False if nothing can be changed; each change is made only once."""
        error = outages.error_fields(refusal)
        words = json.dumps(error).lower()
        is_about_effort = not self._uses_responses and "reasoning_effort" in words
        if self._api == "auto" and (is_about_effort or re.search(_NEEDS_RESPONSES, words)):
            self._api, self._uses_responses = "tried", True
            return True
        if self._api == "tried" and status in (404, 405):
            # A gateway passed the provider's advice on, and has no such route itself.
            self._api, self._uses_responses = "chat", False
            return True
        if is_about_effort and "reasoning_effort" not in body:
            self._chat_fields["reasoning_effort"] = "none"
            return True
        # Most servers know only the old name, and OpenAI's reasoning models only the new one.
        is_renamed = (error.get("code"), error.get("param")) == ("unsupported_parameter", "max_tokens")
        if "max_tokens" in body and (is_renamed or re.search(r"use .?max_completion_tokens", words)):
            self._chat_fields["max_completion_tokens"] = self._chat_fields.pop("max_tokens")
            return True
        optional = {
            *(name for name in _OPTIONAL if name in body),
            *chat.returned_fields(body),
        } - self._left_out
        named = {name for name in optional if re.search(rf"\b{re.escape(name.lower())}\b", words)}
        if named and re.search(_NOT_TAKEN, words):
            self._left_out |= named
            return True
        return False

    def _usage(self, counts: dict[str, Any], reply: str, answer: wire.Answer, talk: Conversation) -> Usage:
        """The server's counts, or estimates where the reply broke off or the server gives none."""
        counted = _count(counts, "prompt_tokens", "input_tokens")
        prompt = counted or talk.tokens
        # Gemini counts its thinking in the total alone.
        rest = _count(counts, "total_tokens") - counted if counted else 0
        output = max(_count(counts, "completion_tokens", "output_tokens"), rest) or estimate_tokens(reply)
        details = counts.get("prompt_tokens_details") or counts.get("input_tokens_details")
        cached = _count(details, "cached_tokens") or _count(
            counts, "prompt_cache_hit_tokens", "cached_tokens"
        )
        read = min(cached, prompt)
        stored = _count(details, "cache_write_tokens") or _count(counts, "cache_creation_input_tokens")
        written = min(stored, prompt - read)
        talk.calibrate(prompt)
        total = self._bill.add(counts, answer.headers)
        return Usage(prompt - read - written, output, read, written, self._model, total, begins_reply=True)


def _is_progress(chunk: dict[str, Any] | None) -> bool:
    """A gateway's keep-alives are not, or a model that hangs behind it would never count as silent."""
    if chunk and "type" in chunk and "choices" not in chunk:
        return chunk["type"] not in ("keepalive", "ping", "response.in_progress")
    pieces = [choice.get("delta") or {} for choice in (chunk or {}).get("choices") or []]
    return any(value for piece in pieces for name, value in piece.items() if name != "role")


def _count(counts: object, *names: str) -> int:
    """The first of these counts that is given."""
    values = [counts.get(name) for name in names] if isinstance(counts, dict) else []
    return next((value for value in values if isinstance(value, int) and value > 0), 0)


def _chunks(answer: wire.Answer) -> Iterator[dict[str, Any] | None]:
    """The reply's pieces. None follows one that came whole, since some servers name no reason for its end."""
    if answer.is_whole:
        yield dict(answer.body())
        yield None
        return
    for data in answer.events():
        if data == "[DONE]":
            yield None
            return
        yield dict(json.loads(data))
