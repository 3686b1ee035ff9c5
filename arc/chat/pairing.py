"""Pairing: whoever sends the bot a short-lived code becomes an owner, in arc.toml."""

import re
import secrets
import tomllib
from collections.abc import Mapping
from typing import Any, NamedTuple

from arc import clock
from arc.app import App
from arc.caller import hash_token
from arc.errors import UsageError
from arc.messages.chats import table
from arc.messages.chats.protocol import Message
from arc.settings import Settings, edits
from arc.settings.chat import SERVICES
from arc.store import chats
from arc.store.chats import ChannelState

LIFE_SECONDS = 600
# A code has 40 bits, and is void after this many wrong ones.
MOST_WRONG = 20
_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
_CODE = re.compile(rf"(?:[/!](?:START|PAIR)\s+)?([{_ALPHABET}]{{4}})[-\s]?([{_ALPHABET}]{{4}})\.?")


class Offer(NamedTuple):
    channel: str
    code: str
    bot: str
    expires_at: str


def check(app: App, name: str, given: Mapping[str, str]) -> str:
    """Try the token with the `given` settings, and return the bot's name. Nothing is saved."""
    table.kind_of(name)
    known = app.settings.chat.services.get(name)
    channel = table.load(
        app, name, SERVICES[name]({**(vars(known) if known else {}), **given}, f"[chat.{name}] ")
    )
    with table.guarded(channel):
        return channel.check()


def offer(app: App, name: str, given: Mapping[str, str] | None = None) -> Offer:
    """Try the token, switch the service on with the `given` settings, and replace any earlier code."""
    app.caller.require_owner("pair a chat")
    known, given = app.settings.chat.services.get(name), given or {}
    bot = check(app, name, given)
    if given or not known:
        _write(app, name, {"owners": known.owners if known else [], **given})
    code, expires_at = "".join(secrets.choice(_ALPHABET) for _ in range(8)), clock.stamp_in(LIFE_SECONDS)
    with app.db.transaction():
        chats.set_state(app.db, name, code=hash_token(code), code_expires_at=expires_at, wrong_codes=0)
        app.record("chat", name, "offer", "a pairing code")
        app.db.after_commit(app.wake)
    return Offer(name, f"{code[:4]}-{code[4:]}", bot, expires_at)


def is_open(state: ChannelState) -> bool:
    if not (state.code and state.code_expires_at) or state.wrong_codes >= MOST_WRONG:
        return False
    return 0 < -clock.seconds_since(state.code_expires_at) <= 2 * LIFE_SECONDS


def redeem(app: App, name: str, message: Message) -> bool:
    """If the message is the code, sent in a direct chat, make its sender an owner. Call in a transaction."""
    state, found = chats.state(app.db, name), _CODE.fullmatch(message.text.strip().strip("`").upper())
    if not (found and message.is_direct and is_open(state)) or message.press:
        return False
    if not secrets.compare_digest(hash_token(found[1] + found[2]), state.code or ""):
        chats.set_state(app.db, name, wrong_codes=state.wrong_codes + 1)
        return False
    owners = app.settings.chat.services[name].owners
    _write(app, name, {"owners": list(dict.fromkeys([*owners, message.sender]))})
    chats.set_state(app.db, name, code=None, code_expires_at=None)
    app.record("chat", name, "pair", f"{message.sender} is an owner")
    return True


def _write(app: App, name: str, values: Mapping[str, Any]) -> None:
    """Set keys of [chat.NAME]."""
    text = edits.with_keys(app.home, ("chat", name), values)
    if name not in Settings(tomllib.loads(text)).chat.services:
        raise UsageError(f"Arc can't add [chat.{name}] to arc.toml; write that line yourself.")
    edits.save_settings(app.home, text)
    app.settings = Settings.load(app.home)
