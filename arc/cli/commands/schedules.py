"""`arc schedules`."""

from typing import Any

import click

from arc import clock, times
from arc.app import App
from arc.cli import output
from arc.cli.common import DefaultGroup, json_option, with_app
from arc.cli.output import report, say, say_json
from arc.cli.task_flags import given_flags, task_flags
from arc.errors import UsageError
from arc.messages import notify
from arc.sensors import schedules

FOR_RUNS = True


@click.group("schedules", cls=DefaultGroup, default="list")
def command() -> None:
    """Add and steer recurring tasks. With no subcommand, list them.

    \b
    Example:
      arc schedules add brief --cron "0 8 * * 1-5" --subject "Send me the day's plan"
    """


def _answer(app: App, as_json: bool, done: str, shown: dict[str, Any], *more: str) -> None:
    lines = [f"{done} the schedule {shown['name']} ({shown['schedule']}, {shown['timezone']})."]
    if shown["next_run"] and shown["next_run"] > clock.stamp():
        lines.append(f"Next run: {times.describe(shown['next_run'], app.settings.zone)}.")
    elif shown["next_run"]:
        lines.append("Next run: at the next tick.")
    lines += filter(None, [shown["waits"] or shown["error"], *more])
    report(as_json, shown, "\n".join(lines))


@command.command()
@click.argument("name")
@click.option("--cron", metavar="FIELDS", help='When, as in a crontab: "0 8 * * 1-5" is weekdays at 8.')
@click.option("--every", metavar="DURATION", help="How often, beginning now.")
@click.option(
    "--quiet", is_flag=True, help="Don't send the owner each result, as is done unless it is a script."
)
@task_flags
@json_option
@with_app
def add(
    app: App, name: str, cron: str | None, every: str | None, quiet: bool, as_json: bool, **flags: Any
) -> None:
    """Add a recurring task; takes the flags of `tasks add`.

    \b
    Example:
      arc schedules add backup --every 1d --subject "Back up" --script "arc backup ../agent.tar.gz"
    """
    task = given_flags(app, flags)
    if quiet and task.setdefault("notify", False):
        raise UsageError("Give one of --notify and --quiet.")
    shown = schedules.add(app, name, task, every=every, cron=cron)
    result = "Each result is sent to the owner." if notify.is_set_up(app) else notify.UNREACHABLE
    _answer(app, as_json, "Added", shown, result if shown["notify"] else "")


@command.command("list")
@json_option
@with_app
def list_schedules(app: App, as_json: bool) -> None:
    """List the schedules, with their next runs.

    \b
    Example:
      arc schedules list
    """
    found = schedules.listing(app)
    if as_json:
        say_json(found)
        return
    rows = [
        (
            each["name"],
            each["state"],
            each["schedule"],
            output.local_time(app, each["next_run"]),
            each["subject"],
        )
        for each in found
    ]
    output.table(
        ("NAME", "STATE", "WHEN", "NEXT RUN", "SUBJECT"), rows, "No schedules; see `arc schedules add -h`."
    )
    if found:
        say(f"Times are in {app.settings.zone}.", colour="dim")
    for each in found:
        if each["error"]:
            say(f"{each['name']}: {each['error']}", colour="red")


@command.command()
@click.argument("name")
@json_option
@with_app
def pause(app: App, name: str, as_json: bool) -> None:
    """Stop a schedule until it is resumed.

    \b
    Example:
      arc schedules pause brief
    """
    _answer(app, as_json, "Paused", schedules.pause(app, name))


@command.command()
@click.argument("name")
@json_option
@with_app
def resume(app: App, name: str, as_json: bool) -> None:
    """Let a paused schedule go on, from its next slot.

    \b
    Example:
      arc schedules resume brief
    """
    _answer(app, as_json, "Resumed", schedules.resume(app, name))


@command.command()
@click.argument("name")
@json_option
@with_app
def remove(app: App, name: str, as_json: bool) -> None:
    """Delete a schedule. Git keeps its file.

    \b
    Example:
      arc schedules remove brief
    """
    _answer(app, as_json, "Removed", schedules.remove(app, name))
