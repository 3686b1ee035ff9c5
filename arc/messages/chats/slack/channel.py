"""Slack as a channel. Its history is what counts; Socket Mode adds speed, and buttons."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from arc.errors import ArcError
from arc.http import Http, HttpError
from arc.messages.chats.protocol import (
    BadToken,
    Batch,
    Channel,
    ChannelError,
    File,
    Message,
    Post,
    Reading,
    Refused,
    Span,
)
from arc.messages.chats.slack import content
from arc.messages.chats.slack.api import TOKEN_HELP, Api, BadBlocks, Bot, Object, failure
from arc.messages.chats.slack.history import History

if TYPE_CHECKING:
    from arc.messages.chats.slack.socket_mode import Socket

SCOPES = (
    "channels:history",
    "channels:read",
    "chat:write",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "im:write",
    "mpim:history",
    "mpim:read",
    "reactions:write",
)
# Slack allows about 50 calls of a method in a minute.
SECONDS_PER_CALL = 1.2
# Beside a socket, the history is read this often for what the socket missed. One that failed is tried as often.
SWEEP_SECONDS = 60
_APP_TOKEN_HELP = (
    "It begins with xapp-, and is made under Basic Information with the scope connections:write."
)


class Slack(Channel):
    TOKENS = {"token": "SLACK_BOT_TOKEN", "app_token": "SLACK_APP_TOKEN"}  # noqa: RUF012
    TOKEN_HELP = TOKEN_HELP
    PREFIX = "!"
    POSITION_NAMES_ACCOUNT = True

    def __init__(self, settings: Any, tokens: Mapping[str, str]) -> None:
        super().__init__(settings, tokens)
        self._api = Api(settings.api_url, tokens["token"])
        self._socket: Socket | None = None
        self._socket_problem: str | None = None
        self._connect_at = self._sweep_at = self._limited_until = 0.0

    @cached_property
    def _bot(self) -> Bot:
        return self._api.bot()

    def check(self) -> str:
        return self._bot.name

    def problems(self) -> list[str]:
        found = []
        if lacking := [scope for scope in SCOPES if scope not in (self._bot.scopes or SCOPES)]:
            found.append(
                f"The Slack app lacks the scopes {', '.join(lacking)}; add them, and install it again."
            )
        if "app_token" in self.tokens:
            try:
                self._socket_address()
            except ChannelError as error:
                found.append(_without_socket(error))
        return found

    def _socket_address(self) -> str:
        try:
            return str(
                Api(self.settings.api_url, self.tokens["app_token"]).call("apps.connections.open")["url"]
            )
        except (BadToken, Refused):
            raise ChannelError(
                f"Slack does not accept the token SLACK_APP_TOKEN. {_APP_TOKEN_HELP}"
            ) from None

    def receive(self, reading: Reading) -> Batch:
        history = History(self._api, self._bot.id, reading)
        if reading.wait:
            self._keep_socket()
        pause, limit = 0.0, None
        if self._socket and time.monotonic() < max(self._sweep_at, self._limited_until):
            for payload in self._socket.take(reading.wait):
                if pressed := content.press(payload):
                    history.messages.append(pressed)
                elif payload.get("event", {}).get("type") == "message":
                    history.hear(payload["event"])
        else:
            calls, limit = self._api.calls, history.sweep()
            history.messages.sort(key=lambda each: each.sent_at or 0)
            pause = (self._api.calls - calls) * SECONDS_PER_CALL
            self._sweep_at = time.monotonic() + (0 if limit else max(pause, SWEEP_SECONDS))
            self._limited_until = time.monotonic() + (limit or 0)
        batch = Batch(history.messages, history.position, problem=self._socket_problem)
        return (
            batch._replace(has_more=True) if self._socket else batch._replace(pause=pause, retry_after=limit)
        )

    def _keep_socket(self) -> None:
        """Without one, Arc goes on by reading the history."""
        if self._socket and not self._socket.is_open:
            self.close()
        if self._socket or "app_token" not in self.tokens or time.monotonic() < self._connect_at:
            return
        from arc.messages.chats.slack.socket_mode import Socket

        try:
            self._socket, self._socket_problem, self._sweep_at = Socket(self._socket_address()), None, 0
        except ArcError as error:
            self._socket_problem, self._connect_at = _without_socket(error), time.monotonic() + SWEEP_SECONDS

    def acknowledge(self, messages: Sequence[Message]) -> None:
        """A bot can't be seen typing, so it marks the message that it is about to work on."""
        if self._socket:
            self._socket.confirm()
        asked = {each.address: each for each in messages if not (each.press or each.text.startswith("!"))}
        for message in asked.values():
            with suppress(ChannelError):
                self._api.call(
                    "reactions.add", 3, channel=message.address, timestamp=message.ref, name="eyes"
                )

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None

    def download(self, file: File, max_bytes: int) -> bytes:
        """The token goes along, so the address must be Slack's own."""
        asked, own = urlsplit(file.handle), urlsplit(self.settings.api_url)
        if asked.scheme != own.scheme or not f".{asked.netloc}".endswith(f".{own.netloc}"):
            raise Refused("it is not kept at Slack.")
        try:
            response = Http(headers=self._api.authorization, timeout=120, max_bytes=max_bytes).get(
                file.handle
            )
        except HttpError as error:
            raise failure(error) from None
        is_page = response.headers.get("content-type", "").startswith("text/html")
        if is_page and len(response.content) != file.size:
            raise Refused("Slack sent its sign-in page; the app needs the scope files:read.")
        return response.content

    def fits(self, spans: Sequence[Span]) -> bool:
        return content.fits(spans)

    def send(self, post: Post) -> str:
        if post.file_name:
            return self._send_file(post)
        asked: Object = {
            "channel": post.address,
            "thread_ts": post.topic,
            "text": content.escaped(post.spans),
        }
        asked |= {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        blocks = content.blocks(post, with_buttons="app_token" in self.tokens)
        with suppress(BadBlocks):
            return str(self._api.call("chat.postMessage", blocks=blocks, **asked)["ts"])
        return str(self._api.call("chat.postMessage", **asked)["ts"])

    def _send_file(self, post: Post) -> str:
        """Only the last of its three steps shows anything in the chat."""
        try:
            place = self._api.call(
                "files.getUploadURLExternal", filename=post.file_name, length=len(post.data)
            )
            Http(timeout=120).post(place["upload_url"], content=post.data)
        except HttpError as error:
            raise ChannelError(f"Slack did not take the file ({error.status or 'no answer'}).") from None
        except ChannelError as error:
            error.maybe_sent = False
            raise
        files = [{"id": place["file_id"], "title": post.file_name}]
        self._api.call(
            "files.completeUploadExternal", files=files, channel_id=post.address, thread_ts=post.topic
        )
        return str(place["file_id"])

    def find(self, post: Post) -> str | None:
        """A text is known by its block's id. A file appears some time after it was taken, so it stays in doubt."""
        if post.file_name:
            return super().find(post)
        is_doubtful = False
        for said in self._latest(post):
            if said.get("user") == self._bot.id:
                ids = [block.get("block_id", "") for block in said.get("blocks", ())]
                if post.key in ids:
                    return str(said["ts"])
                # Sent without blocks, it has only its words to be known by.
                has_key = any(len(each) == len(post.key) for each in ids)
                is_doubtful |= not has_key and content.unescaped(said.get("text", "")) == post.text
        return super().find(post) if is_doubtful else None

    def _latest(self, post: Post) -> Iterator[Object]:
        if not post.topic:
            yield from next(self._api.pages("conversations.history", "messages", channel=post.address))
            return
        for page in self._api.pages("conversations.replies", "messages", channel=post.address, ts=post.topic):
            yield from page

    def direct_address(self, owner: str) -> str:
        return str(self._api.call("conversations.open", users=owner)["channel"]["id"])


def _without_socket(error: ArcError) -> str:
    return f"Socket Mode is off, so buttons don't work: {error}"
