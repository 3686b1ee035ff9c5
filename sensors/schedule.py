"""kind = "schedule": queue the task at each slot, unless the last one is still open."""

from collections.abc import Iterator

from arc import Context, NewTask, Table

EVERY = None


class Options(Table):
    """A schedule has no keys but its times and its [task]."""


def check(ctx: Context, options: Options) -> Iterator[tuple[NewTask, dict[str, str]]]:
    yield NewTask(ctx.name), {"date": f"{ctx.now:%Y-%m-%d}", "time": f"{ctx.now:%H:%M}"}
