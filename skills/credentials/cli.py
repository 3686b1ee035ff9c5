"""The commands of credentials: the store of `arc creds`, and what the sensors still lack."""

import json
import sys
from collections.abc import Callable
from typing import Any

import click

from arc import ArcError, Context, text

MAX_VALUE = 1_000_000


def _named(function: Callable[..., Any]) -> Callable[..., Any]:
    service = click.option("--service", required=True, help="Usually the name of the skill that uses it.")
    return service(click.option("--key", required=True)(click.pass_obj(function)))


def _absent(service: str, key: str) -> ArcError:
    return ArcError(f"There is no credential {service}/{key}; `arc creds list` shows them.")


@click.group()
def cli() -> None:
    """Keep secrets, encrypted with the password in ARC_CREDS_PASSWORD. A run may use only `missing`.

    \b
    Example:
      arc skills run --name credentials -- missing
    """


@cli.command()
@click.pass_obj
def missing(ctx: Context) -> None:
    """Print what each sensor that is not configured needs.

    \b
    Example:
      arc skills run --name credentials -- missing
    """
    # The owner may ask before the first tick; a run always comes after one.
    sensors = ctx.system.sensors(inspect=ctx.task is None)
    needs = {each["name"]: each["last_error"] for each in sensors if each["state"] == "not configured"}
    print(json.dumps(needs, indent=2))


@cli.command("list")
@click.pass_obj
def list_names(ctx: Context) -> None:
    """Print the credentials, without their values.

    \b
    Example:
      arc skills run --name credentials -- list
    """
    print(json.dumps(ctx.system.credentials("list").list(), indent=2))


@cli.command()
@_named
def get(ctx: Context, service: str, key: str) -> None:
    """Print one value.

    \b
    Example:
      arc skills run --name credentials -- get --service github --key token
    """
    value = ctx.system.credentials(f"get {service}/{key}").get(service, key)
    if value is None:
        raise _absent(service, key)
    print(value)


@cli.command("set")
@click.option("--value", help="Better left out: it is then read from stdin, and stays out of your history.")
@_named
def set_value(ctx: Context, service: str, key: str, value: str | None) -> None:
    """Store one value.

    \b
    Example:
      arc skills run --name credentials -- set --service github --key token
    """
    store = ctx.system.credentials(f"set {service}/{key}")
    if value is None and sys.stdin.isatty():
        value = str(click.prompt("Value", hide_input=True, err=True))
    elif value is None:
        value = text.decode(sys.stdin.buffer.read(MAX_VALUE)).removesuffix("\n")
    store.set(service, key, value)
    print(text.one_line(f"Stored {service}/{key}"))


@cli.command()
@_named
def delete(ctx: Context, service: str, key: str) -> None:
    """Delete one value.

    \b
    Example:
      arc skills run --name credentials -- delete --service github --key token
    """
    if not ctx.system.credentials(f"delete {service}/{key}").delete(service, key):
        raise _absent(service, key)
    print(text.one_line(f"Deleted {service}/{key}"))


@cli.command()
@click.pass_obj
def unlock(ctx: Context) -> None:
    """Test the password.

    \b
    Example:
      arc skills run --name credentials -- unlock
    """
    store = ctx.system.credentials("unlock")
    print(json.dumps({"path": str(store.path), "count": store.unlock()}, indent=2))
