"""The commands of housekeeping."""

import json

import click

from arc import Context

from . import chores


@click.group()
def cli() -> None:
    """Check the home's hygiene, and mend what is safe to mend.

    \b
    Example:
      arc skills run --name housekeeping -- check
    """


@cli.command()
@click.pass_obj
def check(ctx: Context) -> None:
    """Print the findings as JSON. Changes nothing.

    \b
    Example:
      arc skills run --name housekeeping -- check
    """
    print(json.dumps(chores.check(ctx), indent=2))


@cli.command()
@click.pass_obj
def fix(ctx: Context) -> None:
    """Remove a dead lock, shrink the logs, archive old reports and pack git. Commits nobody's edits.

    \b
    Example:
      arc skills run --name housekeeping -- fix
    """
    print(json.dumps({"fixed": chores.fix(ctx), "remaining": chores.check(ctx)}, indent=2))
