"""Tells the owner when the dispatcher has stopped, without the queue, which is what would be stuck."""

from datetime import datetime
from typing import Any

from arc import Context, Table, keys, sensor

REMEDY = "Run `arc doctor` and `arc services status`; `arc run --drain` works the queue off by hand."


class Options(Table):
    stale_after = keys.duration("30m", "How long a task that could start may wait while nothing runs.")


@sensor(every="5m")
def check(ctx: Context) -> None:
    options, status, dispatcher = ctx.options(Options), ctx.system.status(), ctx.system.dispatcher()
    cycle = status["last_cycle"]
    if cycle is None or dispatcher == "broken":
        return
    died = "The dispatcher died, and none has taken its place." if dispatcher == "dead" else None
    is_working = dispatcher == "running" and cycle["ended_at"] is None
    stuck = None if is_working else _stuck(ctx, status, options.stale_after)
    # Sensors run before the dispatcher, so the first look after a reboot finds faults that it is about to mend.
    seen_before = ctx.state.get("suspect") == cycle["id"]
    ctx.state["suspect"] = cycle["id"] if died or stuck else None
    if not (died or stuck):
        ctx.recovered("dispatch", "Recovered: the dispatcher is no longer stuck.")
    elif seen_before:
        ctx.alert("dispatch", f"{' '.join(filter(None, [died, stuck]))}\n{REMEDY}")


def _stuck(ctx: Context, status: dict[str, Any], limit: float) -> str | None:
    task, cycle = ctx.queue.next(), status["last_cycle"]
    if task is None or any(alert["cause"] == "setup" for alert in status["alerts"]):
        return None
    since = max(task.changed_at, task.scheduled_for or "", cycle["ended_at"] or cycle["started_at"])
    waited = (ctx.now - datetime.fromisoformat(since)).total_seconds()
    if waited <= limit:
        return None
    return f"Dispatch is stuck: task #{task.id} could have started {waited / 60:.0f} minutes ago, and nothing runs."
