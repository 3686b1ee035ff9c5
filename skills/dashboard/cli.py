"""Starting and stopping the dashboard, through `arc dashboard`."""

import os
import sys

import click

from arc import Context, DeniedError


@click.group()
def cli() -> None:
    """Start and stop the owner's web dashboard.

    \b
    Example:
      arc skills run --name dashboard -- start
    """


def _arc_dashboard(ctx: Context, *words: str) -> None:
    # Whoever has the link acts as the owner.
    if ctx.task:
        raise DeniedError("Only the owner may start or stop the dashboard, or see its link.")
    arc = [sys.executable, "-P", "-m", "arc", "--home", str(ctx.home)]
    os.execv(sys.executable, [*arc, "dashboard", *words])


@cli.command()
@click.option("--port", metavar="N", help="Default: 3000. 0: any free one.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
@click.pass_obj
def start(ctx: Context, port: str | None, as_json: bool) -> None:
    """Serve in the background, and print its link.

    \b
    Example:
      arc skills run --name dashboard -- start --port 3000
    """
    _arc_dashboard(ctx, "start", *(["--port", port] if port else []), *(["--json"] if as_json else []))


@cli.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
@click.pass_obj
def stop(ctx: Context, as_json: bool) -> None:
    """End this home's dashboard, and no other process.

    \b
    Example:
      arc skills run --name dashboard -- stop
    """
    _arc_dashboard(ctx, "stop", *(["--json"] if as_json else []))
