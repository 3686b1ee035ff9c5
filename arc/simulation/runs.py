"""What stands in for the model: a past task's runs, put through the real meter and the real verdict."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from arc import clock
from arc.app import App
from arc.backends.events import Usage
from arc.caller import Caller
from arc.errors import DeniedError
from arc.run import verdict
from arc.run.gate import Gate
from arc.run.meter import Meter
from arc.run.state import Ending, Run
from arc.simulation.history import Past, PastRun
from arc.store import cycles
from arc.store.cycles import Cycle
from arc.store.outcomes import Outcome
from arc.store.tasks import Task
from arc.tasks import commands, lifecycle, queue
from arc.tasks.new import NewTask, draft

MAX_REPLIES = 50
_TRIED_AGAIN = (Outcome.CUT_OFF, Outcome.CHECK_FAILED)
_NEVER = threading.Event()


class _CapReachedError(Exception):
    pass


class Spent(NamedTuple):
    """How much of a run was made, from 0 to 1, and the budget that stopped it, if one did."""

    share: float
    stopped: Ending | None


def spend(
    app: App, task: Task, cycle: Cycle, usage: Usage, like: PastRun | None, price: dict[str, float]
) -> Spent:
    """Book a run. Only one that reaches a cap is worth booking reply by reply, to see where it stops."""
    run = Run(app, task, cycle, None, {}, _NEVER, lambda record: None, Gate(app, task, {}))
    with suppress(_CapReachedError), app.db.transaction():
        if Meter(run, price).add(usage):
            raise _CapReachedError
        return Spent(1, None)
    meter, replies = Meter(run, price), min(like.steps + 1 if like else 1, MAX_REPLIES)
    had_more_to_do = like is not None and like.outcome == Outcome.OVER_BUDGET
    for reply in range(1, replies + 1):
        # The last reply is paid for, and finishes its task even at a cap.
        if (stopped := meter.add(_part(usage, reply, replies))) and (reply < replies or had_more_to_do):
            return Spent(reply / replies, stopped)
    return Spent(1, None)


def _part(usage: Usage, reply: int, replies: int) -> Usage:
    def part(count: int) -> int:
        return count * reply // replies - count * (reply - 1) // replies

    return replace(
        usage,
        input=part(usage.input),
        output=part(usage.output),
        cache_read=part(usage.cache_read),
        cache_write=part(usage.cache_write),
        total_usd=usage.total_usd and usage.total_usd * reply / replies,
    )


def run_of(past: Past, done: int) -> PastRun:
    """A task that gets more attempts than its example repeats the last."""
    return past.runs[min(done, len(past.runs) - 1)]


def settle(app: App, cycle: Cycle, past: Past | None, done: int, stopped: Ending | None) -> Task:
    """End the run as its example's ended, unless a budget stopped it. `done` counts the runs before it."""
    cycles.update(app.db, cycle.id, ended_at=clock.stamp())
    if past is None:
        return _approved(app, verdict.judge(app, cycle.task_id, stopped or Ending(Outcome.FINISHED)))
    this, following = run_of(past, done), run_of(past, done + 1)
    pause = (following.started - this.started).total_seconds() - this.seconds
    goes_on = following is not this
    if stopped or this.outcome in _TRIED_AGAIN:
        task = verdict.judge(app, cycle.task_id, stopped or Ending(this.outcome))
        if task.status == "blocked" and goes_on and this.outcome == Outcome.OVER_BUDGET:
            # The owner answered then, and takes as long now.
            fresh = commands.fresh_allowance(app, task) | {"scheduled_for": clock.stamp_in(pause)}
            return lifecycle.move(app, task.id, "answer", "", **fresh)
        return task
    if goes_on:
        # It was deferred, answered or retried; or a cap that is higher now had stopped it.
        wait = 0 if this.outcome == Outcome.OVER_BUDGET else pause
        return lifecycle.move(app, cycle.task_id, "requeue", scheduled_for=clock.stamp_in(wait))
    if past.row["status"] == "blocked" and this.outcome != Outcome.OVER_BUDGET:
        return lifecycle.move(app, cycle.task_id, "block")
    outcome = Outcome.ERROR if past.row["status"] == "failed" else Outcome.FINISHED
    return _approved(app, verdict.judge(app, cycle.task_id, Ending(outcome)))


def _approved(app: App, task: Task) -> Task:
    return lifecycle.move(app, task.id, "approve") if task.status == "review" else task


def follow_up(app: App, cycle: Cycle, like: Past) -> Task | None:
    """Added as the run would add it, so that the limits on follow-ups apply."""
    run = app.acting_as(Caller(f"run:{cycle.task_id}", "run", cycle.task_id, cycle.id))
    try:
        return queue.enqueue(run, draft(run, vars(NewTask(**like.offer())))).task
    except DeniedError:
        return None
