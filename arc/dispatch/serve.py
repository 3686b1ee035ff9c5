"""Ticking without a timer. Sensors run in a fresh process each time; tasks start the moment they are stored."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Protocol

from apscheduler.schedulers.background import BackgroundScheduler

from arc import clock, lock, wake
from arc.app import App
from arc.dispatch import due, tick
from arc.errors import ArcError
from arc.run import standby
from arc.run.state import Done, Observer, Shown
from arc.settings import Settings, environment
from arc.store import tasks

BEAT_SECONDS = 60
# A sensor that hangs must not hold up the next minute's.
MAX_SENSING_AT_ONCE = 4
LOCKED_OUT_SECONDS = 2


class Chats(Protocol):
    """What attends to the chats beside the queue."""

    # Set when the server is told to stop.
    stop: threading.Event

    def attend(self, app: App) -> None:
        """Called at each waking, with the present settings."""

    def close(self) -> None: ...


class Server:
    def __init__(self, app: App, observer: Observer, on_error: Callable[[Exception], None], chats: Chats):
        app.caller.require_owner("start `arc serve`")
        self._app, self._observer, self._on_error, self._chats = app, observer, on_error, chats
        self._work, self._stop = threading.Event(), chats.stop
        self._sensing: set[subprocess.Popen[bytes]] = set()
        defaults = {"coalesce": True, "max_instances": MAX_SENSING_AT_ONCE, "misfire_grace_time": None}
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults=defaults)

    def serve(self, on_start: Callable[[], None]) -> None:
        """Until SIGTERM or Ctrl-C."""
        # Fails now, not in a thread, if there is no store.
        tasks.count_open(self._app.db)
        with self._wake_pipe() as pipe:
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, self._on_signal)
            self._scheduler.add_job(
                self._sense, "interval", seconds=BEAT_SECONDS, next_run_time=datetime.now(UTC)
            )
            self._scheduler.start()
            threading.Thread(target=self._listen, args=(pipe,), daemon=True).start()
            if self._app.db.machine:
                from arc.dispatch.cluster import recovery

                watch = (self._app, self._stop, self._on_error)
                threading.Thread(target=recovery.watch, args=watch, daemon=True).start()
            self._chats.attend(self._app)
            on_start()
            try:
                while not self._stop.is_set():
                    self._work.clear()
                    self._work.wait(self._dispatch())
            finally:
                self._stop.set()
                for process in list(self._sensing):
                    process.terminate()
                self._chats.close()
                standby.dismiss()
                self._scheduler.shutdown()

    def _on_signal(self, number: int, frame: object) -> None:
        # A handler must take no lock that the interrupted code may hold, so the listening thread does the waking.
        self._stop.set()
        self._app.wake()

    @contextmanager
    def _wake_pipe(self) -> Iterator[int]:
        home = self._app.home
        with lock.attempt(home, "serve") as is_ours:
            if not is_ours:
                raise ArcError(f"`arc serve` is running for {home.root} already.")
            path = wake.pipe_path(home)
            path.unlink(missing_ok=True)
            os.mkfifo(path, 0o600)
            try:
                # Open for writing too, so that reading waits instead of ending when a writer leaves.
                yield os.open(path, os.O_RDWR)
            finally:
                path.unlink(missing_ok=True)

    def _dispatch(self) -> float:
        """Run what can run, and return how long to sleep if nothing wakes us."""
        app = self._app
        try:
            started = clock.stamp()
            dispatched = tick.dispatch(app, drain=True, observer=self._show)
            if dispatched.interrupted:
                self._stop.set()
            if self._stop.is_set() or dispatched.locked_out:
                return 0 if self._stop.is_set() else LOCKED_OUT_SECONDS
            standby.prepare(app)
            moment = due.first(app, "dispatch", started)
        except Exception as error:
            self._on_error(error)
            return BEAT_SECONDS
        if moment is None:
            return BEAT_SECONDS
        return min(max(-clock.seconds_since(moment), 0.01), BEAT_SECONDS)

    def _show(self, shown: Shown) -> None:
        self._observer(shown)
        if isinstance(shown, Done):
            # Its result, or changes that wait, may be news for a chat.
            self._app.wake()

    def _listen(self, pipe: int) -> None:
        with closing(self._app.db.another()) as db:
            while os.read(pipe, 4096):
                self._work.set()
                with suppress(ArcError, OSError):
                    self._plan(App(self._app.home, self._app.settings, db=db))
                with suppress(ArcError, OSError):
                    self._chats.attend(App(self._app.home, Settings.load(self._app.home), db=db))

    def _plan(self, app: App) -> None:
        """A sensor or timer that is due before the next beat gets a turn of its own."""
        stamp = due.first(app, "sensing", clock.stamp())
        if stamp and not self._stop.is_set():
            moment = datetime.now(UTC) + timedelta(seconds=-clock.seconds_since(stamp))
            self._scheduler.add_job(self._sense, "date", run_date=moment, id="next", replace_existing=True)

    def _sense(self) -> None:
        words = [sys.executable, "-P", "-m", "arc", "--home", str(self._app.home.root), "sensors"]
        variables = {**environment.without_file(), **clock.child_environment()}
        with subprocess.Popen(
            words, env=variables, stdin=subprocess.DEVNULL, start_new_session=True
        ) as process:
            self._sensing.add(process)
            if self._stop.is_set():
                process.terminate()
        self._sensing.discard(process)
        self._app.wake()
