"""The wallet's commands. Each prints one JSON object, with `success`."""

import json
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from arc import ArcError, Context, DeniedError, NotConfigured, UsageError, text

from . import aibtc, purchases
from .options import network, open_account, options, require_extra
from .x402 import Call

Result = dict[str, Any]
Command = Callable[..., Any]


def reporting(function: Callable[..., Result]) -> Command:
    @click.option("--json", is_flag=True, expose_value=False, help="The output is JSON anyway.")
    @click.pass_obj
    @wraps(function)
    def run(ctx: Context, /, **given: Any) -> None:
        try:
            result = function(ctx, **given)
        except ArcError as error:
            click.echo(json.dumps({"success": False, "error": type(error).__name__, "detail": str(error)}))
            raise
        click.echo(json.dumps({"success": True, **result}))

    return run


def _require_trust(ctx: Context, action: str) -> None:
    if ctx.task and ctx.task.untrusted:
        raise DeniedError(f"Task #{ctx.task.id} came from outside text, so it may not {action}.")


@click.group()
def cli() -> None:
    """Sign for Bitcoin and Stacks, answer AIBTC messages, and pay by x402.

    \b
    Example:
      arc skills run --name wallet -- status
    """


@cli.command()
@reporting
def info(ctx: Context) -> Result:
    """Show the network and the addresses.

    \b
    Example:
      arc skills run --name wallet -- info
    """
    account = open_account(ctx)
    return {
        "network": account.network.name,
        "btcAddress": account.btc_address,
        "taprootAddress": account.taproot_address,
        "stxAddress": account.stx_address,
    }


@cli.command()
@reporting
def status(ctx: Context) -> Result:
    """Say whether the wallet is set up, and what it may pay.

    \b
    Example:
      arc skills run --name wallet -- status
    """
    try:
        account = open_account(ctx)
    except NotConfigured as error:
        return {"configured": False, "detail": str(error)}
    return {
        "configured": True,
        "network": account.network.name,
        "maxPaymentSats": options(ctx).max_payment_sats,
    }


@cli.command()
@reporting
def unlock(ctx: Context) -> Result:
    """Test the password and the stored phrase. Nothing stays unlocked.

    \b
    Example:
      arc skills run --name wallet -- unlock
    """
    return {"btcAddress": open_account(ctx).btc_address}


@cli.command()
@reporting
def lock(ctx: Context) -> Result:
    """For older scripts: keys live only as long as one command, so the wallet is always locked.

    \b
    Example:
      arc skills run --name wallet -- lock
    """
    return {"locked": True}


@cli.command("btc-sign")
@click.option("--message", required=True)
@reporting
def btc_sign(ctx: Context, message: str) -> Result:
    """Sign a text by BIP-137, as the bc1q address.

    \b
    Example:
      arc skills run --name wallet -- btc-sign --message hello
    """
    _require_trust(ctx, "sign a text of its choice")
    account = open_account(ctx)
    signed = account.sign_bitcoin(message)
    return {
        "signature": signed.hex(),
        "signatureBase64": b64encode(signed).decode(),
        "signer": account.btc_address,
    }


@cli.command("stacks-sign")
@click.option("--message", required=True)
@reporting
def stacks_sign(ctx: Context, message: str) -> Result:
    """Sign a text as the Stacks address.

    \b
    Example:
      arc skills run --name wallet -- stacks-sign --message hello
    """
    _require_trust(ctx, "sign a text of its choice")
    account = open_account(ctx)
    return {"signature": account.sign_stacks(message).hex(), "signer": account.stx_address}


@cli.command("btc-verify")
@click.option("--message", required=True)
@click.option("--signature", required=True, help="In hex or base64.")
@click.option("--expected-signer", help="By default this wallet: any signature is valid for somebody.")
@reporting
def btc_verify(ctx: Context, message: str, signature: str, expected_signer: str | None) -> Result:
    """Check a BIP-137 signature, and exit 1 unless that signer made it.

    \b
    Example:
      arc skills run --name wallet -- btc-verify --message hello --signature BASE64
    """
    signer = open_account(ctx).btc_address if expected_signer is None else expected_signer
    require_extra()
    from .bitcoin import verify

    if not verify(message, signature, signer):
        raise ArcError(f"{text.one_line(signer)} did not make this signature of this message.")
    return {"valid": True, "signer": signer}


@cli.group()
def inbox() -> None:
    """Read and answer AIBTC messages, for free.

    \b
    Example:
      arc skills run --name wallet -- inbox list
    """


@inbox.command("list")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@reporting
def list_unread(ctx: Context, limit: int) -> Result:
    """Show unread messages, oldest first.

    \b
    Example:
      arc skills run --name wallet -- inbox list
    """
    if ctx.task and not ctx.task.untrusted:
        raise DeniedError(
            "Strangers write to the inbox; read it in a follow-up with --untrusted --skills wallet."
        )
    waiting = aibtc.unread(ctx, open_account(ctx).btc_address)
    shown = [each._replace(content=text.fence(each.content))._asdict() for each in waiting[:limit]]
    return {"unreadCount": len(waiting), "messages": shown}


