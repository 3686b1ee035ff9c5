"""`arc creds`."""

import sys
from collections.abc import Callable
from typing import Any

import click

from arc.app import App
from arc.cli import output
from arc.cli.common import DefaultGroup, json_option, with_app
from arc.cli.output import report, say_json
from arc.errors import NotFoundError

MAX_VALUE = 1_000_000


def _named(function: Callable[..., Any]) -> Callable[..., Any]:
    service = click.option("--service", required=True, help="Usually the name of the skill that uses it.")
    return service(click.option("--key", required=True, help="Which of the service's secrets.")(function))


def _missing(service: str, key: str) -> NotFoundError:
    return NotFoundError(f"There is no credential {service}/{key}; `arc creds list` shows them.")


@click.group("creds", cls=DefaultGroup, default="list")
def command() -> None:
    """Keep secrets, encrypted with the password in ARC_CREDS_PASSWORD.

    \b
    Example:
      arc creds set --service github --key token
    """


@command.command("list")
@click.option("--service", help="Only that service's.")
@json_option
@with_app
def list_credentials(app: App, service: str | None, as_json: bool) -> None:
    """List the credentials, without their values.

    \b
    Example:
      arc creds list
    """
    found = [each for each in app.credentials.list() if service in (None, each["service"])]
    if as_json:
        say_json(found)
    else:
        rows = [(each["service"], each["key"], each["updated_at"]) for each in found]
        output.table(("SERVICE", "KEY", "UPDATED"), rows, "No credentials.")


@command.command()
@_named
@json_option
@with_app
def get(app: App, service: str, key: str, as_json: bool) -> None:
    """Print one value.

    \b
    Example:
      arc creds get --service github --key token
    """
    value = app.credentials.get(service, key)
    if value is None:
        raise _missing(service, key)
    if as_json:
        say_json({"service": service, "key": key, "value": value})
    else:
        print(value)


@command.command("set")
@_named
@click.option("--value", help="Better left out: it is then read from stdin, and stays out of your history.")
@json_option
@with_app
def set_credential(app: App, service: str, key: str, value: str | None, as_json: bool) -> None:
    """Store one value.

    \b
    Example:
      arc creds set --service github --key token < token.txt
    """
    from arc.text import decode

    if value is None and sys.stdin.isatty():
        value = str(click.prompt("Value", hide_input=True, err=True))
    elif value is None:
        value = decode(sys.stdin.buffer.read(MAX_VALUE)).removesuffix("\n")
    app.record("credential", f"{service}/{key}", "set")
    app.credentials.set(service, key, value)
    report(as_json, {"service": service, "key": key}, f"Stored {service}/{key}")


@command.command()
@_named
@json_option
@with_app
def delete(app: App, service: str, key: str, as_json: bool) -> None:
    """Delete one value.

    \b
    Example:
      arc creds delete --service github --key token
    """
    if not app.credentials.delete(service, key):
        raise _missing(service, key)
    app.record("credential", f"{service}/{key}", "delete")
    report(as_json, {"service": service, "key": key}, f"Deleted {service}/{key}")


@command.command()
@json_option
@with_app
def unlock(app: App, as_json: bool) -> None:
    """Test the password.

    \b
    Example:
      arc creds unlock
    """
    count, path = app.credentials.unlock(), str(app.home.credentials_file)
    report(as_json, {"path": path, "count": count}, f"The password opens {path}; credentials in it: {count}")
