"""The wallet's settings, and opening it. Nothing heavy is imported until it is configured."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from arc import Context, NotConfigured, Table, keys

from .networks import NETWORKS, Network

if TYPE_CHECKING:
    from .account import Account


class Options(Table):
    network = keys.choice("", "The network. There is no default.", *NETWORKS)
    max_payment_sats = keys.integer(0, "The most that one payment may be. 0: no payments.")
    message_price_sats = keys.integer(100, "The most that an inbox message may cost.")
    endpoints = keys.Key(
        {}, "The x402 URLs that may be used, each with its payee's address.", keys.read_mapping
    )
    confirm_wait = keys.duration("30s", "How long a command waits for a pending payment.")
    aibtc_url = keys.string("https://aibtc.com", "The AIBTC platform.")
    stacks_api_url = keys.string("", "The Stacks API. By default Hiro's for the network.")
    sbtc_contract = keys.string("", "The only asset that is paid. By default the network's sBTC.")


def options(ctx: Context) -> Options:
    return ctx.options(Options)


def network(ctx: Context) -> Network:
    given = options(ctx)
    if not given.network:
        raise NotConfigured(
            'needs network = "mainnet" or "testnet" under [skills.wallet] in arc.toml, '
            "and a seed phrase: arc creds set --service wallet --key mnemonic"
        )
    known = NETWORKS[given.network]
    return known._replace(
        stacks_api_url=given.stacks_api_url or known.stacks_api_url,
        sbtc_contract=given.sbtc_contract or known.sbtc_contract,
    )


def require_extra() -> None:
    if not find_spec("embit"):
        raise NotConfigured.for_extra("wallet")


def open_account(ctx: Context) -> "Account":
    chosen, phrase = network(ctx), ctx.secret("wallet", "mnemonic")
    try:
        passphrase = ctx.secret("wallet", "passphrase")
    except NotConfigured:
        passphrase = ""
    require_extra()
    from .account import Account

    return Account(chosen, phrase, passphrase)
