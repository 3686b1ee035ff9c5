"""Workers, and the one loop that hands them tasks. Several work in threads; a crew of one needs none."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from arc.app import App
from arc.changes.git import Repo
from arc.dispatch.peers import Peers
from arc.dispatch.pick import Pick
from arc.errors import ArcError
from arc.run import cycle
from arc.run.state import Done, Observer, Shown
from arc.run.worker import Worker
from arc.store.tasks import Task

# While some workers are busy and others free, how often to look for a new task.
LOOK_SECONDS = 0.5
# A thread is only made when it is needed, and the crew may grow.
MOST_THREADS = 1000


class Crew:
    """A crew of one works in the home itself, unless it has a `name`, and with that a workspace of its own."""

    def __init__(
        self,
        app: App,
        size: Callable[[App], int],
        observer: Observer,
        stop: threading.Event,
        peers: Peers,
        name: str | None = None,
    ) -> None:
        self._app, self._observer, self._stop, self._peers = app, observer, stop, peers
        self._name = name
        self._size_for, self._size = size, size(app)
        self._showing = threading.Lock()
        self._threads = ThreadPoolExecutor(MOST_THREADS)
        self._free: list[Worker] = []
        self._busy: dict[Future[Done | None], tuple[Worker, Task]] = {}

    @property
    def tasks(self) -> list[Task]:
        """The tasks that the workers have now."""
        return [task for _, task in self._busy.values()]

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._size

    def work(self, next_pick: Callable[[], Pick | None]) -> Iterator[Done]:
        """Ask for a task whenever a worker is free, and give each run as it ends, until none is left.

        After an error nothing new starts, and the runs under way finish before it is raised.
        """
        error: Exception | None = None
        while True:
            try:
                while error is None and self.has_room and not self._stop.is_set() and (pick := next_pick()):
                    self._take(pick)
            except (ArcError, OSError) as raised:
                error = raised
            if not self._busy:
                break
            yield from self._finished()
        if error:
            raise error

    def renew(self) -> None:
        """After a change of the settings. A busy worker keeps the old ones, and leaves when its run ends."""
        self._size = self._size_for(self._app)
        while self._free:
            self._dismiss(self._free.pop())

    def must_wait(self, task: Task) -> bool:
        """A --workdir outside git is worked in as it is, so a second run there waits for the first."""
        shared = any(other.workdir == task.workdir for other in self.tasks)
        return bool(task.workdir and shared and Repo.containing(Path(task.workdir)) is None)

    def _take(self, pick: Pick) -> None:
        """Hand the task to a free worker, unless another machine was quicker."""
        if not self._free:
            self._free.append(self._hire())
        if not self._peers.reserve(self._app, pick.task):
            return
        worker = self._free[-1]
        if self._size > 1:
            future = self._threads.submit(self._run, worker, pick)
        else:
            future = Future()
            future.set_result(self._run(worker, pick))
        self._busy[future] = self._free.pop(), pick.task

    def _finished(self) -> Iterator[Done]:
        """Wait a moment, and give the runs that have ended. An error that ended one is raised here."""
        for future in wait(self._busy, LOOK_SECONDS, FIRST_COMPLETED).done:
            worker = self._busy.pop(future)[0]
            if worker.app.settings is self._app.settings:
                self._free.append(worker)
            else:
                self._dismiss(worker)
            if done := future.result():
                yield done

    def close(self) -> None:
        self._threads.shutdown()
        for worker in [*self._free, *(worker for worker, _ in self._busy.values())]:
            self._dismiss(worker)

    def _hire(self) -> Worker:
        app, name = self._app, self._name
        if self._size > 1:
            app, name = (
                App(app.home, app.settings, app.caller, app.db.another()),
                f"worker-{len(self._busy) + 1}",
            )
        return Worker(app, name, self._show, self._stop, self._peers.holds)

    def _run(self, worker: Worker, pick: Pick) -> Done | None:
        done = cycle.run(worker, pick.task, pick.choice)
        self._peers.release(worker.app, pick.task)
        return done

    def _show(self, shown: Shown) -> None:
        with self._showing:
            self._observer(shown)

    def _dismiss(self, worker: Worker) -> None:
        worker.close()
        if worker.app is not self._app:
            worker.app.db.close()
