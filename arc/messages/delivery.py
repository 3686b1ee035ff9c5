"""The one path by which stored messages go out, and the dead man's switch."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from arc import clock, wake
from arc.app import App
from arc.errors import ArcError
from arc.messages import channels, notify
from arc.store import notices
from arc.store.database import StoreError
from arc.store.notices import Notice
from arc.text import one_line

TEST_MESSAGE = "This is a test: Arc can reach you."
FIRST_WAIT_SECONDS = 50
LONGEST_WAIT_SECONDS = 3600
# A sender that lives is left to it for this long past its last piece.
SENDING_SECONDS = 600
# When the channels are down, one call spends this much on failures, and retries this many messages.
FAILING_SECONDS = 20
RETRIES_AT_ONCE = 3
# A message that fails this often, while later ones arrive, is given up.
MOST_TRIES = 8
# A notice's progress has, by each channel's name, the characters that it took; with this after the name, those
# of the piece that it is being handed.
_UNDER_WAY = " under way"


@dataclass
class _Allowance:
    """What one call has spent on tries that failed."""

    failures: int = 0
    seconds: float = 0.0

    def is_spent(self, notice: Notice) -> bool:
        return self.seconds > FAILING_SECONDS or (notice.tries > 0 and self.failures >= RETRIES_AT_ONCE)


def deliver(app: App) -> None:
    """Send what is due, oldest first. No message waits for another that can't be sent.

    Those that failed before are tried first, even early, so that the order holds when a channel comes back.
    """
    waiting = notices.unsent(app.db)
    if not notify.is_set_up(app):
        # Stale news must not flood a channel that is set up months later.
        for notice in waiting:
            if notice.open_cause is None and not notice.is_told:
                notices.update(app.db, notice, next_try=None)
        return
    if not any(map(is_due, waiting)):
        return
    failed: list[Notice] = []
    # Early tries have an allowance of their own, so that they can't use up that of the messages which are due.
    early, due = _Allowance(), _Allowance()
    for notice in waiting:
        allowance = due if is_due(notice) else early
        if _is_being_sent(app, notice):
            continue
        if allowance.is_spent(notice):
            if notice.tries and allowance is due:
                notices.update(app.db, notice, next_try=clock.stamp_in(FIRST_WAIT_SECONDS))
            continue
        began = time.monotonic()
        tried = _try(app, notice)
        if tried and tried.sent_at:
            _give_up(app, [each for each in failed if each.tries >= MOST_TRIES])
            failed.clear()
        elif tried:
            failed.append(tried)
            allowance.failures += 1
            allowance.seconds += time.monotonic() - began
    if app.settings.chat.services and not wake.signal(app.home):
        from arc.messages.chats import sender

        sender.flush(app)


def is_due(notice: Notice) -> bool:
    # A try that lies further ahead than any wait was planned before the clock went back.
    return not 0 < -clock.seconds_since(notice.next_try or notice.created_at) <= LONGEST_WAIT_SECONDS


def _is_being_sent(app: App, notice: Notice) -> bool:
    if notice.sender is None or clock.seconds_since(notice.next_try or notice.created_at) > SENDING_SECONDS:
        return False
    from arc import presence

    return presence.is_alive(app.home, notice.sender, shared=bool(app.db.machine))


def _try(app: App, notice: Notice) -> Notice | None:
    """The notice after one try; None if another process took or cancelled it."""
    from arc import presence

    wait = clock.back_off(notice.tries, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
    with app.db.transaction():
        if notices.get(app.db, notice.id) != notice:
            return None
        me = presence.sign(app.home)
        notices.update(app.db, notice, tries=notice.tries + 1, next_try=clock.stamp_in(wait), sender=me)
    notice = notice._replace(tries=notice.tries + 1)
    progress: dict[str, int] = json.loads(notice.progress or "{}")
    if any(progress.get(name + _UNDER_WAY) for name in progress):
        app.record("alert", notice.open_cause or "", "doubt", notice.text)

    def keep(channel: str, sent: int, under_way: int) -> None:
        progress.update({channel: sent, channel + _UNDER_WAY: under_way})
        notices.update(app.db, notice, progress=json.dumps(progress))

    try:
        failures = _send(app, notice, keep)
        if failures:
            app.record("alert", notice.open_cause or "", "send_failed", "; ".join(failures.values()))
        if len(failures) < len(channels.every(app)):
            notices.update(app.db, notice, next_try=None, sent_at=clock.stamp())
    finally:
        notices.update(app.db, notice, sender=None)
    return notices.get(app.db, notice.id)


def _give_up(app: App, refused: list[Notice]) -> None:
    for notice in refused:
        with app.db.transaction():
            if notices.update(app.db, notice, next_try=None):
                app.record("alert", notice.open_cause or "", "give_up", notice.text)
                if notice.kind != "doubt":
                    text = f"Your channels kept refusing a message, so it was not sent; {_where(notice)}."
                    notify.tell(app, text, kind="doubt", task_id=notice.task_id)


def _where(notice: Notice) -> str:
    command = f"why {notice.task_id}" if notice.task_id else "log --json"
    return f"`arc {command}` has its text"


def send(app: App, text: str) -> dict[str, str]:
    """Send to every channel now, without the store, and return why each one that failed did."""
    return _send(app, Notice(0, None, text, clock.stamp(), None, 0, None), lambda *progress: None)


def _send(app: App, notice: Notice, keep: Callable[[str, int, int], None]) -> dict[str, str]:
    """Each channel goes on from the last piece that it took. One that a crash left in doubt is only named."""
    progress, failures = json.loads(notice.progress or "{}"), {}
    for channel in channels.every(app):
        sent, doubtful = progress.get(channel.name, 0), progress.get(channel.name + _UNDER_WAY, 0)
        try:
            if doubtful:
                # Better that the owner hears of a doubt twice than not at all.
                remark = notice._replace(text=_doubt(notice, notice.text[sent : sent + doubtful]))
                channels.send_pieces(channel, remark, 0, lambda *progress: None)
                keep(channel.name, sent + doubtful, 0)
            channels.send_pieces(channel, notice, sent + doubtful, partial(keep, channel.name))
        except StoreError:
            raise
        except (ArcError, OSError) as error:
            failures[channel.name] = f"{'' if channel.is_chat else 'notify.'}{channel.name}: {error}"
    return failures


def _doubt(notice: Notice, piece: str) -> str:
    return (
        f"Arc was stopped while sending a message, and can't tell whether it reached you; {_where(notice)}. "
        f"It began: {one_line(piece)}"
    )


def ping(app: App) -> str | None:
    """Request `ping_url`, and return why that failed, if it did."""
    if not app.settings.notify.ping_url:
        return None
    from arc.http import Http

    try:
        Http(timeout=10).get(app.settings.notify.ping_url)
    except ArcError as error:
        status = getattr(error, "status", None)
        return f"notify.ping_url {f'answered {status}' if status else 'could not be reached'}"
    return None
