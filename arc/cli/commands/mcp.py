"""`arc mcp`."""

import sys

import click

from arc.app import App
from arc.cli.common import with_app
from arc.cli.output import say


@click.command("mcp")
@click.option("--read-only", is_flag=True, help="Offer only the tools that change nothing.")
@with_app
def command(app: App, read_only: bool) -> None:
    """Serve the queue to an editor or a chat client, by MCP on stdio.

    \b
    Example:
      claude mcp add arc -- arc mcp --home ~/my-agent
    """
    from arc.mcp.server import serve

    app.caller.require_owner("serve the queue by MCP")
    if sys.stdin.isatty():
        say("This is for an MCP client to start; it now waits for one on stdin. Ctrl-D ends it.", err=True)
    serve(app.home, read_only=read_only)
