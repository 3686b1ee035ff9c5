"""Queues one investigation for failures that keep coming, and counts none of them twice."""

from arc import Context, NewTask, sensor

from .patterns import Options, investigation, scan


@sensor(every="60m")
def check(ctx: Context) -> list[NewTask]:
    options = ctx.options(Options)
    return [investigation(each) for each in scan(ctx, options.window) if len(each.fresh) >= options.threshold]
