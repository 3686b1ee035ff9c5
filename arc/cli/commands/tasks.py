"""`arc tasks`."""

from typing import Any

import click

from arc import clock
from arc.app import App
from arc.cli import output
from arc.cli.common import DefaultGroup, as_agent, json_option, task_argument, task_id_from, with_app
from arc.cli.output import report, say, say_json
from arc.cli.task_files import export_tasks, import_tasks
from arc.cli.task_flags import given_flags, task_flags
from arc.errors import UsageError
from arc.store.tasks import Task
from arc.tasks import commands
from arc.text import one_line

FOR_RUNS = True


def times_understood(app: App, task: Task, flags: dict[str, Any]) -> str:
    """A line for each time that was given, so that a misreading shows."""
    if not (flags.get("at") or flags.get("expires")):
        return ""
    from arc import times

    lines = ""
    if flags.get("at") and task.scheduled_for:
        lines += f"\nNot before {times.describe(task.scheduled_for, app.settings.zone)}."
        if task.scheduled_for <= clock.stamp():
            lines += " That has passed, so it can start now."
    if flags.get("expires") and task.expires_at:
        lines += f"\nExpires {times.describe(task.expires_at, app.settings.zone)}."
    return lines


def _done(app: App, as_json: bool, task: Task, text: str) -> None:
    report(as_json, commands.as_seen(app, task).to_json(), text)


@click.group("tasks", cls=DefaultGroup, default="list")
def command() -> None:
    """Add, list and steer tasks. With no subcommand, list them.

    \b
    Example:
      arc tasks --status all
    """


command.add_command(import_tasks)
command.add_command(export_tasks)


@command.command()
@task_flags
@json_option
@as_agent
@with_app
def add(app: App, as_json: bool, **flags: Any) -> None:
    """Queue a task.

    \b
    Example:
      arc tasks add --subject "Summarise this week" --priority 3 --at 2h
    """
    from arc.tasks import queue
    from arc.tasks.new import NewTask

    if flags["subject"] is None:
        raise UsageError('Give --subject "what is to be done".')
    task, created = queue.add(app, NewTask(**given_flags(app, flags)))
    task = commands.as_seen(app, task)
    text = (
        f"Created task #{task.id}: {task.subject}"
        if created
        else f"Task #{task.id} is open already: {task.subject}"
    )
    report(as_json, {**task.to_json(), "created": created}, text + times_understood(app, task, flags))


@command.command("list")
@click.option("--status", metavar="STATUS|all", help="Default: the open ones.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="How many; 20 by default."
)
@json_option
@as_agent
@with_app
def list_tasks(app: App, status: str | None, limit: int, as_json: bool) -> None:
    """List open tasks in dispatch order, or closed ones newest first.

    \b
    Example:
      arc tasks list --status failed --limit 5
    """
    found = [commands.as_seen(app, task) for task in commands.listing(app, status, limit)]
    if as_json:
        say_json([task.to_json() for task in found])
        return
    rows = [
        (f"#{task.id}", task.priority, task.status, _when(task), one_line(task.source, 30), task.subject)
        for task in found
    ]
    output.table(("TASK", "PRI", "STATUS", "WHEN", "SOURCE", "SUBJECT"), rows, "No tasks.")


def _when(task: Task) -> str:
    waits = task.status == "pending" and (task.scheduled_for or "") > clock.stamp()
    return output.ago(task.scheduled_for if waits and task.scheduled_for else task.changed_at)


@command.command()
@task_argument
@json_option
@as_agent
@with_app
def show(app: App, task_id: int, as_json: bool) -> None:
    """Show one task.

    \b
    Example:
      arc tasks show 12
    """
    shown = commands.details(app, task_id)
    if as_json:
        say_json(shown)
        return
    say(f"Task #{task_id}: {shown.pop('subject')}")
    shown["cost_usd"] = output.money(shown["cost_usd"])
    for name, value in shown.items():
        if value and name != "id":
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            say(f"  {name + ':':<16}" + text.replace("\n", "\n" + " " * 18))


