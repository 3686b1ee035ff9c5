"""Computes one brief a day on the quiet hours, late if the machine was off at its time."""

from datetime import datetime, timedelta

from arc import Context, NewTask, Table, keys, sensor

KIND = "overnight_brief"


class Options(Table):
    at = keys.Key("06:00", "The time of day from which the brief is due.", str)


@sensor(every="60m")
def check(ctx: Context) -> list[NewTask]:
    reports, now = ctx.skill("status-report"), ctx.now
    at, today = reports.time_of_day(ctx.options(Options).at), now.date().isoformat()
    # A home that is first looked at after the hour has had no night.
    is_new = not ctx.state and not ctx.forced
    ctx.state.setdefault("day", "")
    if now.time() >= at and ctx.state["day"] != today:
        ctx.state["day"], title = today, f"Overnight brief — {today}"
        if not is_new and all(report.title != title for report in reports.reports(KIND)):
            evening = reports.quiet_hours()[0]
            since = datetime.combine(now.date() - timedelta(days=evening >= at), evening, ctx.zone)
            reports.publish(KIND, title, since, f"sensor:{ctx.name}:{today}")
    reports.settle()
    tasks: list[NewTask] = reports.observation_tasks(KIND, ctx.name, 2)
    return tasks
