"""One run of one task: open a workspace, prepare, supervise, check, record, commit."""

import errno
from typing import TYPE_CHECKING

from arc.errors import ArcError, WaitError
from arc.messages import notify
from arc.run import attachments, check, record, script
from arc.run.choice import Choice
from arc.run.state import Done, Ending, Run
from arc.run.worker import Worker
from arc.run.workspaces import Workspace
from arc.store.baseline import CycleBaseline
from arc.store.cycles import Cycle
from arc.store.database import StoreError
from arc.store.outcomes import Outcome
from arc.store.tasks import Task

if TYPE_CHECKING:
    from arc.backends.request import Request

# Errors that any other task would meet too.
_THE_MACHINES = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


def run(worker: Worker, task: Task, choice: Choice | None) -> Done | None:
    """Run `task` on the back end `choice`, or as a script. None if it was no longer there to take, or must wait."""
    with worker.workspace() as workspace:
        opened = _open(worker, workspace, task, choice)
        if not isinstance(opened, Cycle):
            return opened
        with worker.admit(workspace, opened, choice) as run:
            try:
                request = _prepare(run, workspace)
                ending = _supervise(run, request)
                ending = check.after(run, ending)
            except (ArcError, OSError) as error:
                ending = _not_started(error)
        done = record.finish(worker.app, workspace, run.cycle, ending, run)
        record.commit(worker.app, done)
        return done


def _open(worker: Worker, workspace: Workspace, task: Task, choice: Choice | None) -> Cycle | Done | None:
    """Open the workspace and claim the task. Gives the cycle that has begun, or else what `run` is to return."""
    try:
        if task.repo:
            from arc.publishing.turns import catch_up

            task = catch_up(worker.app, task)
        baseline = workspace.open(task)
    except Exception as error:
        return _leave_unstarted(worker, workspace, task, choice, error)
    cycle = worker.start(task, choice, baseline)
    if cycle:
        workspace.warn(task)
    else:
        workspace.close()
    return cycle


def _prepare(run: Run, workspace: Workspace) -> "Request | None":
    """Make the run's files ready, and build what its back end is given. A script is given nothing."""
    attachments.lay_out(run.app, run.task)
    check.set_up(run, workspace)
    if run.choice is None:
        return None
    # Here and below, so that a script's run imports neither the prompt nor the loop watch.
    from arc.run.request import prepare

    return prepare(run, run.choice)


def _supervise(run: Run, request: "Request | None") -> Ending:
    if run.choice is None or request is None:
        return script.run_script(run)
    from arc.run.supervisor import supervise

    return supervise(run, run.choice, request)


def _leave_unstarted(
    worker: Worker, workspace: Workspace, task: Task, choice: Choice | None, error: Exception
) -> Done | None:
    """Block or fail a task whose workspace could not be opened. Without one it would work in the owner's files."""
    if isinstance(error, StoreError) or (isinstance(error, OSError) and error.errno in _THE_MACHINES):
        raise error
    if isinstance(error, WaitError):
        record.block(worker.app, task, str(error))
        return None
    # Left pending, it would be picked first at every tick, and nothing else would ever run.
    cycle = worker.start(task, choice, CycleBaseline())
    if cycle is None:
        return None
    ending = _not_started(error)
    done = record.finish(worker.app, workspace, cycle, ending)
    remedy = f"Once that is mended, `arc tasks retry {task.id}` runs it."
    notify.tell(worker.app, f"Task #{task.id} has no workspace. {ending.text}\n{remedy}", task_id=task.id)
    return done


def _not_started(error: Exception) -> Ending:
    """The ending of a run that met `error`. A store that fails could not record one, so its error goes on."""
    if isinstance(error, StoreError):
        raise error
    if isinstance(error, check.SetupError):
        return error.ending
    return Ending(Outcome.ERROR, f"It could not be started: {error}", started=False)
