"""This skill's settings, which aibtc-heartbeat also asks about."""

from arc import Context, Table, keys


class Options(Table):
    address = keys.string("", "The wallet's Bitcoin address, as registered with AIBTC.")
    priority = keys.integer(5, "The priority of its tasks.", minimum=1)


def options(ctx: Context) -> Options:
    return ctx.options(Options)
