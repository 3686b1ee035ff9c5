"""Queue one task, ever, for each text file in inbox/."""

from collections.abc import Iterator

from arc import Context, NewTask, sensor


@sensor(every="5m")  # or cron="0 6 * * 1-5"
def check(ctx: Context) -> Iterator[NewTask]:
    for path in sorted((ctx.home / "inbox").glob("*.txt")):
        yield NewTask(f"Summarise inbox/{path.name}", source=f"inbox:{path.name}", once=True)
