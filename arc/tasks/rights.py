"""Which tasks a caller may act on."""

from arc.app import App
from arc.errors import DeniedError, UsageError
from arc.store import cycles
from arc.store.tasks import Task


def require_own(app: App, task: Task, verb: str) -> None:
    """A run acts on the task that it was started for, and no other."""
    if app.caller.kind == "run" and task.id != app.caller.task_id:
        raise DeniedError(f"This run is for task #{app.caller.task_id}, so it can't {verb} task #{task.id}.")


def require_steering(app: App, task: Task, verb: str) -> None:
    """A run steers the follow-ups that it added; a skill's own code, in a trusted run, any task that waits."""
    caller = app.caller
    if caller.kind != "run":
        return
    own = task.parent_id == caller.task_id and task.created_by == caller.name
    if task.status != "pending" or not (own or (caller.skill and not caller.untrusted)):
        raise DeniedError(
            f"A run can {verb} only its own follow-ups, before they start; #{task.id} is not one."
        )


def running_cycle(app: App, command: str) -> int:
    """The cycle of the run that calls."""
    if app.caller.cycle_id is None:
        raise UsageError(f"`arc tasks {command}` is for the model, during a run.")
    return app.caller.cycle_id


def is_running(app: App, task: Task) -> bool:
    """Whether a run of the dispatcher still has processes or changes for this task, whatever its status."""
    return any(cycle.task_id == task.id for cycle in cycles.unfinished(app.db))
