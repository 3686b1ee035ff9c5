"""`arc notify`."""

import click

from arc.app import App
from arc.cli.common import json_option, with_app
from arc.cli.output import report
from arc.errors import ArcError
from arc.messages import channels, delivery


@click.group("notify")
def command() -> None:
    """Try the ways that Arc reaches you.

    \b
    Example:
      arc notify test
    """


@command.command()
@json_option
@with_app
def test(app: App, as_json: bool) -> None:
    """Send a test message to every channel of [notify], and request its ping_url.

    \b
    Example:
      arc notify test
    """
    names = [each.name for each in channels.every(app)]
    tried = [*names, *(["ping_url"] if app.settings.notify.ping_url else [])]
    if not tried:
        raise ArcError("Nothing is set up; put urls, command or ping_url under [notify] in arc.toml.")
    failures = [*delivery.send(app, delivery.TEST_MESSAGE).values(), delivery.ping(app)]
    if any(failures):
        raise ArcError("; ".join(filter(None, failures)))
    report(as_json, {"sent": tried}, f"Sent to: {', '.join(tried)}")