@command.command()
@task_argument
@task_flags
@json_option
@with_app
def update(app: App, task_id: int, as_json: bool, **flags: Any) -> None:
    """Change a task; takes the flags of `add`.

    \b
    Example:
      arc tasks update 12 --priority 1
    """
    from arc.tasks import queue

    task = queue.update(app, task_id, given_flags(app, flags))
    _done(app, as_json, task, f"Updated task #{task_id}{times_understood(app, task, flags)}")


@command.command()
@task_argument
@click.option("--status", required=True, metavar="completed|failed|blocked", help="How it ended.")
@click.option("--summary", required=True, help="What was done; for blocked, the question.")
@json_option
@as_agent
@with_app
def close(app: App, task_id: int, status: str, summary: str, as_json: bool) -> None:
    """Close a task.

    \b
    Example:
      arc tasks close 12 --status completed --summary "Sent the report"
    """
    task = commands.close(app, task_id, status, summary)
    text = (
        f"Submitted task #{task.id} for review"
        if task.status == "review"
        else f"Closed task #{task.id} as {task.status}"
    )
    if task.reward and task.status == "completed":
        text += "\nOnly an approval pays its reward. To pay it now, see `arc ledger propose --help`."
    _done(app, as_json, task, text)


@command.command()
@task_argument
@json_option
@with_app
def retry(app: App, task_id: int, as_json: bool) -> None:
    """Put a failed task back in the queue.

    \b
    Example:
      arc tasks retry 12
    """
    _done(app, as_json, commands.retry(app, task_id), f"Task #{task_id} is pending again")


@command.command()
@task_argument
@click.option("--reason", default="", help="Why; it is kept in the journal.")
@json_option
@with_app
def cancel(app: App, task_id: int, reason: str, as_json: bool) -> None:
    """Cancel a task, and stop it if it is running.

    \b
    Example:
      arc tasks cancel 12 --reason "No longer needed"
    """
    _done(app, as_json, commands.cancel(app, task_id, reason), f"Cancelled task #{task_id}")


@command.command()
@task_argument
@click.option("--at", required=True, metavar="TIME|DURATION", help="When it may start again.")
@click.option("--reason", default="", help="Why; it is kept in the journal.")
@json_option
@with_app
def defer(app: App, task_id: int, at: str, reason: str, as_json: bool) -> None:
    """Put a task off, at no cost in attempts.

    \b
    Example:
      arc tasks defer 12 --at 6h
    """
    from arc import times

    task = commands.defer(app, task_id, at, reason)
    when = times.describe(task.scheduled_for or "", app.settings.zone)
    _done(app, as_json, task, f"Deferred task #{task_id} until {task.scheduled_for} ({when})")


@command.command()
@click.argument("words", metavar="N TEXT", nargs=-1, required=True)
@click.option("--id", "id_flag", metavar="N", help="The task, instead of the bare N.")
@json_option
@with_app
def answer(app: App, words: tuple[str, ...], id_flag: str | None, as_json: bool) -> None:
    """Answer a blocked task, which resumes with the answer in its prompt.

    \b
    Example:
      arc tasks answer 12 "Yes, use the second address"
    """
    task_id = task_id_from(None if id_flag else words[0], id_flag)
    task = commands.answer(app, task_id, " ".join(words if id_flag else words[1:]))
    _done(app, as_json, task, f"Task #{task_id} is pending again, with your answer")


@command.command()
@click.argument("words", metavar="N TEXT", nargs=-1, required=True)
@click.option("--id", "id_flag", metavar="N", help="The task, instead of the bare N.")
@json_option
@with_app
def reply(app: App, words: tuple[str, ...], id_flag: str | None, as_json: bool) -> None:
    """Go on with any task: answer it, send it back, add to it, or queue its thread's next turn.

    \b
    Example:
      arc tasks reply 12 "Nearly. Keep the old name as an alias"
    """
    from arc.governance import replies

    task_id = task_id_from(None if id_flag else words[0], id_flag)
    replied = replies.reply(app, task_id, " ".join(words if id_flag else words[1:]))
    report(as_json, {**replied.task.to_json(), "effect": replied.effect}, replied.message)


