"""Whose failure it is, by one rule for every back end: by how other tasks have fared, not by a status code.

When different tasks fail alike, it is the provider or the set-up: their attempts come back, and the model is paused.
When one task keeps failing right after another was served, it is that task, and it ends. Each such verdict takes a
served run of its own, so no outage can empty the queue; and tasks take turns in an outage, so none can hold it.
"""

import re
from contextlib import suppress
from itertools import takewhile

from arc import clock
from arc.app import App
from arc.errors import ArcError
from arc.messages import notify
from arc.run import verdict
from arc.run.choice import Choice
from arc.run.state import Ending, Run
from arc.store import actor_work, lanes, tasks
from arc.store.lanes import Trial
from arc.store.outcomes import Outcome
from arc.store.tasks import Task
from arc.tasks import lifecycle, pauses
from arc.tasks.routes import Route

# A task is in doubt after this many failures in a row.
FAILURES_BEFORE_DOUBT = 2
# The provider is at fault once this many tasks in a row have failed alike, or this many in any way.
TASKS_ALIKE = 3
TASKS_IN_ANY_WAY = 5
# A task is its own witness once this many of its runs in a row were served at first, and then met the same outage.
RUNS_BROKEN_OFF = 4
# A task that failed longer ago than this may have been dealt with, so it is left to the owner.
GIVE_BACK_SECONDS = 86400

_FAILURES = (Outcome.OUTAGE, Outcome.ERROR, Outcome.CUT_OFF)
# The provider served the run, and Arc ended it for what the model did.
_ASTRAY = (Outcome.HALTED, Outcome.DENIED)


def weigh(run: Run, choice: Choice | None, ending: Ending) -> Ending:
    """Decide whose failure it is, and pause or resume the back end."""
    if choice is None or not ending.started:
        return ending
    return run.app.db.persist(lambda: _weigh(run, choice, ending))


def _weigh(run: Run, choice: Choice, ending: Ending) -> Ending:
    app, route = run.app, choice.route
    if ending.outcome not in _FAILURES or ending.by_choice:
        if run.answered or ending.outcome == Outcome.FINISHED:
            _tell_if_astray(app, run.task, route, ending)
            lanes.note(app.db, run.cycle.id, route.lane, "")
            pauses.end_outages(app, route)
        return ending
    failure = _without_ids(app.clean(ending.text)) or "no reason"
    if ending.outcome == Outcome.OUTAGE:
        judged = _if_alone(app, run.task, route, ending, failure)
    else:
        judged = _if_shared(app, run.task, route, ending, failure)
    lanes.note(app.db, run.cycle.id, route.lane, failure)
    if judged.outcome == Outcome.OUTAGE:
        verdict.note_outage(app, route, choice.backend, judged)
    elif ending.resume_at:
        # Whoever is at fault, the provider has asked for a wait.
        verdict.note_outage(app, route, choice.backend, ending)
    elif ending.outcome == Outcome.OUTAGE and route.own:
        pauses.forget_outage(app, route.lane)
    return judged


def _tell_if_astray(app: App, task: Task, route: Route, ending: Ending) -> None:
    """Tell the owner of a model that ruins task after task. Such runs may be half done, so none is given back."""
    cause = f"astray:{route.role}"
    if ending.outcome == Outcome.FINISHED:
        notify.clear(app, cause)
    elif ending.outcome in _ASTRAY:
        earlier = takewhile(lambda each: each.outcome != Outcome.FINISHED, lanes.latest(app.db, route.lane))
        numbers = sorted({task.id, *(each.task_id for each in earlier if each.outcome in _ASTRAY)})
        if len(numbers) >= TASKS_ALIKE:
            text = f"Task after task fails on [{route.role}] ({', '.join(f'#{n}' for n in numbers)}): {ending.text}"
            remedy = f"`arc why {task.id}` says more; `arc pause` holds the rest, and `arc tasks retry` reruns one."
            notify.alert(app, cause, f"{text}\n{remedy}")


def _without_ids(text: str) -> str:
    """What two tasks' failures have in common. A status code stays."""
    return re.sub(r"\b(?![45]\d\d\b)[\w-]*\d[\w-]*", "", text[:1000]).strip()[:200]


def _failing(trials: list[Trial]) -> list[Trial]:
    """The newest trials, as far as all of them failed."""
    return list(takewhile(lambda each: each.failure, trials))


