"""What the commands share: finding the home, `--json`, and a task's id."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

import click

from arc.caller import CYCLE_VARIABLE
from arc.errors import DeniedError, UsageError

if TYPE_CHECKING:
    from arc.app import App

F = TypeVar("F", bound=Callable[..., Any])

_UNATTENDED = ("arc tick", "arc sensors", "arc sensors due", "arc serve", "arc worker")


def _remember_home(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value is None:
        return
    if CYCLE_VARIABLE in os.environ and os.path.realpath(value) != os.environ.get("ARC_HOME"):
        raise DeniedError("A run works in its own home; leave out --home.")
    ctx.meta["home"] = value


def _folders(_ctx: click.Context, _: click.Parameter, begun: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    return [CompletionItem(begun, "dir")]


def home_option(function: F, hidden: bool = False) -> F:
    text = "The agent's folder. Default: ARC_HOME, else the nearest folder upward with an arc.toml."
    options: dict[str, Any] = {
        "metavar": "DIR",
        "expose_value": False,
        "callback": _remember_home,
        "hidden": hidden,
        "shell_complete": _folders,
    }
    return click.option("--home", help=text, **options)(function)


def json_option(function: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")(function)


def given_home() -> str | None:
    return click.get_current_context().meta.get("home")


def with_app(function: Callable[..., Any]) -> Callable[..., Any]:
    """Pass the open home as the first argument, and afterwards send the alerts that the command raised."""

    @functools.wraps(function)
    def command(*args: Any, **kwargs: Any) -> Any:
        app = _open()
        with closing(app.db):
            try:
                _admit(app)
                return function(app, *args, **kwargs)
            finally:
                _deliver(app)

    return home_option(command, hidden=True)


def _open() -> "App":
    """Nobody reads what a timer or a container prints, so there the owner is told of broken settings."""
    from arc.app import App
    from arc.home import Home

    try:
        return App.open(given_home())
    except (UsageError, OSError) as error:
        if click.get_current_context().command_path in _UNATTENDED and not sys.stderr.isatty():
            from arc.messages import breakdown

            breakdown.report_unreadable(Home.find(given_home()), error)
        raise


def _remember(ctx: click.Context, parameter: click.Parameter, value: str | None) -> None:
    if value is not None:
        ctx.meta[f"agent.{parameter.name}"] = value


def as_agent(function: F) -> F:
    """`--as` and `--token`, for the commands that agents use."""
    for flag, name, metavar, text in (
        ("--token", "token", "TOKEN", "The agent's token. Default: ARC_AGENT_TOKEN."),
        ("--as", "name", "AGENT", "Act as this agent, which takes its token."),
    ):
        function = click.option(
            flag, name, metavar=metavar, help=text, expose_value=False, callback=_remember
        )(function)
    return function


def _admit(app: "App") -> None:
    """Every command passes here, so one that governance does not list is closed to agents."""
    ctx = click.get_current_context()
    name, token = ctx.meta.get("agent.name"), ctx.meta.get("agent.token")
    if token is not None and not token.strip():
        raise UsageError("--token is empty; give the agent's token, or leave the flag out.")
    if name is not None or token:
        app.sign_in(name, token)
    if app.caller.kind != "agent":
        return
    from arc.cli.output import say
    from arc.governance import access, agents, ledger

    access.require(app, ctx.command_path.partition(" ")[2])
    if agents.get(app, app.caller.name).state == "active" and ctx.info_name not in ("witness", "reject"):
        for tx in ledger.awaiting(app)[:5]:
            say(
                f"Transaction #{tx.id}, a {tx.terms}, waits for a witness: arc ledger witness {tx.id}",
                err=True,
            )


def _deliver(app: "App") -> None:
    """A run's are left to the dispatcher, which outlives it."""
    from arc.store import notices

    if app.db.has_written and app.caller.kind != "run" and notices.unsent(app.db):
        from arc.messages import delivery, notify

        if notify.is_set_up(app):
            delivery.deliver(app)


def task_argument(function: Callable[..., Any]) -> Callable[..., Any]:
    """`N` or `--id N`, passed as `task_id`. In a run, neither means its own task."""

    @functools.wraps(function)
    def command(*args: Any, number: str | None, id_flag: str | None, **kwargs: Any) -> Any:
        return function(*args, task_id=task_id_from(number, id_flag), **kwargs)

    with_flag = click.option("--id", "id_flag", metavar="N", help="The task, instead of the bare N.")(command)
    return click.argument("number", metavar="N", required=False)(with_flag)


def task_id_from(number: str | None, id_flag: str | None) -> int:
    from arc.tasks.ids import parse_id

    ids = {parse_id(each) for each in (number, id_flag) if each is not None}
    if not ids and CYCLE_VARIABLE in os.environ and (own := os.environ.get("ARC_TASK_ID")):
        return parse_id(own)
    if len(ids) != 1:
        raise UsageError("Name one task by its number, as N or --id N; `arc tasks` lists them.")
    return ids.pop()


class DefaultGroup(click.Group):
    """A group that, given no subcommand, runs the one named by `default`."""

    def __init__(self, *args: Any, default: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.default = default

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args or not ctx.resilient_parsing:
            args = self.routed(args)
        return super().parse_args(ctx, args)

    def routed(self, args: list[str]) -> list[str]:
        """The arguments, with the subcommand that they leave out."""
        if not args or (args[0].startswith("-") and args[0] not in ("-h", "--help")):
            return [self.default, *args]
        return args

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        if incomplete.startswith("-"):
            default = self.commands[self.default]
            return default.shell_complete(click.Context(default, ctx), incomplete)
        return super().shell_complete(ctx, incomplete)
