"""The dispatch cycle: lock, recover, pick, prompt, run, result, commit, unlock."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from arc import clock, pausing, processes
from arc.app import App
from arc.caller import DISPATCHER
from arc.dispatch import blame, files, lock, script, settling, verdict
from arc.dispatch.broker import Broker
from arc.dispatch.choosing import Choice, choose_or_alert
from arc.dispatch.run import Ending, Observer, Run
from arc.errors import ArcError, NotConfigured
from arc.store import cycles, tasks
from arc.store.cycles import Cycle
from arc.store.database import StoreError
from arc.store.tasks import Task
from arc.tasks import lifecycle
from arc.tasks.waiting import why_waiting


class Done(NamedTuple):
    """One run, and its task as the run left it."""

    task: Task
    cycle: Cycle

    @property
    def failed(self) -> bool:
        went_wrong = self.task.status == "pending" and self.cycle.outcome in (
            "cut_off",
            "check_failed",
            "outage",
        )
        return went_wrong or self.task.status == "failed"


@dataclass
class Dispatcher:
    app: App
    # Shown each record of a transcript as it is written.
    observer: Observer = lambda record: None
    # Called before each pick, for what a finished task may have set off.
    between: Callable[[], None] = lambda: None
    stop: threading.Event = field(default_factory=threading.Event)
    # After `dispatch`: whether another dispatcher had the lock, and what recovery found.
    locked_out: bool = False
    recovered: list[Task] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.app.caller.refuse_run("start the dispatcher")
        self.app = self.app.acting_as(DISPATCHER)
        self._cleanup = ExitStack()

    def dispatch(self, *, drain: bool = False, task_id: int | None = None) -> Iterator[Done]:
        """Run the most urgent task, or that one; with `drain`, go on until nothing can run."""
        with lock.acquire(self.app.home) as held, self._cleanup:
            self.locked_out = held is None
            if held is None:
                return
            self.recovered = settling.recover(self.app)
            while not self.stop.is_set():
                self.between()
                picked = self._pick(task_id)
                if picked is None:
                    return
                if cycle := self._start(*picked):
                    held.announce(cycle.task_id)
                    yield self._run(cycle, picked[1])
                    if not drain:
                        return

    def _pick(self, task_id: int | None) -> tuple[Task, Choice | None] | None:
        app, now = self.app, clock.stamp()
        if task_id is not None:
            task = lifecycle.get(app, task_id)
            if reason := why_waiting(app, task, by_request=True):
                raise ArcError(f"Task #{task.id} can't run now: {reason}.")
            return task, None if task.script else choose_or_alert(app)
        first = None if pausing.owner_pause(app) else tasks.next_ready(app.db, now)
        if first is None or first.script:
            return first and (first, None)
        lack = None
        if not pausing.why_paused(app):
            if blame.step_aside(app, first):
                return self._pick(None)
            try:
                return first, choose_or_alert(app)
            except NotConfigured as error:
                lack = error
        if next_script := tasks.next_ready(app.db, now, scripts_only=True):
            return next_script, None
        if lack:
            raise lack
        return None

    def _start(self, task: Task, choice: Choice | None) -> Cycle | None:
        """Claim the task and open its cycle, atomically. None if it is no longer there to take."""
        app = self.app
        baseline = files.take_baseline(app, task)
        with app.db.transaction():
            if lifecycle.get(app, task.id) != task:
                return None
            if choice and pausing.task_allowance(app, task) <= 0:
                verdict.block_at_cap(app, task)
                return None
            lifecycle.move(app, task.id, "claim", assignee=app.caller.name)
            lifecycle.move(app, task.id, "start", f"on {choice.backend}" if choice else "as a script")
            return cycles.insert(
                app.db,
                task_id=task.id,
                backend=choice.backend if choice else "script",
                model=choice.model_for(task) if choice else "",
                dispatcher=processes.identity(),
                marker=os.urandom(12).hex(),
                baseline=baseline,
                started_at=clock.stamp(),
            )

    def _run(self, cycle: Cycle, choice: Choice | None) -> Done:
        app, task = self.app, lifecycle.get(self.app, cycle.task_id)
        self.observer(
            {"type": "start", "task": task.to_json(), "backend": cycle.backend, "model": cycle.model}
        )
        with self._broker.admit(task, cycle) as environment:
            run = Run(app, task, cycle, environment, self.stop, self.observer)
            ending = _work(run, choice)
        if run.denials:
            app.record("task", task.id, "denied", "; ".join(run.denials))
        if choice:
            ending = blame.reconsider(app, task, cycle, ending)
            verdict.note_provider(app, choice.role, choice.backend, ending, answered=run.answered)
        task = settling.settle(app, cycle, ending, steps=run.steps, watch=run.watch)
        return Done(task, cycles.get(app.db, cycle.id) or cycle)

    @cached_property
    def _broker(self) -> Broker:
        broker = Broker(self.app)
        self._cleanup.callback(vars(self).pop, "_broker")
        self._cleanup.callback(broker.close)
        return broker


def _work(run: Run, choice: Choice | None) -> Ending:
    """The model or the script, and then the check, unless the task was closed meanwhile."""
    try:
        if choice:
            from arc.dispatch.model import run_model

            ending = run_model(run, choice)
        else:
            ending = script.run_script(run)
        unclosed = lifecycle.get(run.app, run.task.id).status == "active"
        if ending.outcome == "finished" and run.task.check_command and unclosed:
            return script.run_check(run) or ending
    except StoreError:
        raise
    except (ArcError, OSError) as error:
        return Ending("error", f"It could not be started: {error}")
    return ending
