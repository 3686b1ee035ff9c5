"""Does the chores itself; none of them needs a model."""

from arc import Context, sensor

from . import chores


@sensor(every="30m")
def check(ctx: Context) -> None:
    for line in chores.fix(ctx):
        ctx.log(line)
