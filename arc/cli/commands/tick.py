"""`arc tick`."""

from functools import partial

import click

from arc.app import App
from arc.chat import ticks
from arc.cli import live
from arc.cli.common import json_option, with_app
from arc.cli.output import complain, say_json
from arc.dispatch import quiet, tick


@click.command("tick")
@json_option
@with_app
def command(app: App, as_json: bool) -> int:
    """Run due sensors and timers, then every task that can run, and answer the chats. Silent when idle.

    \b
    Example:
      arc tick
      * * * * * arc --home ~/my-agent tick   # in a crontab
    """
    results = tick.sense(app)
    if not as_json:
        live.show_sensing(results)
    dispatched = ticks.drain(app, partial(live.Live, quiet=as_json), complain)
    if as_json:
        say_json({"sensors": [result._asdict() for result in results], **live.dispatch_json(dispatched)})
    quiet.leave_note(app)
    return live.conclude(dispatched, as_json=as_json)
