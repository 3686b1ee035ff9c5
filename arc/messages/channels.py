"""The ways to reach the owner, and fitting a long message to each."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from arc.app import PASSWORD_VARIABLE, App
from arc.errors import ArcError
from arc.store.notices import Notice
from arc.text import one_line, utf16_units

TIMEOUT_SECONDS = 30
UNLIMITED = 1_000_000
# A service that refuses a piece seldom says why, so these sizes are tried before it counts as down.
SMALLER_PIECES = (1800, 450)
# A refusal that took this long was not about the size.
SLOW_SECONDS = 3


class Channel(NamedTuple):
    """`send(notice, piece)` raises ArcError if the piece did not go. `room()` is its size, in UTF-16 units."""

    # It shows no part of the address.
    name: str
    send: Callable[[Notice, str], None]
    room: Callable[[], int]
    is_chat: bool = False


def every(app: App) -> list[Channel]:
    """The channels that are set up. Nothing is imported or sent to find them."""
    settings, title = app.settings.notify, f"Arc ({app.home.origin.name})"
    found = [
        Channel(
            f"urls[{index}] ({url.partition('://')[0][:20]})",
            partial(_send_to_url, url, title),
            partial(_room_at_url, url, title),
        )
        for index, url in enumerate(settings.urls)
    ]
    if settings.command:
        found.append(Channel("command", partial(_send_to_command, app), lambda: UNLIMITED))
    for name, service in app.settings.chat.services.items():
        if service.owners:
            found.append(
                Channel(f"chat.{name}", partial(_send_to_chat, app, name), lambda: UNLIMITED, is_chat=True)
            )
    return found


def send_pieces(channel: Channel, notice: Notice, start: int, keep: Callable[[int, int], None]) -> None:
    """Send the text from `start` on. `keep` is told how much of it has gone, and how much is under way."""
    room = channel.room()
    while start < len(notice.text):
        piece, began = first_piece(notice.text[start:], room), time.monotonic()
        # A chat stores the piece under a key, which a second try finds.
        keep(start, 0 if channel.is_chat else len(piece))
        try:
            if piece.strip():
                channel.send(notice, piece)
        except (ArcError, OSError):
            keep(start, 0)
            # A chat does its own splitting.
            smaller = [size for size in SMALLER_PIECES if size < utf16_units(piece) and not channel.is_chat]
            if not smaller or time.monotonic() - began > SLOW_SECONDS:
                raise
            room = smaller[0]
        else:
            start += len(piece)
            keep(start, 0)


def first_piece(text: str, room: int) -> str:
    """As much of `text` as fits, ending with a line or a word if one ends in its second half."""
    piece = text.encode("utf-16-le")[: 2 * max(room, 2)].decode("utf-16-le", "ignore")
    if piece == text:
        return text
    ends = (piece.rfind(mark, len(piece) // 2) + 1 for mark in ("\n", " "))
    return piece[: next(filter(None, ends), len(piece))]


def _apprise(url: str) -> Any:
    import apprise

    sender = apprise.Apprise()
    if not sender.add(url):
        raise ArcError("Apprise does not understand this URL; see its list of services")
    return sender


def _room_at_url(url: str, title: str) -> int:
    """The title may count toward the limit. A URL with `overflow=` leaves the fitting to Apprise."""
    service = _apprise(url)[0]
    if service.overflow_mode != "upstream" or service.body_maxlen <= 0:
        return UNLIMITED
    return max(int(service.body_maxlen) - utf16_units(title) - 10, 50)


def _send_to_url(url: str, title: str, _: Notice, piece: str) -> None:
    if not _apprise(url).notify(title=title, body=piece, body_format="text"):
        raise ArcError("the service refused the message or can't be reached")


def _send_to_chat(app: App, name: str, notice: Notice, piece: str) -> None:
    from arc.messages.chats import notices

    notices.send(app, name, notice, piece)


def _send_to_command(app: App, _: Notice, piece: str) -> None:
    from arc.shell import run_program

    environment = {name: value for name, value in os.environ.items() if name != PASSWORD_VARIABLE}
    words = ["/bin/sh", "-c", app.settings.notify.command]
    done = run_program(words, app.home.origin, environment, TIMEOUT_SECONDS, piece + "\n")
    if not done.ok:
        raise ArcError(f"it {done.verdict}: {one_line(app.masker.mask(done.output))}")
