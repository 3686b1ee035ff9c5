"""The content of Slack's messages: writing Arc's, and reading a person's."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from arc.messages.chats.protocol import File, Message, Post, Span
from arc.messages.chats.slack.api import Object
from arc.messages.chats.typed import split_quotes
from arc.text import utf16_units

# Slack cuts or splits a text of more than 4,000.
MAX_UNITS = 3900
MAX_SPANS = 200
_SAID = (None, "file_share", "thread_broadcast", "me_message")
_UNREADABLE = {"audio": "a voice note or sound file", "video": "a video"}


def escaped(spans: Sequence[Span]) -> str:
    """Without `<`, nothing in a text is a mention."""
    return html.escape("".join(span.text for span in spans), quote=False)


def fits(spans: Sequence[Span]) -> bool:
    return utf16_units(escaped(spans)) <= MAX_UNITS and len(spans) <= MAX_SPANS


def blocks(post: Post, *, with_buttons: bool) -> list[Object]:
    """Rich text has its styles beside the words, so none is read as markup. The block's id is the post's key."""
    parts = [
        {
            "type": "rich_text_preformatted" if is_pre else "rich_text_section",
            "elements": [element for span in spans for element in _elements(span)],
        }
        for is_pre, spans in groupby(post.spans, lambda span: "pre" in span.styles)
    ]
    found: list[Object] = [{"type": "rich_text", "block_id": post.key, "elements": parts}]
    if with_buttons and post.buttons:
        row = [
            {
                "type": "button",
                "text": {"type": "plain_text", "text": label},
                "action_id": label,
                "value": command,
            }
            for label, command in post.buttons
        ]
        found.append({"type": "actions", "elements": row})
    return found


def _elements(span: Span) -> Iterator[Object]:
    styles = {style: True for style in span.styles if style != "pre"}
    style = {"style": styles} if styles else {}
    for place, text in enumerate(re.split(r"(https?://[^\s<>|]*[\w/=])", span.text)):
        if place % 2:
            yield {"type": "link", "url": text, **style}
        elif text:
            yield {"type": "text", "text": text, **style}


def unescaped(text: str) -> str:
    """As it was typed, with the address that hides behind a link's words."""
    text = re.sub(r"<([^<>|]*)(?:\|([^<>]*))?>", _link, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _link(found: re.Match[str]) -> str:
    address, words = found[1], found[2]
    if address.startswith(("@", "#", "!")):
        return address[0].replace("!", "@") + (words or address[1:]).lstrip("@")
    if not words or words in (address, re.sub(r"^\w+:(//)?", "", address)):
        return words or address
    return f"{words} ({address})"


def read(address: str, said: Object, bot: str, *, is_direct: bool) -> Message | None:
    """None for an edit, a link's preview, a bot's message or Slack's own news."""
    if said.get("subtype") not in _SAID or said.get("bot_id") or said.get("user") in (None, bot, "USLACKBOT"):
        return None
    text, quoted = split_quotes(unescaped(re.sub(rf"<@{bot}(\|[^<>]*)?>[:,]? ?", "", said.get("text", ""))))
    shared = [
        each for each in said.get("attachments", ()) if each.get("is_share") or each.get("is_msg_unfurl")
    ]
    forwarded = "\n\n".join(filter(None, [quoted, *(unescaped(each.get("text", "")) for each in shared)]))
    files, unreadable = [], ""
    for file in (file for each in (said, *shared) for file in each.get("files", ())):
        if kind := _UNREADABLE.get(file.get("mimetype", "").partition("/")[0]):
            unreadable = kind
        elif file.get("is_external") or "url_private" not in file:
            unreadable = "a file that is not kept in this workspace"
        else:
            files.append(File(file.get("name") or "file", file["url_private"], file.get("size", 0)))
    if not (text or forwarded or files or unreadable):
        unreadable = "a message without words"
    topic = topic_of(said)
    message = Message(address, said["ts"], said["user"], text, is_direct, float(said["ts"]), reply_to=topic)
    return message._replace(topic=topic, forwarded=forwarded, files=files, unreadable=unreadable)


def topic_of(said: Object) -> str | None:
    """A thread's first message names itself."""
    return None if said.get("thread_ts") == said.get("ts") else said.get("thread_ts")


def press(payload: Object) -> Message | None:
    if payload.get("type") != "block_actions" or "channel" not in payload:
        return None
    action, address = payload["actions"][0], payload["channel"]["id"]
    ref, topic = f"press:{action['action_ts']}", topic_of(payload.get("message", {}))
    pressed = Message(address, ref, payload["user"]["id"], action.get("value", ""), address.startswith("D"))
    return pressed._replace(topic=topic, press=ref)
