"""Queues one review of the newest watch report. It spends money on Arc itself, so it starts switched off."""

from arc import Context, NewTask, sensor, text

from .api import PATIENCE, PREFIX, due


@sensor(every="60m", enabled=False)
def check(ctx: Context) -> NewTask | None:
    reports = ctx.skill("status-report")
    reports.settle()
    report = None if reports.is_quiet() else due(ctx)
    if report is None or report.awaits:
        return None
    return NewTask(
        f"CEO review — {report.made_at.astimezone(ctx.zone):%Y-%m-%dT%H:%M}",
        description=f"Review reports/{report.name}, steer the queue, and submit.\n\n{text.fence(report.plain())}",
        source=PREFIX + report.name,
        once=True,
        priority=1,
        skills=["ceo-review", "ceo"],
        expires=report.made_at + PATIENCE,
    )
