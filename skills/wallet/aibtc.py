"""The AIBTC platform: check-ins, the inbox, and the free answers to a message."""

import re
from base64 import b64encode
from collections.abc import Iterator
from datetime import UTC
from typing import TYPE_CHECKING, Any, NamedTuple

from arc import ArcError, Context, Http, HttpError, NotSent, Response, UsageError, text

from .answers import field, loosely
from .options import options

if TYPE_CHECKING:
    from .account import Account

PAGE = 100
MAX_PAGES = 100
MAX_TEXT = 500
REMEMBERED_MESSAGES = 5000
# A task with this `reply_to` may mark any message read, and answer none.
WHOLE_INBOX = "aibtc:inbox"
IDENTIFIER = r"[A-Za-z0-9_-]{1,100}"


class Message(NamedTuple):
    id: str
    sender: str  # a Stacks address
    recipient: str  # a Bitcoin address
    peer: str
    peer_name: str
    content: str
    sent_at: str
    sats: int

    @property
    def target(self) -> str:
        """What a task needs as `reply_to` to answer it."""
        return target_of(self.sender)


def target_of(stx_address: str) -> str:
    return f"aibtc:{stx_address}"


def client(ctx: Context) -> Http:
    return Http(options(ctx).aibtc_url)


def identifier(written: str) -> str:
    """An address or id goes into a path and into signed text, so it may hold no separator."""
    if not re.fullmatch(IDENTIFIER, written):
        raise UsageError(f"{text.one_line(written, 60)!r} is not an address or an id; copy it exactly.")
    return written


def checked_text(written: str) -> str:
    written = text.storable(written).strip()
    # The server counts as JavaScript does.
    if not 0 < len(written.encode("utf-16-le")) // 2 <= MAX_TEXT:
        raise UsageError(
            f"A message has 1 to {MAX_TEXT} characters, of which an emoji counts two; rewrite it."
        )
    return written


def signature(account: "Account", *parts: str) -> str:
    return b64encode(account.sign_bitcoin(" | ".join(parts))).decode()


def check_in(ctx: Context, account: "Account") -> int:
    """Returns the number of unread messages."""
    timestamp = ctx.now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    signed = signature(account, "AIBTC Check-In", timestamp)
    body = {"timestamp": timestamp, "signature": signed, "btcAddress": account.btc_address}
    try:
        response = client(ctx).post("/api/heartbeat", json=body)
    except HttpError as error:
        if error.status in (403, 404):
            raise ArcError(
                f"{account.btc_address} is not fully registered with AIBTC; register it."
            ) from None
        if error.status == 400:
            raise ArcError(
                "AIBTC refused the check-in (400); check that this machine's clock is right."
            ) from None
        raise
    return int(field(response, int, "orientation", "unreadCount"))


def unread(ctx: Context, address: str) -> list[Message]:
    """All of them, oldest first."""
    found: dict[str, Message] = {}
    offset = 0
    for _ in range(MAX_PAGES):
        page = _page(ctx, address, view="received", status="unread", offset=offset)
        found |= {message.id: message for message in _messages(page)}
        if not field(page, bool, "inbox", "pagination", "hasMore"):
            return list(found.values())[::-1]
        offset = field(page, int, "inbox", "pagination", "nextOffset")
    raise ArcError(
        f"The inbox has over {PAGE * MAX_PAGES:,} unread messages, or its pages never end; check it."
    )


def unseen(ctx: Context, address: str, state: dict[str, Any]) -> list[Message]:
    """The unread messages that the sensor with this `state` meets for the first time."""
    waiting, seen = unread(ctx, address), state.get("seen", [])
    known, current = set(seen), {message.id for message in waiting}
    # Old ids are kept too: a message can slip between two pages while others are being marked read.
    gone = [each for each in seen if each not in current][-REMEMBERED_MESSAGES:]
    state["seen"] = gone + [message.id for message in waiting]
    return [message for message in waiting if message.id not in known]


def last_sent(ctx: Context, address: str) -> list[Message]:
    """The newest page of paid messages from this address, oldest first."""
    return list(_messages(_page(ctx, address, view="sent")))[::-1]


def _page(ctx: Context, address: str, **params: object) -> Response:
    return client(ctx).get(f"/api/inbox/{identifier(address)}", params={"limit": PAGE, **params})


def _messages(page: Response) -> Iterator[Message]:
    return (_message(item, page) for item in field(page, list, "inbox", "messages"))


def _message(item: Any, response: Response) -> Message:
    names = ("messageId", "fromAddress", "toBtcAddress", "content", "sentAt")
    values: list[Any] = [item.get(name) if isinstance(item, dict) else None for name in names]
    if not all(isinstance(value, str) for value in values):
        raise HttpError(f"A message lacks one of {', '.join(names)}; check aibtc_url.", response)
    key, sender, recipient, content, sent_at = values
    peer = str(item.get("peerBtcAddress") or sender)
    if not all(re.fullmatch(IDENTIFIER, each) for each in (key, sender, peer)):
        raise HttpError("A message has a malformed id or address; check aibtc_url.", response)
    name = text.one_line(str(item.get("peerDisplayName") or peer), 80)
    sats = item["paymentSatoshis"] if type(item.get("paymentSatoshis")) is int else 0
    content = text.shorten(text.storable(content), 2 * MAX_TEXT)
    return Message(key, sender, recipient, peer, name, content, text.one_line(sent_at, 40), sats)


def _received(ctx: Context, account: "Account", message_id: str) -> Message:
    """The server, not the caller, says whose message it is, and so whom an answer reaches."""
    response = client(ctx).get(f"/api/inbox/{account.btc_address}/{identifier(message_id)}")
    return _message(field(response, dict, "message"), response)


def mark_read(ctx: Context, account: "Account", message_id: str) -> None:
    message = _received(ctx, account, message_id)
    body = {"messageId": message.id, "signature": signature(account, "Inbox Read", message.id)}
    path = f"/api/inbox/{account.btc_address}/{message.id}"
    target = WHOLE_INBOX if ctx.task and ctx.task.reply_to == WHOLE_INBOX else message.target
    ctx.send(
        f"aibtc:read:{message.id}",
        lambda: _repeatable(ctx, "PATCH", path, body).status,
        kind="read mark",
        target=target,
        summary=f"Mark {message.id} read",
    )


def reply(ctx: Context, account: "Account", message_id: str, written: str) -> None:
    """Free, once for each message, and marks it read."""
    words, message = checked_text(written), _received(ctx, account, message_id)
    signed = signature(account, "Inbox Reply", message.id, words)

    def deliver() -> str:
        """The signature of the reply that the message now has, if it is this one."""
        body = {"messageId": message.id, "reply": words, "signature": signed}
        response = _repeatable(ctx, "POST", f"/api/outbox/{account.btc_address}", body)
        earlier = loosely(response.content).get("existingReply")
        is_ours = response.status != 409 or (isinstance(earlier, dict) and earlier.get("reply") == words)
        return signed if is_ours else ""

    stored = ctx.send(
        f"aibtc:reply:{message.id}",
        deliver,
        kind="reply",
        target=message.target,
        summary=words,
    )
    # None: the owner said that it went out.
    if stored not in (signed, None):
        raise ArcError(f"{message.id} has a reply already, and can have only one. This text was not sent.")


def _repeatable(ctx: Context, method: str, path: str, body: dict[str, str]) -> Response:
    """The server answers a repeat with 409, so after any failure another try is safe."""
    try:
        return client(ctx).request(method, path, json=body, accept=(409,))
    except HttpError as error:
        raise NotSent(f"{error} It is safe to try again.") from None
