"""Which watch report is under review, and whether that is over."""

from datetime import timedelta
from typing import Any

from arc import Context

KIND = "watch_report"
PREFIX = "sensor:ceo-review:"
# The section whose presence in the register, not in the file, means that the review was submitted.
ASSESSMENT = "CEO review: Assessment"
# An older report is no ground for decisions. This outlasts the quiet hours.
PATIENCE = timedelta(hours=16)


def due(ctx: Context) -> Any:
    """The newest watch report, if it is recent and has had no review task."""
    newest = ctx.skill("status-report").reports(KIND)[-1:]
    wanted = (r for r in newest if _lacks_review(ctx, r) and ctx.queue.latest(PREFIX + r.name) is None)
    return next(wanted, None)


def is_awaited(ctx: Context, report: Any) -> bool:
    """Whether a review of this report is still to come."""
    if not _lacks_review(ctx, report):
        return False
    if task := ctx.queue.latest(PREFIX + report.name):
        return task.completed_at is None
    is_on = any(each["name"] == ctx.name and each["state"] == "on" for each in ctx.system.sensors())
    # Not by `due`: the sensor may have queued the review since the line above.
    return is_on and bool(report.name == ctx.skill("status-report").reports(KIND)[-1].name)


def _lacks_review(ctx: Context, report: Any) -> bool:
    return bool(
        report.kind == KIND and ASSESSMENT not in report.sections and ctx.now - report.made_at < PATIENCE
    )
