"""`arc store`."""

import click

from arc import lock
from arc.app import App
from arc.cli.common import json_option, with_app
from arc.cli.output import report
from arc.errors import ArcError, UsageError


@click.group("store")
def command() -> None:
    """Move the store between SQLite and PostgreSQL.

    \b
    Example:
      arc store copy postgresql
    """


@command.command()
@click.argument("target", type=click.Choice(["postgresql", "sqlite"], case_sensitive=False))
@json_option
@with_app
def copy(app: App, target: str, as_json: bool) -> None:
    """Copy db/arc.sqlite to the database that store.url names, or back. The target must be empty.

    \b
    Example:
      arc store copy postgresql
      arc store copy sqlite
    """
    app.caller.require_owner("copy the store")
    if app.db.machine is None:
        raise UsageError("Name the PostgreSQL database first: put ARC_STORE_URL=postgresql://... in .env.")
    from arc.admin import store_move
    from arc.store.postgres import Postgres

    assert isinstance(app.db, Postgres)
    with lock.at_rest(app.home) as free:
        if not free:
            raise ArcError("Arc is running in this home, so nothing was copied. Stop it, and copy again.")
        done = (store_move.to_sqlite if target == "sqlite" else store_move.to_postgres)(app, app.db)
    advice = (
        "The shared queue is paused. Remove store.url or ARC_STORE_URL to use the copy."
        if target == "sqlite"
        else f"The old file is kept as {done['kept']}. Start `arc worker` on each machine."
    )
    rows = done["rows"]
    report(
        as_json,
        done,
        f"Copied {rows['tasks']:,} tasks ({sum(rows.values()):,} rows) to {done['to']}.\n{advice}",
    )
