"""The owner's commands around a run: its repository's `setup` before it, and its check afterwards."""

from arc.errors import ArcError
from arc.run import script
from arc.run.state import Ending, Run
from arc.run.workspaces import Workspace
from arc.store.outcomes import Outcome
from arc.tasks import checks, lifecycle


class SetupError(ArcError):
    """The setup failed or was stopped, so the run ends before its work has begun."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending.text)
        self.ending = ending._replace(started=False)


def set_up(run: Run, workspace: Workspace) -> None:
    """Run the setup of the task's repository, if it has one."""
    app, task = run.app, run.task
    command = checks.setup_of(app, task)
    if not command:
        return
    ending = workspace.set_up(lambda: _follow(run, command))
    if ending.outcome in script.FAILED:
        text = f"Its setup `{command}` (repos.{task.repo}.setup) failed, so the work did not begin."
        ending = Ending(Outcome.ERROR, f"{text} {checks.explained(app, task, ending.text)}")
    if ending.outcome != Outcome.FINISHED:
        raise SetupError(ending)


def after(run: Run, ending: Ending) -> Ending:
    """Run the check of a task that finished and is still open. Gives `ending`, unless the check does not pass."""
    command = checks.command_of(run.app, run.task)
    if ending.outcome != Outcome.FINISHED or command is None:
        return ending
    if lifecycle.get(run.app, run.task.id).status != "active":
        return ending
    checked = _follow(run, command)
    if checked.outcome in script.FAILED:
        output = checks.explained(run.app, run.task, checked.text)
        return Ending(Outcome.CHECK_FAILED, f"The check `{command}` failed. {output}")
    return ending if checked.outcome == Outcome.FINISHED else checked


def _follow(run: Run, command: str) -> Ending:
    return checks.follow(run.app, run.task, command, run.environment, lambda words: script.follow(run, words))
