"""`arc dashboard`."""

from typing import TYPE_CHECKING

import click

from arc.app import App
from arc.cli.common import DefaultGroup, json_option, with_app
from arc.cli.output import report

if TYPE_CHECKING:
    from arc.web.service import Running

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 3000. 0: any free one."
)


@click.group("dashboard", cls=DefaultGroup, default="serve")
def command() -> None:
    """See and steer the agent in a browser, and receive webhooks.

    \b
    Example:
      arc dashboard --port 3000
    """


def _show(app: App, found: "Running | None", as_json: bool) -> None:
    from arc.web import service

    if found is None:
        report(as_json, {"running": False}, "The dashboard is not running; `arc dashboard start` starts it.")
        return
    link = service.link(app.home, found)
    note = f" (its token is {service.TOKEN_VARIABLE})" if found.token_given else ""
    report(
        as_json,
        {"running": True, "pid": found.pid, "url": found.url, "link": link},
        f"Dashboard: {link}{note}",
    )


@command.command()
@port_option
@with_app
def serve(app: App, port: int | None) -> None:
    """Print its link, and serve until Ctrl-C. This is the default.

    \b
    Example:
      arc dashboard serve --port 8080
    """
    from arc.web import server

    server.serve(app, port, lambda me: _show(app, me, as_json=False))


@command.command()
@port_option
@json_option
@with_app
def start(app: App, port: int | None, as_json: bool) -> None:
    """Serve in the background, and print its link.

    \b
    Example:
      arc dashboard start
    """
    from arc.web import service

    _show(app, service.start(app, port), as_json)


@command.command()
@json_option
@with_app
def status(app: App, as_json: bool) -> None:
    """Print its link, if it is running.

    \b
    Example:
      arc dashboard status --json
    """
    from arc.web import service

    _show(app, service.running(app.home), as_json)


@command.command()
@json_option
@with_app
def stop(app: App, as_json: bool) -> None:
    """End this home's dashboard, and no other process.

    \b
    Example:
      arc dashboard stop
    """
    from arc.web import service

    found = service.stop(app)
    text = f"Stopped the dashboard at {found.url}" if found else "The dashboard was not running."
    report(as_json, {"stopped": bool(found)}, text)