@inbox.command()
@click.option("--id", "message_id", required=True)
@click.option("--text", "words", required=True, help="Up to 500 characters.")
@reporting
def reply(ctx: Context, message_id: str, words: str) -> Result:
    """Send the one free reply to a message, which also marks it read.

    \b
    Example:
      arc skills run --name wallet -- inbox reply --id ID --text "Thank you."
    """
    aibtc.reply(ctx, open_account(ctx), message_id, words)
    return {"messageId": message_id}


@inbox.command("mark-read")
@click.option("--id", "message_id", required=True)
@reporting
def mark_read(ctx: Context, message_id: str) -> Result:
    """Mark a message read without answering it.

    \b
    Example:
      arc skills run --name wallet -- inbox mark-read --id ID
    """
    aibtc.mark_read(ctx, open_account(ctx), message_id)
    return {"messageId": message_id}


@cli.group()
def x402() -> None:
    """Pay in sBTC.

    \b
    Example:
      arc skills run --name wallet -- x402 list-endpoints
    """


key_option = click.option("--key", "label", default="", help="A new word pays for the same thing again.")


def message_options(command: Command) -> Command:
    command = click.option("--content", required=True, help="Up to 500 characters.")(command)
    command = click.option("--recipient-stx-address", "stx", required=True, help="The payee.")(command)
    return click.option("--recipient-btc-address", "btc", required=True)(command)


def endpoint_options(command: Command) -> Command:
    command = click.option("--data", help="The request's body, as JSON.")(command)
    methods = click.Choice(["GET", "POST"], case_sensitive=False)
    command = click.option("--method", type=methods, default="GET", show_default=True)(command)
    return click.option("--url", required=True, help="One of list-endpoints, with any query.")(command)


def _call(ctx: Context, method: str, url: str, data: str | None) -> Call:
    _require_trust(ctx, "call an endpoint")
    network(ctx)
    try:
        return Call(
            method, url, None if data is None else json.loads(json.dumps(json.loads(data), allow_nan=False))
        )
    except (ValueError, RecursionError):
        raise UsageError("""--data is not JSON; write it like '{"name": "value"}'.""") from None


@x402.command("send-inbox-message")
@message_options
@key_option
@reporting
def send_inbox_message(ctx: Context, btc: str, stx: str, content: str, label: str) -> Result:
    """Start a conversation with a paid message. To answer one, use `inbox reply`.

    \b
    Example:
      arc skills run --name wallet -- x402 send-inbox-message --content Hello \\
        --recipient-btc-address bc1q... --recipient-stx-address SP...
    """
    return purchases.send_message(ctx, open_account(ctx), btc, stx, content, label)


@x402.command("payment-status")
@click.option("--id", "payment_id", required=True)
@reporting
def payment_status(ctx: Context, payment_id: str) -> Result:
    """Ask how a pending message's payment stands.

    \b
    Example:
      arc skills run --name wallet -- x402 payment-status --id ID
    """
    network(ctx)
    return purchases.payment_status(ctx, payment_id)


@x402.command()
@message_options
@click.option("--txid", required=True)
@reporting
def redeem(ctx: Context, btc: str, stx: str, content: str, txid: str) -> Result:
    """Deliver a message whose payment was confirmed, without paying again.

    \b
    Example:
      arc skills run --name wallet -- x402 redeem --content Hello --txid TXID \\
        --recipient-btc-address bc1q... --recipient-stx-address SP...
    """
    _require_trust(ctx, "redeem a payment")
    return purchases.redeem(ctx, open_account(ctx), btc, stx, content, txid)


@x402.command("list-endpoints")
@reporting
def list_endpoints(ctx: Context) -> Result:
    """Show the endpoints that the owner allows.

    \b
    Example:
      arc skills run --name wallet -- x402 list-endpoints
    """
    return {"endpoints": [{"url": url, "payTo": payee} for url, payee in options(ctx).endpoints.items()]}


@x402.command("probe-endpoint")
@endpoint_options
@reporting
def probe_endpoint(ctx: Context, url: str, method: str, data: str | None) -> Result:
    """Ask an endpoint's price, and pay nothing.

    \b
    Example:
      arc skills run --name wallet -- x402 probe-endpoint --url https://example.org/quote
    """
    return purchases.probe(ctx, _call(ctx, method, url, data))


@x402.command("execute-endpoint")
@endpoint_options
@click.option(
    "--max-sats", type=click.IntRange(1), required=True, help="The most that you expect it to cost."
)
@key_option
@reporting
def execute_endpoint(
    ctx: Context, url: str, method: str, data: str | None, max_sats: int, label: str
) -> Result:
    """Call an endpoint, and pay its price.

    \b
    Example:
      arc skills run --name wallet -- x402 execute-endpoint \\
        --url https://example.org/quote --max-sats 100
    """
    call = _call(ctx, method, url, data)
    return purchases.execute(ctx, open_account(ctx), call, max_sats, label)
