"""A task's `--check` and its repository's setup: the one place that decides how they run, whoever ends the task."""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

from arc.access import confinement
from arc.app import App
from arc.errors import ArcError, WaitError
from arc.processes import MARKER_VARIABLE
from arc.shell import run_program
from arc.store.tasks import Task
from arc.tasks import hosted
from arc.text import one_line

Result = TypeVar("Result")


def command_of(app: App, task: Task) -> str | None:
    """The task's own check, or else its repository's."""
    table = app.settings.repos.get(task.repo or "")
    return task.check_command or (table and table.check) or None


def setup_of(app: App, task: Task) -> str:
    """The command that makes a checkout of the task's repository ready, if it has one."""
    table = app.settings.repos.get(task.repo or "")
    return table.setup if table else ""


def is_confined(app: App, task: Task) -> bool:
    """Whether its check and setup go into the sandbox. The commands are the owner's, but they run the model's code."""
    return bool(task.sandboxed or task.untrusted or task.repo or confinement.hosts_for(app, task) is not None)


def has_commands(app: App, task: Task) -> bool:
    return bool(command_of(app, task) or setup_of(app, task))


def require_confinable(app: App, task: Task) -> None:
    """Without a sandbox, an untrusted run's code is run only if the owner has said so."""
    if not task.untrusted or (task.script and not task.repo) or not has_commands(app, task):
        return
    from arc.access import sandbox

    if sandbox.available() or app.settings.dispatch.unsandboxed_code or hosted.shell_grant(app, task):
        return
    remedy = f"Install that, or allow it with `arc grants issue shell --to task:{task.id} --uses 1`."
    if confinement.hosts_for(app, task) is not None:
        remedy = "Install that: nothing else can hold those commands to the hosts that arc.toml lists."
    raise WaitError(
        "It came from outside text, and its --check or setup would run its code with your rights, because there "
        f"is no bubblewrap. {remedy}"
    )


def follow(
    app: App, task: Task, command: str, environment: Mapping[str, str], start: Callable[[list[str]], Result]
) -> Result:
    """Run a check or a setup, confined as the task requires. `start` runs those words, within its own limits."""
    if is_confined(app, task):
        prefix = confinement.sandbox_words(app, task, environment)
    else:
        prefix = confinement.guard_words(app, task)
    return start([*prefix, "/bin/sh", "-c", command])


def explained(app: App, task: Task, output: str) -> str:
    """A failure's output, with the setting to change if the sandbox may have lacked something."""
    from arc.access import sandbox, toolchain

    return toolchain.with_hint(output) if is_confined(app, task) and sandbox.available() else output


def require_pass(app: App, task: Task) -> None:
    """Run the check as the task is closed, while the model or the agent can still mend what it finds."""
    command = command_of(app, task)
    if command is None or (task.repo and app.caller.kind != "run"):
        return
    if app.caller.kind == "run":
        environment = confinement.task_environment(app, task, os.environ)
        environment[MARKER_VARIABLE] = os.environ.get(MARKER_VARIABLE, "")
    elif task.sandboxed:
        raise ArcError(
            f"The check of task #{task.id} is the model's, and runs only in the dispatcher's sandbox."
        )
    else:
        environment = confinement.base_environment(app, os.environ)
    folder, timeout = confinement.workspace(app, task), app.settings.dispatch.tool_timeout
    done = follow(
        app, task, command, environment, lambda words: run_program(words, folder, environment, timeout)
    )
    app.record("task", task.id, "check", f"The check {done.verdict}: {one_line(done.output, 500)}")
    if not done.ok:
        raise ArcError(
            f"Task #{task.id} is not done: its check `{command}` {done.verdict}.\n"
            f"{explained(app, task, done.output)}\nMend that and close it again, or close it as failed."
        )
