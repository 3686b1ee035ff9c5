"""Telegram, through its Bot API: https://core.telegram.org/bots/api."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from arc.http import Http, HttpError
from arc.messages.chats.protocol import (
    BadToken,
    Batch,
    Channel,
    ChannelError,
    File,
    Message,
    Post,
    Rate,
    Reading,
    Refused,
    Rival,
    Span,
)
from arc.text import utf16_units

MAX_UNITS = 4096
# Telegram ignores the styles beyond this many.
MAX_ENTITIES = 100
_ENTITIES = {"strike": "strikethrough"}
_UNREADABLE = {
    "voice": "a voice note",
    "audio": "a sound file",
    "video": "a video",
    "video_note": "a video",
    "animation": "an animation",
    "sticker": "a sticker",
    "poll": "a poll",
    "contact": "a contact",
    "dice": "a die",
    "story": "a story",
    "checklist": "a checklist",
    "game": "a game",
    "giveaway": "a giveaway",
    "invoice": "an invoice",
    "paid_media": "paid media",
}

Object = dict[str, Any]


class Telegram(Channel):
    TOKENS = {"token": "TELEGRAM_BOT_TOKEN"}  # noqa: RUF012
    TOKEN_HELP = "In Telegram, send /newbot to @BotFather, which answers with one."
    has_buttons = True

    def check(self) -> str:
        name = f"@{self._call('getMe')['username']}"
        if self._call("getWebhookInfo").get("url"):
            raise Rival(f"{name} has a webhook, which takes its messages. Give Arc a bot of its own.")
        return name

    def receive(self, reading: Reading) -> Batch:
        """Asking from an offset confirms all before it. Then none is kept: after a quiet week, ids start anew."""
        asked: Object = {"timeout": int(reading.wait), "allowed_updates": ["message", "callback_query"]}
        if reading.position:
            asked["offset"] = int(reading.position)
        updates = self._call("getUpdates", asked, timeout=reading.wait + 15)
        messages = [message for update in updates if (message := self._read(update))]
        return Batch(messages, str(updates[-1]["update_id"] + 1) if updates else "", has_more=bool(updates))

    def _ref(self, message: Object) -> str:
        """A private chat's id is the person's, and each bot counts its messages from 1."""
        return f"{self.tokens['token'].partition(':')[0]}:{message['message_id']}"

    def _read(self, update: Object) -> Message | None:
        press = update.get("callback_query")
        message = press.get("message") if press else update.get("message")
        sender = (press or message or {}).get("from")
        if not message or not sender or sender.get("is_bot") or message.get("sender_chat"):
            return None
        chat, topic = (
            message["chat"],
            message.get("message_thread_id") if message.get("is_topic_message") else None,
        )
        read = Message(str(chat["id"]), self._ref(message), str(sender["id"]))
        read = read._replace(is_direct=chat["type"] == "private", topic=topic and str(topic))
        if press:
            return read._replace(ref=f"press:{press['id']}", text=press.get("data", ""), press=press["id"])
        unreadable = next((name for field, name in _UNREADABLE.items() if field in message), "")
        read = read._replace(sent_at=message["date"], files=list(_files(message)), unreadable=unreadable)
        if message.get("forward_origin") or message.get("via_bot"):
            read = read._replace(forwarded=_text(message))
        else:
            read = read._replace(text=_text(message))
        # In a forum, each message counts as a reply to its topic's first.
        if (earlier := message.get("reply_to_message")) and earlier["message_id"] != topic:
            read = read._replace(reply_to=self._ref(earlier), quoted=_text(earlier))
        elif quote := message.get("quote"):
            read = read._replace(quoted=quote["text"])
        # What is left is the service's own news, such as a pinned message.
        return read if read.text or read.forwarded or read.files or unreadable else None

    def acknowledge(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if message.press:
                # It only ends the button's spinner, and is refused after some seconds.
                with suppress(ChannelError):
                    self._call("answerCallbackQuery", {"callback_query_id": message.press})

    def download(self, file: File, max_bytes: int) -> bytes:
        path = self._call("getFile", {"file_id": file.handle})["file_path"]
        try:
            address = f"{self.settings.api_url}/file/bot{self.tokens['token']}/{path}"
            return Http(timeout=120, max_bytes=max_bytes).get(address).content
        except HttpError as error:
            raise self._failure(error) from None

    def fits(self, spans: Sequence[Span]) -> bool:
        size = sum(utf16_units(span.text) for span in spans)
        return size <= MAX_UNITS and sum(len(span.styles) for span in spans) <= MAX_ENTITIES

    def send(self, post: Post) -> str:
        """Styles go as entities beside the text, so no character of it is read as markup."""
        asked = _place(post.address, post.topic)
        if post.file_name:
            return self._ref(self._call("sendDocument", asked, file=(post.file_name, post.data), timeout=120))
        asked |= {"text": post.text, "link_preview_options": {"is_disabled": True}}
        if entities := list(_entities(post.spans)):
            asked["entities"] = entities
        if post.buttons:
            row = [{"text": label, "callback_data": command} for label, command in post.buttons]
            asked["reply_markup"] = {"inline_keyboard": [row]}
        return self._ref(self._call("sendMessage", asked))

    def direct_address(self, owner: str) -> str:
        return owner

    def rates(self, address: str) -> Sequence[Rate]:
        """About one a second in a chat, and twenty a minute in a group."""
        return [Rate(3, 3), Rate(20, 60)] if address.startswith("-") else [Rate(3, 3)]

    def show_working(self, address: str, topic: str | None) -> None:
        self._call("sendChatAction", {**_place(address, topic), "action": "typing"}, timeout=3)

    def _call(
        self,
        method: str,
        asked: Object | None = None,
        *,
        file: tuple[str, bytes] | None = None,
        timeout: float = 20,
    ) -> Any:
        if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", self.tokens["token"]):
            raise BadToken(f"The token is not of the form 123456:ABC-def. {self.TOKEN_HELP}")
        address = f"{self.settings.api_url}/bot{self.tokens['token']}/{method}"
        body = _multipart(asked or {}, file) if file else {"json": asked or {}}
        try:
            return Http(timeout=timeout).post(address, **body).json(dict)["result"]
        except HttpError as error:
            raise self._failure(error) from None

    def _failure(self, error: HttpError) -> ChannelError:
        """The client's own words name the address, which holds the token."""
        answer: Object = {}
        with suppress(HttpError):
            answer = error.response.json(dict) if error.response else {}
        said = answer.get("description") or re.sub(r"^(GET |POST )?\S+ ", "", str(error))
        if error.status in (401, 404):
            return BadToken(f"Telegram does not accept the token ({said}). {self.TOKEN_HELP}")
        if error.status == 409:
            fix = "Stop the other one, or give Arc a bot of its own."
            return Rival(f"A second poller or a webhook takes this bot's messages ({said}). {fix}")
        if error.status in (400, 403, 413):
            return Refused(f"Telegram refused: {said}")
        wait = answer.get("parameters", {}).get("retry_after") or error.retry_after
        maybe_sent = error.maybe_sent and error.status != 503
        return ChannelError(f"Telegram failed: {said}", maybe_sent=maybe_sent, retry_after=wait)


