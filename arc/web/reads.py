"""GET /api/...: the state of the home and its tasks, as JSON."""

from datetime import date, timedelta

from arc import clock
from arc.admin.costs import amounts
from arc.admin.why import why as explain
from arc.app import App
from arc.changes import decisions
from arc.errors import UsageError
from arc.store import activity, cycles, history, tasks
from arc.store.tasks import Task
from arc.tasks import commands, last_run, lifecycle, pauses
from arc.tasks import status as at_a_glance
from arc.tasks.ids import parse_id
from arc.text import printable
from arc.web import attention, hooks, marks, steps, threads, versions
from arc.web.site import Given, Json, number, text

MAX_ROWS = 100
# How deep the open queue can be paged; it has no key to go on from.
MAX_OPEN_ROWS = 5000
MAX_ANCESTORS = 20
OVERVIEW_ROWS = 8
CHART_DAYS = 14
RANGES = {"day": 86400, "week": 7 * 86400}


def status(app: App, _: Given) -> Json:
    now = at_a_glance.status(app)
    return {
        **now,
        "webhook_warnings": hooks.warnings(app),
        "health": _health(app, now),
        "needs_owner": attention.count(app, now),
        "paused_by_owner": pauses.owner_pause(app) is not None,
        "budget_tokens": app.settings.budget.daily_tokens,
        "now": clock.stamp(),
        "timezone": str(app.settings.zone),
    }


def _health(app: App, now: Json) -> str:
    if last_run.interrupted(app):
        return "interrupted"
    if cycles.unfinished(app.db):
        return "working"
    if now["last_tick"] and clock.seconds_since(now["last_tick"]) > at_a_glance.STALE_TICK_SECONDS:
        return "not ticking"
    if now["paused"]:
        return "paused"
    return "idle" if now["last_tick"] else "not ticking" if now["pending"] else "not started"


def overview(app: App, _: Given) -> Json:
    waiting = attention.waiting(app)
    running: list[Json] = [
        {
            "cycle": cycle.to_json(),
            "task": marks.marked(app, lifecycle.get(app, cycle.task_id)),
            "steps": steps.latest(app, cycle.id, OVERVIEW_ROWS),
        }
        for cycle in cycles.unfinished(app.db)
    ]
    queue = [task for each in ("active", "claimed", "pending") for task in commands.listing(app, each, 50)]
    now = clock.stamp()
    # What may start now, in dispatch order; then what starts later, soonest first.
    queue.sort(key=lambda task: max(task.scheduled_for or "", now))
    shown = {each["task"]["id"] for each in running}
    queue = [task for task in queue if task.id not in shown]
    return {
        "waiting": [item._asdict() for item in waiting[:MAX_ROWS]],
        "running": running,
        "queue": [marks.marked(app, task) for task in queue[:OVERVIEW_ROWS]],
        "finished": [marks.marked(app, task) for task in activity.last_closed(app.db, OVERVIEW_ROWS)],
        "closed": activity.count_closed(app.db, clock.stamp_in(-RANGES["day"])),
        "days": _days(app, CHART_DAYS),
    }


def _days(app: App, days: int) -> list[Json]:
    """From the budget's own sums, with the days on which nothing was spent."""
    today = date.fromisoformat(app.today())
    names = [(today - timedelta(days=back)).isoformat() for back in reversed(range(days))]
    shown = {name: {"name": name, "tokens": 0, "cost_usd": 0, "known_usd": 0} for name in names}
    for row in history.spend_by_day(app.db, names[0]):
        shown.get(row["day"], {}).update(amounts(row))
    return list(shown.values())


def costs(app: App, given: Given) -> Json:
    name = text(given, "range", "day")
    if name not in RANGES:
        raise UsageError(f"range is one of: {', '.join(RANGES)}.")
    hours = activity.spend_by_hour(app.db, clock.stamp_in(-RANGES[name]))
    return {
        "range": name,
        "cost_usd": round(sum(hour["cost_usd"] for hour in hours), 6),
        "budget_usd": app.settings.budget.daily_usd,
        "costs": [{**hour, "cost_usd": round(hour["cost_usd"], 6)} for hour in hours],
    }


def task_list(app: App, given: Given) -> list[Json]:
    wanted, limit = text(given, "status") or "all", number(given, "limit", 20, least=1, most=MAX_ROWS)
    before = lifecycle.get(app, parse_id(given["before"])) if given.get("before") else None
    found = _page(app, wanted.strip().lower(), before, limit)
    if given.get("marks"):
        return [marks.marked(app, task) for task in found]
    return [task.to_json() for task in found]


def _page(app: App, wanted: str, before: Task | None, limit: int) -> list[Task]:
    if wanted in activity.CLOSED:
        return activity.closed_as(app.db, wanted, before, limit)
    if before is None:
        return commands.listing(app, wanted, limit)
    if wanted == "all":
        return activity.older_than(app.db, before, limit)
    queue = commands.listing(app, wanted, MAX_OPEN_ROWS)
    start = next((index + 1 for index, task in enumerate(queue) if task.id == before.id), 0)
    return queue[start : start + limit]


def task(app: App, given: Given) -> Json:
    return commands.details(app, parse_id(given["id"]))


def why(app: App, given: Given) -> Json:
    """As `arc why`, with the tasks that it came from and waits for."""
    task = lifecycle.get(app, parse_id(given["id"]))
    line = [task]
    while len(line) <= MAX_ANCESTORS and (parent := tasks.get(app.db, line[-1].parent_id or 0)):
        if parent in line:
            break
        line.append(parent)
    return {
        **explain(app, task.id),
        "tip": threads.tip(app, task),
        **marks.of(app, task),
        "version": versions.of_task(task),
        "ancestors": [_relative(each) for each in line[:0:-1]],
        "after": [_relative(each) for each in tasks.dependencies(app.db, task.id)],
    }


def _relative(task: Task) -> Json:
    return {"id": task.id, "status": task.status, "subject": task.subject}


def diff(app: App, given: Given) -> list[Json]:
    shown = decisions.shown(app, lifecycle.get(app, parse_id(given["id"])))
    return [{**each, "diff": printable(app.masker.mask(each["diff"]))} for each in shown]


def cycle_list(app: App, given: Given) -> list[Json]:
    limit = number(given, "limit", 10, least=1, most=MAX_ROWS)
    return [cycle.to_json() for cycle in cycles.newest(app.db, limit)]


def cycle_steps(app: App, given: Given) -> Json:
    return steps.page(app, number(given, "id"), number(given, "offset", most=2**40))
