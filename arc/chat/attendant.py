"""Attending to chats beside a dispatcher, in threads: a poller for each service, a clerk, turns and a sender."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress

from arc import lock
from arc.app import App
from arc.caller import DISPATCHER
from arc.errors import ArcError, NotConfigured
from arc.run.state import Done, Observer, Shown, Started
from arc.store import chats

# How long a service may hold a reading open.
POLL_SECONDS = 25
AFTER_ERROR_SECONDS = 15
# How often the threads look for what other processes stored. Those wake `arc serve` themselves.
LOOK_SECONDS, RESIDENT_LOOK_SECONDS = 1, 60
# What is due later than this keeps no tick alive.
HORIZON_SECONDS = 10

# Does what is due, and returns the seconds until more is, or None.
Step = Callable[[App], float | None]


def is_needed(app: App) -> bool:
    return bool(app.settings.chat.services or chats.every(app.db))


class _OwnApp(App):
    """A thread's view of the home. What would wake `arc serve` wakes the other threads too."""

    nudge: Callable[[], None]

    def wake(self) -> None:
        super().wake()
        self.nudge()


class Attendant:
    """`is_resident` is for `arc serve`. `only` keeps it to one chat's turns, and reads no service."""

    def __init__(
        self,
        app: App,
        observe: Callable[[App], Observer],
        on_error: Callable[[Exception], None],
        *,
        is_resident: bool = False,
        only: int | None = None,
    ) -> None:
        self._app, self._observe, self._on_error = app, observe, on_error
        self._is_resident, self._only = is_resident, only
        self._look = RESIDENT_LOOK_SECONDS if is_resident else LOOK_SECONDS
        self.runs: list[Done] = []
        # Ends the turn under way.
        self.stop = threading.Event()
        self._closing = threading.Event()
        self._changed = threading.Condition()
        self.round = 0
        self._loops: dict[str, threading.Thread] = {}
        self._busy: set[str] = set()
        self._pollers: set[str] = set()

    def attend(self, app: App) -> None:
        """Start whatever thread `app`'s settings and store call for, and have each look for work."""
        if self._closing.is_set() or not is_needed(app):
            return
        from arc.chat import clerk

        steps: dict[str, Step] = {
            "clerk": clerk.handle_ripe,
            "slow commands": clerk.obey_slow,
            "turns": self._run_turns,
            "sender": self._send,
        }
        with self._changed:
            if not self._loops:
                for name, step in steps.items():
                    self._loops[name] = threading.Thread(target=self._loop, args=(name, step), daemon=True)
                    self._loops[name].start()
                threading.Thread(target=self._show_working, daemon=True).start()
            for name in set(() if self._only else app.settings.chat.services) - self._pollers:
                self._pollers.add(name)
                threading.Thread(target=self._poll, args=(name,), daemon=True).start()
        self.nudge()

    def nudge(self) -> None:
        with self._changed:
            self.round += 1
            self._busy = set(self._loops)
            self._changed.notify_all()

    def has_settled(self, patience: float) -> bool:
        """Whether nothing is under way or soon due, after waiting that long for it."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._busy, patience)

    def close(self) -> None:
        """Let what is under way end. A poller is left in its reading, which has confirmed nothing."""
        self._closing.set()
        self.nudge()
        for thread in list(self._loops.values()):
            thread.join()

    def _own_app(self) -> App:
        app = _OwnApp(self._app.home, self._app.settings, DISPATCHER, self._app.db.another())
        app.nudge = self.nudge
        return app

    def _attempt(self, app: App, step: Step) -> float | None:
        """No fault ends a thread. While arc.toml is broken, its last good settings hold."""
        with suppress(ArcError):
            app.refresh()
        try:
            return step(app)
        except Exception as error:
            self._on_error(error)
            return AFTER_ERROR_SECONDS

    def _loop(self, name: str, step: Step) -> None:
        app = self._own_app()
        with closing(app.db):
            while not self._closing.is_set():
                seen = self.round
                wait = self._attempt(app, step)
                self._rest(name, seen, wait)

    def _rest(self, name: str, seen: int, wait: float | None) -> None:
        with self._changed:
            if self.round == seen and (wait is None or wait > HORIZON_SECONDS):
                self._busy.discard(name)
                self._changed.notify_all()
            else:
                self._busy.add(name)
            self._wait_for_news(seen, wait)

    def _wait_for_news(self, seen: int, wait: float | None) -> None:
        longest = self._look if wait is None else min(wait, max(self._look, AFTER_ERROR_SECONDS))
        with self._changed:
            self._changed.wait_for(lambda: self.round != seen or self._closing.is_set(), longest)

    def _poll(self, name: str) -> None:
        app = self._own_app()
        with closing(app.db):
            while not self._closing.wait(self._attempt(app, lambda app: self._be_poller(app, name))):
                pass

    def _be_poller(self, app: App, name: str) -> float:
        """Read for as long as the service's settings and tokens stay the same."""
        from arc.chat import poller
        from arc.messages.chats import table

        with suppress(NotConfigured), lock.attempt(app.home, f"chat-{name}") as is_ours:
            if not is_ours:
                return 1
            with closing(table.load(app, name)) as channel:
                while not self._closing.wait(
                    min(poller.read(app, name, channel, POLL_SECONDS), POLL_SECONDS)
                ):
                    with suppress(ArcError):
                        app.refresh()
                    now = table.load(app, name)
                    if (now.tokens, vars(now.settings)) != (channel.tokens, vars(channel.settings)):
                        return 0
        return 5

    def _run_turns(self, app: App) -> float | None:
        from arc.dispatch import turns
        from arc.run import standby

        observer = self._observe(app)

        def show(shown: Shown) -> None:
            observer(shown)
            if isinstance(shown, Done) and not self._is_resident:
                self.runs.append(shown)
            if isinstance(shown, Started | Done):
                app.wake()

        if self._is_resident:
            standby.prepare(app)
        if turns.run(app, show, self.stop, self._closing, self._only):
            return turns.seconds_until_next(app)
        # A tick leaves the turns to the process that has their lock.
        return 0.5 if self._is_resident or self._only else None

    def _send(self, app: App) -> float | None:
        from arc.messages.chats import sender

        return sender.send_next(app)

    def _show_working(self) -> None:
        """In a thread of its own, so that a slow service holds up no answer, and no tick waits for it."""
        from arc.chat import typing_sign

        app, shown = self._own_app(), dict[tuple[int, str | None], float]()
        with closing(app.db):
            while not self._closing.is_set():
                seen = self.round
                wait = self._attempt(app, lambda app: typing_sign.show(app, shown))
                self._wait_for_news(seen, wait)
