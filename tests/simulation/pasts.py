"""Writing a home's past into its store, without living through it."""

from datetime import timedelta

from arc import clock
from arc.store import cycles, sensors, tasks


def schedule(home, name, times, task=""):
    home.write(f"sensors/{name}.toml", f'kind = "schedule"\n{times}\n[task]\nsubject = "{name}"\n{task}\n')


def watched(db, name, every, start, end):
    """The sensor ran at this interval."""
    step, at = timedelta(seconds=clock.parse_duration(every)), start
    while at < end:
        entry = {"machine": "sensor", "ref": name, "action": "nothing new", "actor": f"sensor:{name}"}
        db.insert("journal", {"at": clock.stamp(at), **entry})
        at += step
    last = {
        "last_run": clock.stamp(at - step),
        "planned_at": clock.stamp(at - step),
        "last_result": "nothing new",
    }
    sensors.save(db, name, schedule=f"every {every}", next_due=clock.stamp(at), **last)


def write_task(
    db,
    at,
    sensor=None,
    *,
    usd=0.0,
    seconds=60,
    steps=0,
    model="",
    outcomes=("finished",),
    follow_ups=0,
    **row,
):
    """A completed task, each of whose runs used 1,000 tokens."""
    stamp, end = clock.stamp(at), clock.stamp(at + timedelta(seconds=seconds))
    row.setdefault("source", f"sensor:{sensor}:{stamp}:{usd}" if sensor else "owner")
    times = {"created_at": stamp, "changed_at": end, "completed_at": end}
    task_id = tasks.insert(
        db,
        {"subject": "Past", "status": "completed", "created_by": "owner", "sensor": sensor, **times, **row},
    )
    for outcome in outcomes:
        ran = {"started_at": stamp, "ended_at": end, "outcome": outcome, "steps": steps, "model": model}
        cycles.insert(
            db, task_id=task_id, backend="openai", tokens_in=800, tokens_out=200, cost_usd=usd, **ran
        )
    for _ in range(follow_ups):
        write_task(
            db, at, sensor, usd=usd, source=f"task:{task_id}", parent_id=task_id, root_id=task_id, depth=1
        )
    return task_id