def _place(address: str, topic: str | None) -> Object:
    return {"chat_id": int(address), **({"message_thread_id": int(topic)} if topic else {})}


def _entities(spans: Sequence[Span]) -> Iterator[Object]:
    offset = 0
    for span in spans:
        for style in span.styles:
            yield {"type": _ENTITIES.get(style, style), "offset": offset, "length": utf16_units(span.text)}
        offset += utf16_units(span.text)


def _text(message: Object) -> str:
    """With the addresses that hide behind its words, and a shared place."""
    lines = [message.get("text") or message.get("caption")]
    entities = message.get("entities") or message.get("caption_entities") or ()
    lines += [entity["url"] for entity in entities if entity["type"] == "text_link"]
    if place := message.get("location"):
        lines.append(f"Location: {place['latitude']}, {place['longitude']}")
    return "\n".join(filter(None, lines))


def _files(message: Object) -> Iterator[File]:
    if sizes := message.get("photo"):
        yield File("photo.jpg", sizes[-1]["file_id"], sizes[-1].get("file_size", 0))
    if (document := message.get("document")) and "animation" not in message:
        yield File(document.get("file_name") or "file", document["file_id"], document.get("file_size", 0))


def _multipart(fields: Object, file: tuple[str, bytes]) -> Object:
    import httpx2

    form = httpx2.Request("POST", "http://form", data=fields, files={"document": file})
    return {"content": form.read(), "headers": {"content-type": form.headers["content-type"]}}


CHANNEL = Telegram
