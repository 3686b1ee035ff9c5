"""Computes the watch report, and has the model add what it makes of the figures."""

from datetime import UTC, datetime, timedelta

from arc import Context, NewTask, sensor

from . import api

KIND = "watch_report"
FIRST_PERIOD = timedelta(hours=4)


@sensor(every="240m")
def check(ctx: Context) -> list[NewTask]:
    now, is_new = ctx.now.astimezone(UTC), not ctx.state
    first = ctx.state.setdefault("since", (now - FIRST_PERIOD).isoformat())
    # A new home's first look only starts the watch.
    if (ctx.forced or not is_new) and not api.is_quiet(ctx):
        earlier = api.reports(ctx, KIND)
        since = earlier[-1].made_at if earlier else datetime.fromisoformat(first)
        local = now.astimezone(ctx.zone).isoformat(timespec="minutes").replace("+00:00", "Z")
        title, source = f"Watch report — {local}", f"sensor:{ctx.name}:{now:%Y-%m-%dT%H:%M:%SZ}"
        api.publish(ctx, KIND, title, since, source)
    api.settle(ctx)
    return api.observation_tasks(ctx, KIND, ctx.name, 6)
