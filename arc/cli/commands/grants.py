"""`arc grants`."""

from typing import Any

import click

from arc.app import App
from arc.cli import output
from arc.cli.common import DefaultGroup, as_agent, json_option, with_app
from arc.cli.output import report, say, say_json
from arc.errors import UsageError
from arc.governance import granting

FOR_RUNS = True

_reason = click.option("--reason", default="", help="Goes into the journal.")


@click.group("grants", cls=DefaultGroup, default="list")
def command() -> None:
    """Allow a run or an agent a shell, sending, paying, a secret or a skill.

    \b
    Example:
      arc grants issue shell --to task:12 --uses 1
    """


@command.command()
@click.argument("bare_scope", metavar="SCOPE", required=False)
@click.option("--scope", help="Instead of the bare SCOPE.")
@click.option(
    "--to", "--holder", "holder", required=True, help="An agent, dispatcher, task:N, role:R or squad:S."
)
@click.option("--uses", metavar="N", help="Default: any number.")
@click.option("--expires", metavar="TIME|DURATION", help="Default: never.")
@click.option("--max-amount", metavar="N", help="For pay: the most that one payment may be.")
@_reason
@json_option
@as_agent
@with_app
def issue(
    app: App, bare_scope: str | None, scope: str | None, holder: str, as_json: bool, **terms: Any
) -> None:
    """Issue a grant. SCOPE is shell, send:TARGET, pay:CURRENCY, secret:SERVICE/KEY, skill:NAME or your own.

    \b
    Example:
      arc grants issue pay:usd --to dispatcher --uses 5 --max-amount 100 --expires 30d
    """
    if bool(bare_scope) == bool(scope):
        raise UsageError("Name one scope, like `arc grants issue shell --to task:12`.")
    grant = granting.issue(app, bare_scope or scope or "", holder, **terms)
    report(as_json, grant._asdict(), f"Issued grant #{grant.id}: {grant.scope} to {grant.holder}")
    for warning in granting.warnings(app, grant):
        say(warning, err=True)


@command.command()
@click.argument("which", metavar="N|SCOPE")
@_reason
@json_option
@as_agent
@with_app
def use(app: App, which: str, reason: str, as_json: bool) -> None:
    """Take one use of a grant, or exit with 1. For scripts that guard something of their own.

    \b
    Example:
      arc grants use deploy --as scout
    """
    grant = granting.use(app, which, reason)
    left = "" if grant.uses_remaining is None else f"; uses left: {grant.uses_remaining}"
    report(as_json, grant._asdict(), f"Used grant #{grant.id}{left}")


@command.command()
@click.argument("number", metavar="N", type=int)
@_reason
@json_option
@as_agent
@with_app
def revoke(app: App, number: int, reason: str, as_json: bool) -> None:
    """Revoke a grant for good.

    \b
    Example:
      arc grants revoke 3
    """
    report(as_json, granting.revoke(app, number, reason)._asdict(), f"Revoked grant #{number}")


@command.command("list")
@json_option
@as_agent
@with_app
def list_grants(app: App, as_json: bool) -> None:
    """List the grants. A run or an agent sees its own.

    \b
    Example:
      arc grants list --json
    """
    found = granting.listing(app)
    if as_json:
        say_json([each._asdict() for each in found])
        return
    rows = [
        (
            *(f"#{each.id}", each.state, each.holder),
            "any" if each.uses_remaining is None else each.uses_remaining,
            output.local_time(app, each.expires_at),
            each.scope + (f" up to {each.max_amount}" if each.max_amount else ""),
        )
        for each in found
    ]
    output.table(("GRANT", "STATE", "HOLDER", "USES", "EXPIRES", "SCOPE"), rows, "No grants.")
