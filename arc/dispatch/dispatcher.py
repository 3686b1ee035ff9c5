"""Working off the queue: lock, recover, and hand the most urgent task to a free worker until none can run."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from arc import lock
from arc.app import App
from arc.caller import DISPATCHER
from arc.dispatch import pick, upkeep
from arc.dispatch.crew import Crew
from arc.dispatch.peers import Peers
from arc.run import record
from arc.run.state import Done, Observer
from arc.run.workspaces import usable_workers
from arc.store import cycles
from arc.store.tasks import Task


@dataclass
class Dispatcher:
    app: App
    # Shown each record of a transcript as it is written.
    observer: Observer
    stop: threading.Event = field(default_factory=threading.Event)
    peers: Peers = field(default_factory=Peers)
    # After `dispatch`: whether another dispatcher had the lock, and what recovery found.
    locked_out: bool = False
    recovered: list[Task] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.app = self.app.acting_as(DISPATCHER)

    def dispatch(self, *, drain: bool = False, task_id: int | None = None) -> Iterator[Done]:
        """Run the most urgent task, or that one; with `drain`, go on until nothing can run."""
        app = self.app
        with lock.acquire(app.home) as held:
            self.locked_out = held is None
            if held is None:
                return
            self.recovered = record.recover(app)
            self.peers.join(app)
            app.home.make_folders()
            size = usable_workers if drain else lambda app: 1
            with closing(Crew(app, size, self.observer, self.stop, self.peers)) as crew:
                for done in crew.work(lambda: self._next(crew, held, task_id)):
                    yield done
                    if not drain:
                        break
            if not self.stop.is_set():
                self.peers.catch_up(app)

    def _next(self, crew: Crew, held: lock.Lock, task_id: int | None) -> pick.Pick | None:
        if self.app.refresh():
            crew.renew()
            if not crew.has_room:
                return None
        upkeep.between_tasks(self.app)
        busy = [*(task.id for task in crew.tasks), *self.peers.busy(self.app)]
        # With a chat's turn, whose follow-ups must find its files in place.
        busy += [each.task_id for each in cycles.unfinished(self.app.db) if each.task_id not in busy]
        chosen = pick.most_urgent(self.app, busy) if task_id is None else pick.named(self.app, task_id, busy)
        if chosen is None or crew.must_wait(chosen.task):
            return None
        held.announce(chosen.task.id)
        return chosen
