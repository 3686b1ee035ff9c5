"""A worker runs one task at a time, and keeps what its runs share: a connection, a broker and baselines."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arc.app import App
from arc.run import attachments, record
from arc.run.broker import Broker
from arc.run.choice import Choice
from arc.run.state import Observer, Run, Started
from arc.run.workspaces import Workspace
from arc.run.workspaces.baselines import Baselines
from arc.store.baseline import CycleBaseline
from arc.store.cycles import Cycle
from arc.store.tasks import Task
from arc.tasks import lifecycle


class Worker:
    """`holds` says whether a task is still this machine's to start.

    A worker with a `name` is not the only one, so its runs get trees of their own, which land when they end.
    """

    def __init__(
        self,
        app: App,
        name: str | None,
        observer: Observer,
        stop: threading.Event,
        holds: Callable[[App, Task], bool],
    ) -> None:
        self.app, self.name, self._baselines = app, name, Baselines()
        self._observer, self._stop, self._holds = observer, stop, holds
        # Made before any task is claimed, so that a failure to make it costs none.
        self._broker = Broker(app)

    def close(self) -> None:
        self._broker.close()
        self._baselines.close(self.app)

    def workspace(self) -> Workspace:
        return Workspace(self.app, self._baselines, beside_others=self.name is not None)

    def start(self, task: Task, choice: Choice | None, baseline: CycleBaseline) -> Cycle | None:
        """Claim the task and open its cycle. None if it is no longer there, or no longer this machine's."""
        app = self.app
        return app.db.persist(
            lambda: record.start(app, task, choice, baseline) if self._holds(app, task) else None
        )

    @contextmanager
    def admit(self, workspace: Workspace, cycle: Cycle, choice: Choice | None) -> Iterator[Run]:
        """The run. Until the block ends its processes can call `arc`, and its attachments stay."""
        app = workspace.app
        task, refusals = lifecycle.get(app, cycle.task_id), list[str]()
        self._observer(Started(task, cycle))
        with self._broker.admit(app, task, cycle, refusals) as (environment, gate):
            gate.on_mark = lambda gates_app: workspace.seclude(gates_app, task)
            run = Run(
                app, task, cycle, choice, environment, self._stop, self._observer, gate, refusals=refusals
            )
            try:
                yield run
            finally:
                attachments.clear(app, task)
        if run.denied:
            app.record("task", task.id, "denied", run.denied)