def _if_shared(app: App, task: Task, route: Route, ending: Ending, failure: str) -> Ending:
    """Make it an outage if task after task fails, however far each one got."""
    failing = _failing(lanes.latest(app.db, route.lane))
    shared = [each for each in failing if each.failure == failure]
    is_known = any(each.outcome == Outcome.OUTAGE for each in shared)
    if not is_known and len({task.id, *(each.task_id for each in shared)}) < TASKS_ALIKE:
        shared = failing
        if len({task.id, *(each.task_id for each in shared)}) < TASKS_IN_ANY_WAY:
            return ending
    # The first to fail after a served run, and not for the first time, has been found out.
    first = failing[-1]
    if any(each.id < first.id for each in _failing(lanes.of_task(app.db, route.lane, first.task_id))):
        shared = [each for each in shared if each.task_id != first.task_id]
    failed = _give_back(app, shared, task)
    advice = ""
    if back := [f"#{each.id}" for each in failed if each.status == "pending"]:
        advice += f" Back in the queue: {' and '.join(back)}."
    if left := [f"#{each.id}" for each in failed if each.status == "failed"]:
        advice += f" Once it works, `arc tasks retry` {' and '.join(left)}."
    return Ending(Outcome.OUTAGE, f"It fails on every task: {ending.text}{advice}", ending.evidence, "setup")


def _give_back(app: App, shared: list[Trial], current: Task) -> list[Task]:
    """Return the attempts that this fault took before it was seen as such. Gives the tasks that it had failed."""
    failed = []
    charged = [
        each for each in shared if each.outcome in (Outcome.ERROR, Outcome.CUT_OFF) and not each.excused
    ]
    for task_id in sorted({each.task_id for each in charged} - {current.id}):
        own = [each for each in charged if each.task_id == task_id]
        lanes.excuse(app.db, [each.id for each in own])
        task = lifecycle.get(app, task_id)
        count = max(task.attempt_count - len(own), task.attempts_before)
        reason = "Other tasks failed too, so the fault is the provider's, and the attempt is given back"
        if task.status == "pending":
            tasks.update(app.db, task.id, {"attempt_count": count})
            app.record("task", task.id, "excuse", reason)
        elif task.status == "failed":
            if _can_come_back(app, task, own[0]):
                with suppress(ArcError):
                    task = lifecycle.move(app, task.id, "retry", reason, attempt_count=count)
            failed.append(task)
    return failed


def _can_come_back(app: App, task: Task, trial: Trial) -> bool:
    """Whether Arc may retry it: not if the failure is old or another's word, or a workflow has gone on from it."""
    if trial.ended_at is None or clock.seconds_since(trial.ended_at) > GIVE_BACK_SECONDS:
        return False
    return verdict.was_failed_by_arc(app, task) and not actor_work.has_task(app.db, task.id)


def _if_alone(app: App, task: Task, route: Route, ending: Ending, failure: str) -> Ending:
    """Make an outage the task's own failure if it keeps coming for this task while others go through."""
    own = _failing(lanes.of_task(app.db, route.lane, task.id))
    if len(own) < FAILURES_BEFORE_DOUBT:
        return ending
    trials = lanes.latest(app.db, route.lane)
    if route.own and ending.outage in verdict.LASTING:
        # That a model is unknown or forbidden shows when the table's own one answers.
        trials = sorted([*own, *lanes.latest(app.db, route.role)], reverse=True)
    if any(each.task_id != task.id for each in _failing(trials)):
        return ending
    recent, earlier = own[:FAILURES_BEFORE_DOUBT], own[FAILURES_BEFORE_DOUBT:]
    # With no other task there to try, the last verdict on this failure holds again.
    as_before = all(each.outcome == Outcome.OUTAGE for each in recent) and any(
        each.failure == failure and each.outcome == Outcome.CUT_OFF for each in earlier
    )
    if not trials[0].failure or as_before:
        text = f"The provider fails on this task, though it serves others: {ending.text}"
    elif ending.outage in ("overloaded", "network") and _keeps_breaking_off(own, failure):
        text = f"The provider begins this task each time, and then fails on it: {ending.text}"
    else:
        return ending
    is_final = ending.outage in verdict.LASTING and own[0].failure == failure
    if is_final or verdict.is_last_attempt(app, task):
        remedy = f"`arc why {task.id}` says more, and `arc tasks retry {task.id}` runs it again."
        notify.tell(app, f"Task #{task.id} ({task.subject}) failed. {text}\n{remedy}")
    return Ending(Outcome.ERROR if is_final else Outcome.CUT_OFF, text, ending.evidence)


def _keeps_breaking_off(own: list[Trial], failure: str) -> bool:
    """Whether its last runs all began and then failed alike. Each further try would pay for the same steps again."""
    return (
        sum(bool(each.steps) and each.failure == failure for each in own[:RUNS_BROKEN_OFF]) == RUNS_BROKEN_OFF
    )


def is_in_doubt(app: App, task: Task, route: Route) -> bool:
    """Whether another task should try the provider first: this one keeps failing, and none was served since."""
    if task.started_at is None:
        return False
    own = _failing(lanes.of_task(app.db, route.lane, task.id))
    if len(own) < FAILURES_BEFORE_DOUBT or own[0].outcome != Outcome.OUTAGE:
        return False
    return bool(lanes.latest(app.db, route.lane)[0].failure)
