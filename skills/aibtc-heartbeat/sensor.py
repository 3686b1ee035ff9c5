"""A signed check-in with the AIBTC platform."""

from collections.abc import Iterator

from arc import Context, NewTask, NotConfigured, Table, UsageError, keys, sensor


class Options(Table):
    address = keys.string("", "The wallet's Bitcoin address, as registered with AIBTC.")


def _needs(ctx: Context) -> None:
    if not ctx.options(Options).address:
        raise NotConfigured(
            'needs address = "bc1q..." under [skills.aibtc-heartbeat] in arc.toml, and the wallet set up'
        )


@sensor(every="5m", needs=_needs)
def check(ctx: Context) -> Iterator[NewTask]:
    address, wallet = ctx.options(Options).address, ctx.skill("wallet")
    account = wallet.open_account()
    if address != account.btc_address:
        raise UsageError(
            f"[skills.aibtc-heartbeat] address is {address}, but the wallet's is {account.btc_address}; "
            "check the address, the network and the stored phrase."
        )
    if ctx.dry_run:
        ctx.log(f"would check in as {address}")
        return
    unread = wallet.check_in(account)
    if not unread or ctx.skill("aibtc-inbox").options().address:
        return
    if new := wallet.unseen(address, ctx.state):
        yield NewTask(
            f"Read AIBTC inbox ({unread} unread)",
            description="Read the messages with the wallet's `inbox list`, mark each one read, and sum them up. "
            "This task can't reply.",
            source=f"sensor:aibtc-heartbeat:inbox:{new[-1].id}",
            skills=["wallet"],
            once=True,
            untrusted=True,
            reply_to=wallet.WHOLE_INBOX,
        )
