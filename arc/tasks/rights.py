"""Which tasks a caller may act on."""

from arc.app import App
from arc.errors import DeniedError, UsageError
from arc.store import agents, cycles
from arc.store.tasks import Task


def require_own(app: App, task: Task, verb: str) -> None:
    """A run acts on the task that it was started for, and no other."""
    if app.caller.kind == "run" and task.id != app.caller.task_id:
        raise DeniedError(f"This run is for task #{app.caller.task_id}, so it can't {verb} task #{task.id}.")
    if app.caller.kind == "agent":
        require_holder(app, task, verb)


def require_holder(app: App, task: Task, verb: str) -> None:
    if task.id != app.caller.task_id and task.assignee != app.caller.name:
        held = f"held by {task.assignee}" if task.assignee else "not claimed"
        raise DeniedError(f"Task #{task.id} is {held}, so {app.caller.name} can't {verb} it.")


def can_see(app: App, task: Task) -> bool:
    """An untrusted run sees its own task, its follow-ups and what it reviews; an agent, what it could take on."""
    caller = app.caller
    if caller.kind == "run" and caller.untrusted:
        return caller.task_id in (task.id, task.review_task) or task.created_by == caller.name
    agent = agents.get(app.db, caller.name) if caller.kind == "agent" else None
    if agent is None or agent.name in (task.assignee, task.agent, task.reviewer, task.created_by):
        return True
    if task.squad:
        return task.squad == agent.squad
    return agent.state in ("active", "suspended") and (task.agent is None or task.status == "review")


def visible(app: App, task: Task) -> Task:
    if not can_see(app, task):
        raise DeniedError(
            f"Task #{task.id} is not open to {app.caller.name}; `arc tasks` lists those that are."
        )
    return task


def require_steering(app: App, task: Task, verb: str) -> None:
    """A run steers the follow-ups that it added; a skill's own code, in a trusted run, any task that waits."""
    caller = app.caller
    if caller.kind != "run":
        caller.refuse_run(f"{verb} a task")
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


def had_run(app: App, task: Task) -> bool:
    return bool(cycles.of_task(app.db, task.id))
