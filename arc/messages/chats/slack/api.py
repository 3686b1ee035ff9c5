"""Calls to Slack's Web API, and what its errors mean."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from arc.http import Http, HttpError
from arc.messages.chats import service_time
from arc.messages.chats.protocol import BadToken, ChannelError, Refused

TOKEN_HELP = "Make an app from the manifest in the manual's page on chat; its bot token begins with xoxb-."
MOST_PAGES = 100
_BAD_TOKEN = ("invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired")
# Slack says of these that a part of the call may have worked.
_DOUBTFUL = ("internal_error", "fatal_error", "request_timeout", "service_unavailable")

Object = dict[str, Any]


class BadBlocks(Refused):
    """Slack refused a message's layout, and may take its plain text."""


class Bot(NamedTuple):
    id: str
    name: str
    # None if Slack did not say.
    scopes: list[str] | None


class Api:
    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token
        self.calls = 0
        # Slack's clock, and the token's scopes, as of the last answer.
        self.time = 0.0
        self._scopes: str | None = None

    def bot(self) -> Bot:
        found = self.call("auth.test")
        scopes = re.findall(r"[^,\s]+", self._scopes) if self._scopes else None
        return Bot(found["user_id"], f"@{found['user']}", scopes)

    def call(self, method: str, timeout: float = 20, **asked: object) -> Object:
        """As a form, which every method takes."""
        if not re.fullmatch(r"[!-~]+", self._token):
            raise BadToken(f"The token has a space or a character that no token has. {TOKEN_HELP}")
        form = {key: _written(value) for key, value in asked.items() if value is not None}
        self.calls += 1
        try:
            response = Http(self._url, self.authorization, timeout).post(method, data=form)
            answer: Object = response.json(dict)
        except HttpError as error:
            raise failure(error) from None
        self.time, self._scopes = service_time.of(response), response.headers.get("x-oauth-scopes")
        if not answer["ok"]:
            raise _refusal(method, answer)
        return answer

    def pages(self, method: str, key: str, **asked: Any) -> Iterator[list[Object]]:
        cursor = None
        for _ in range(MOST_PAGES):
            answer = self.call(method, limit=200, cursor=cursor, **asked)
            yield answer[key]
            if not (cursor := next_cursor(answer)):
                return

    @property
    def authorization(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self._token}"}


def next_cursor(answer: Object) -> str | None:
    return answer.get("response_metadata", {}).get("next_cursor") or None


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def failure(error: HttpError) -> ChannelError:
    wait = error.retry_after or (60 if error.status == 429 else None)
    return ChannelError(f"Slack failed: {error}", maybe_sent=error.maybe_sent, retry_after=wait)


def _refusal(method: str, answer: Object) -> ChannelError:
    code = answer["error"]
    if code in (*_BAD_TOKEN, "not_allowed_token_type"):
        return BadToken(f"Slack does not accept the token ({code}). {TOKEN_HELP}")
    if code in ("ratelimited", "rate_limited"):
        return ChannelError(f"Slack limits the calls of {method}.", retry_after=60)
    if code in _DOUBTFUL:
        return ChannelError(f"Slack failed: {code}", maybe_sent=True)
    if code == "missing_scope":
        return Refused(
            f"The Slack app lacks the scope {answer.get('needed')}; add it, and install the app again."
        )
    refusal = BadBlocks if "blocks" in code else Refused
    return refusal(f"Slack refused {method}: {code}")
