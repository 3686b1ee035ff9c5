"""`arc sensors`."""

import click

from arc.app import App
from arc.cli import live, output
from arc.cli.common import DefaultGroup, json_option, with_app
from arc.cli.output import report, say, say_json
from arc.sensors import runner
from arc.text import fence

FOR_RUNS = True


@click.group("sensors", cls=DefaultGroup, default="due")
def command() -> None:
    """Run, list and write sensors. With no subcommand, run those that are due.

    \b
    Example:
      arc sensors list
    """


@command.command()
@json_option
@with_app
def due(app: App, as_json: bool) -> None:
    """Run the sensors and timers that are due.

    \b
    Example:
      arc sensors
    """
    from arc.chat import ticks
    from arc.dispatch import quiet, tick

    results = tick.sense(app)
    ticks.take_in(app)
    quiet.leave_note(app)
    if as_json:
        say_json([result._asdict() for result in results])
    else:
        live.show_sensing(results)


@command.command("list")
@json_option
@with_app
def list_sensors(app: App, as_json: bool) -> None:
    """Show each sensor's state, last and next run, spend and last error.

    \b
    Example:
      arc sensors list --json
    """
    found = runner.listing(app)
    for each in found if app.caller.kind == "run" else ():
        # An error may quote what a server, a program or a sender said.
        each["refusals"] = []
        if each["state"] == "failed" and each["last_error"]:
            each["last_error"] = fence(each["last_error"])
    if as_json:
        say_json(found)
        return
    rows = [
        (
            *(each["name"], each["state"], each["schedule"]),
            *(output.local_time(app, each["last_run"]), output.local_time(app, each["next_run"])),
            f"{each['queued_today']}, {output.money(each['cost_today_usd'])}"
            + (f", {each['held']} held" if each["held"] else ""),
        )
        for each in found
    ]
    output.table(
        ("SENSOR", "STATE", "SCHEDULE", "LAST RUN", "NEXT RUN", "TODAY"),
        rows,
        "No sensors; try `arc sensors new NAME`.",
    )
    if found:
        say(f"Times are in {app.settings.zone}.", colour="dim")
    for each in found:
        if each["last_error"] and each["state"] != "disabled":
            say(f"{each['name']}: {each['last_error']}", colour="red" if each["state"] == "failed" else "dim")
        for refusal in each["refusals"]:
            if refusal["stands"]:
                last = output.local_time(app, refusal["last_at"])
                say(f"{each['name']}: refused a delivery at {last}. {refusal['cause']}", colour="red")


@command.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Show what it would queue, and store and send nothing.")
@json_option
@with_app
def run(app: App, name: str, dry_run: bool, as_json: bool) -> int:
    """Run one sensor now.

    \b
    Example:
      arc sensors run inbox --dry-run
    """
    result = runner.dry_run(app, name) if dry_run else runner.run_one(app, name)
    failed = result.error is not None
    if as_json:
        say_json(result._asdict())
        return failed
    if result.log:
        say(result.log, err=True, colour="dim")
    queued = "".join(f" #{task_id}" for task_id in result.queued) + (
        f"; {result.held} more wait" if result.held else ""
    )
    say(
        f"Sensor {result.name}: {result.result}{queued}" + (f": {result.error}" if failed else ""), err=failed
    )
    for task in result.offered:
        say(
            f"  {'has a task already' if task['duplicate'] else 'would queue'}: {task['subject']} ({task['source']})"
        )
    return failed


@command.command()
@click.argument("name")
@click.option(
    "--kind",
    default="python",
    metavar="KIND",
    help="python (the default), schedule, files, command, feed or webhook.",
)
@json_option
@with_app
def new(app: App, name: str, kind: str, as_json: bool) -> None:
    """Write a working sensor to start from.

    \b
    Example:
      arc sensors new inbox --kind files
    """
    from arc.sensors.scaffold import new_sensor

    path = new_sensor(app, name, kind.lower())
    text = f"Wrote {path}. Edit it, then try `arc sensors run {name} --dry-run`."
    report(as_json, {"name": name, "path": str(path)}, text)


@command.command()
@click.argument("name")
@json_option
@with_app
def drop(app: App, name: str, as_json: bool) -> None:
    """Discard a sensor's tasks that a limit holds outside the queue.

    \b
    Example:
      arc sensors drop news
    """
    from arc.sensors.intake import drop_held

    count = drop_held(app, name)
    report(as_json, {"name": name, "dropped": count}, f"Dropped {count} waiting tasks of {name}")