@command.command()
@task_argument
@json_option
@with_app
def publish(app: App, task_id: int, as_json: bool) -> None:
    """Push a --repo task's branch, and open or update its pull request.

    \b
    Example:
      arc tasks publish 12
    """
    from arc.publishing import commands as publishing

    done = publishing.publish(app, task_id)
    report(as_json, done, done["message"])


@command.command()
@click.argument("name")
@with_app
def phase(app: App, name: str) -> None:
    """In a run: tell the loop watch that a new phase begins.

    \b
    Example:
      arc tasks phase testing
    """
    commands.declare_phase(app, name)
    say("A new phase has begun.")


@command.command()
@click.argument("duration")
@with_app
def wait(app: App, duration: str) -> None:
    """In a run: tell the loop watch that you will poll for this long.

    \b
    Example:
      arc tasks wait 10m
    """
    seconds = clock.format_duration(commands.declare_wait(app, duration))
    say(
        f"You may wait and poll for {seconds}; after {app.settings.watch.max_waits} waits with no progress, no more."
    )


def _step(verb: str, summary: str, example: str, said: str) -> None:
    """Add a command that calls governance's function of the same name."""

    @command.command(verb, help=f"{summary}\n\n\b\nExample:\n  arc tasks {verb} 12 {example}".rstrip())
    @task_argument
    @click.option("--reason", "--summary", default="", help="Goes into the task's history.")
    @json_option
    @as_agent
    @with_app
    def step(app: App, task_id: int, reason: str, as_json: bool) -> None:
        from importlib import import_module

        module = import_module("arc.governance." + ("review" if verb == "reject" else "work"))
        task = getattr(module, verb)(app, task_id, reason)
        _done(app, as_json, task, f"{said} task #{task.id}; its status is {task.status}")


_step("claim", "Take a pending task, so that nobody else does.", "--as scout", "Claimed")
_step("start", "Begin a task that you have claimed.", "--as scout", "Started")
_step("unclaim", "Give a claimed task back to the queue.", "--as scout", "Gave back")
_step(
    "checkpoint", "Say that your task is still in progress.", '--reason "Half done"', "Noted a checkpoint of"
)
_step("submit", "Hand your work in for review.", '--reason "Wrote the report"', "Submitted")
_step("reject", "Refuse work in review, and leave its changes out.", '--reason "No sources"', "Rejected")
_step("abandon", "Give up a task in progress.", '--reason "The site is gone"', "Abandoned")
_step("reopen", "Put a rejected or abandoned task back in the queue.", "", "Reopened")


@command.command()
@task_argument
@click.option("--reason", "--summary", default="", help="Goes into the task's history.")
@click.option("--sha", help="Refuse unless this, from `arc changes show`, is still what waits.")
@json_option
@as_agent
@with_app
def approve(app: App, task_id: int, reason: str, sha: str | None, as_json: bool) -> None:
    """Accept work in review: merge its changes and pay its reward.

    \b
    Example:
      arc tasks approve 12
    """
    from arc.governance import review

    task = review.approve(app, task_id, reason, sha)
    _done(app, as_json, task, f"Approved task #{task.id}; its status is {task.status}")


@command.command()
@task_argument
@json_option
@as_agent
@with_app
def history(app: App, task_id: int, as_json: bool) -> None:
    """Show who moved a task, when and why.

    \b
    Example:
      arc tasks history 12
    """
    from arc.governance import work

    entries = work.history(app, task_id)
    if as_json:
        say_json(entries)
        return
    rows = [
        (
            output.local_time(app, each["timestamp"]),
            each["actor"],
            each["action"],
            each["to_state"],
            each["reason"],
        )
        for each in entries
    ]
    output.table(("WHEN", "WHO", "ACTION", "STATUS", "WHY"), rows, f"Task #{task_id} has not moved yet.")
