"""`arc ledger`."""

from collections.abc import Callable
from typing import Any

import click

from arc.app import App
from arc.caller import DISPATCHER
from arc.cli import output
from arc.cli.common import DefaultGroup, as_agent, json_option, with_app
from arc.cli.output import report, say_json
from arc.errors import ArcError
from arc.governance import ledger, payments
from arc.store.ledger import Transaction

_reason = click.option("--reason", default="", help="Goes into the journal.")
_number = click.argument("number", metavar="N", type=int)


def _common(function: Callable[..., Any]) -> Callable[..., Any]:
    return json_option(as_agent(with_app(function)))


def _done(app: App, as_json: bool, tx: Transaction) -> None:
    """Settle what can be, and report. A transaction that a rule refused is an error."""
    if tx.state == "rejected" and not tx.refused_by:
        raise ArcError(f"Transaction #{tx.id} was rejected. {tx.refusal}")
    if tx.state == "committed" and tx.kind != "payment":
        tx = payments.settle_or_alert(app.acting_as(DISPATCHER), tx)
    report(as_json, tx._asdict(), f"Transaction #{tx.id} is {tx.state}: {tx.terms}")


@click.group("ledger", cls=DefaultGroup, default="list")
def command() -> None:
    """Keep the books of rewards and payments, in whole numbers per currency.

    \b
    Example:
      arc ledger balance
    """


@command.command()
@click.argument("amount")
@click.argument("currency", required=False)
@click.option("--to", default=ledger.TREASURY, metavar="ACCOUNT", help="Default: treasury.")
@_reason
@_common
def mint(app: App, amount: str, currency: str | None, to: str, reason: str, as_json: bool) -> None:
    """Put money in the books. The treasury pays rewards, and what runs spend.

    \b
    Example:
      arc ledger mint 1000 credits
    """
    _done(app, as_json, ledger.mint(app, amount, currency, to, reason))


@command.command()
@click.argument("kind", type=click.Choice(ledger.KINDS, case_sensitive=False))
@click.argument("amount")
@click.argument("currency", required=False)
@click.option("--from", "payer", metavar="ACCOUNT", help="Default: the treasury; for an agent, its own.")
@click.option("--to", "payee", metavar="ACCOUNT", help="For a slash, the default is the treasury.")
@click.option("--witness", "witnessed", is_flag=True, help="Ask for a witness, whatever the amount.")
@_reason
@_common
def propose(app: App, kind: str, amount: str, currency: str | None, as_json: bool, **terms: Any) -> None:
    """Move money. It is committed at once, unless it needs a witness.

    \b
    Example:
      arc ledger propose payout 50 credits --to scout
    """
    _done(app, as_json, ledger.propose(app, kind, amount, currency, **terms))


@command.command()
@_number
@_reason
@_common
def witness(app: App, number: int, reason: str, as_json: bool) -> None:
    """Witness a transaction to which you are no party, which commits it.

    \b
    Example:
      arc ledger witness 7
    """
    _done(app, as_json, ledger.witness(app, number, reason))


@command.command()
@_number
@_reason
@_common
def reject(app: App, number: int, reason: str, as_json: bool) -> None:
    """Refuse a transaction that waits for a witness, or reverse one that has not gone out.

    \b
    Example:
      arc ledger reject 7 --reason "Wrong payee"
    """
    _done(app, as_json, ledger.reject(app, number, reason))


@command.command()
@_number
@_common
def settle(app: App, number: int, as_json: bool) -> None:
    """Settle a committed transaction now, and not at a later tick.

    \b
    Example:
      arc ledger settle 7
    """
    _done(app, as_json, payments.settle(app, number))


@command.command()
@click.argument("account", required=False)
@_common
def balance(app: App, account: str | None, as_json: bool) -> None:
    """Show the balances, or one account's.

    \b
    Example:
      arc ledger balance scout
    """
    found = ledger.balances(app, account)
    if as_json:
        say_json(found)
    else:
        output.table(("ACCOUNT", "CURRENCY", "BALANCE"), [list(row.values()) for row in found], "No money.")


@command.command("list")
@click.option("--state", help="Only those in this state, like pending_witness.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="Default: 20.")
@_common
def list_transactions(app: App, state: str | None, limit: int, as_json: bool) -> None:
    """List transactions, newest first.

    \b
    Example:
      arc ledger list --state pending_witness
    """
    found = ledger.listing(app, state, limit)
    if as_json:
        say_json([tx._asdict() for tx in found])
        return
    rows = [
        (f"#{tx.id}", tx.state, output.ago(tx.created_at), tx.terms, tx.refusal or tx.reason) for tx in found
    ]
    output.table(("NUMBER", "STATE", "WHEN", "WHAT", "WHY"), rows, "No transactions.")
