"""Chat under a timer. For as long as a dispatcher is at work, it attends to the chats as `arc serve` does."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from arc import wake
from arc.app import App
from arc.caller import DISPATCHER
from arc.dispatch import quiet, tick
from arc.errors import ArcError
from arc.store import chats
from arc.store.database import StoreError

if TYPE_CHECKING:
    from arc.run.state import Observer, Shown

LOOK_SECONDS = 0.5


def _is_ours(app: App) -> bool:
    """Whether there are chats, and no `arc serve` attends to them. A broken store is the tick's to report."""
    app.caller.refuse_run("attend to the chats")
    with suppress(StoreError):
        return bool(chats.every(app.db) or app.settings.chat.services) and not wake.signal(app.home)
    return False


def take_in(app: App) -> None:
    """Read the services, obey the commands and send what waits. No model is called."""
    if _is_ours(app):
        from arc.chat import poller

        own = app.acting_as(DISPATCHER)
        poller.take_in(own)
        # Pairing may have added an owner.
        app.settings = own.settings
        say_last_words(app)


def say_last_words(app: App) -> None:
    """Post and send what the chats have yet to hear."""
    if _is_ours(app):
        from arc.chat import clerk
        from arc.messages.chats import sender

        clerk.work(app)
        sender.flush(app)


def drain(
    app: App, observe: "Callable[[App], Observer]", on_error: Callable[[Exception], None]
) -> tick.Dispatched:
    """Run all that can run: the queue's tasks, and beside them the turns of chats."""
    app.caller.refuse_run("start the dispatcher")
    observer = observe(app)
    try:
        take_in(app)
    except (ArcError, OSError) as error:
        # The queue goes on, and reports a broken store itself.
        on_error(error)
    if not (_is_ours(app) and _has_work(app)):
        dispatched = tick.dispatch(app, drain=True, observer=observer)
        if dispatched.runs:
            say_last_words(app)
        return dispatched
    from arc.chat.attendant import Attendant
    from arc.run.state import Done

    attendant = Attendant(app, observe, on_error)

    def show(shown: "Shown") -> None:
        observer(shown)
        if isinstance(shown, Done):
            attendant.nudge()

    whole = tick.Dispatched()
    with tick.stopping_on_signals(attendant.stop), closing(attendant):
        attendant.attend(app)
        try:
            while not attendant.stop.is_set():
                seen, part = attendant.round, tick.dispatch(app, drain=True, observer=show)
                whole.runs += part.runs
                whole.recovered += part.recovered
                whole.locked_out = part.locked_out and not whole.runs
                if part.interrupted:
                    attendant.stop.set()
                elif attendant.has_settled(LOOK_SECONDS) and attendant.round == seen:
                    break
        finally:
            # Also when the queue can't go on, as without a back end: the chat is told of that.
            while not (attendant.stop.is_set() or attendant.has_settled(LOOK_SECONDS)):
                pass
    say_last_words(app)
    whole.runs += attendant.runs
    whole.interrupted = attendant.stop.is_set()
    return whole


def _has_work(app: App) -> bool:
    return bool(
        app.db.machine or chats.waiting_messages(app.db) or chats.open_turns(app.db) or quiet.has_work(app)
    )
