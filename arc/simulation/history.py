"""What this home's tasks have done: when they came, what their runs took, and what they set off."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from arc import clock
from arc.app import App
from arc.backends.events import Usage
from arc.store import history, scratch
from arc.store.database import Row
from arc.store.outcomes import Outcome
from arc.store.tasks import OPEN, TO_RUN
from arc.text import one_line

MAX_TASKS = 20_000
MAX_DAYS = 28
# Of each source, so that a change in what its tasks cost soon shows.
MAX_EXAMPLES = 200
# Runs that were cut short through no doing of their task, which then began again.
_NOT_ITS_OWN = (Outcome.OUTAGE, Outcome.DAY_OVER_BUDGET)
_NEVER = timedelta(days=3650)


class PastRun(NamedTuple):
    started: datetime
    seconds: float
    steps: int
    backend: str
    outcome: Outcome
    # `total_usd` is None if it had no price.
    usage: Usage


@dataclass(eq=False)
class Past:
    """One task. `row` has the columns of `scratch.tasks_after`."""

    row: Row
    created: datetime
    runs: list[PastRun] = field(default_factory=list)
    follow_ups: "list[Past]" = field(default_factory=list)

    @property
    def is_example(self) -> bool:
        """Whether it shows all that a task does."""
        return bool(self.runs) and self.row["status"] not in TO_RUN

    @property
    def was_for_the_dispatcher(self) -> bool:
        expired = self.row["status"] == "cancelled" and self.row["expires_at"]
        return bool(self.runs or expired or self.row["status"] in OPEN)

    def offer(self) -> dict[str, Any]:
        """The keywords of a `NewTask` like it."""
        row = self.row

        def later(stamp: str | None) -> timedelta | None:
            return min(clock.from_stamp(stamp) - self.created, _NEVER) if stamp else None

        # After a second attempt the time is that attempt's, and not the one that was asked for.
        at = later(row["scheduled_for"]) if max(len(self.runs), row["attempt_count"]) < 2 else None
        expires = later(row["expires_at"])
        return {
            "subject": f"Like task #{row['id']}",
            "priority": row["priority"],
            "script": "true" if row["is_script"] else None,
            "model": row["model"],
            "untrusted": bool(row["untrusted"]),
            "at": None if at is not None and expires is not None and at >= expires else at,
            "expires": expires,
        }


class Watch(NamedTuple):
    """When a sensor was at work."""

    first: datetime
    last: datetime
    runs: int


def source_of(sensor: str | None, origin: str) -> str:
    """As in `arc costs`. The TypeScript Arc named a task's sensor in its source alone."""
    kind, _, rest = origin.partition(":")
    sensor = sensor or (rest.partition(":")[0] if kind == "sensor" else None)
    return one_line(f"sensor:{sensor}" if sensor else kind, 200)


class History:
    """The newest tasks. Their costs count however old they are; their arrivals from `since` on."""

    def __init__(self, app: App, now: datetime) -> None:
        after = history.last_task_id(app.db) - MAX_TASKS
        known = {
            row["id"]: Past(row, clock.from_stamp(row["created_at"]))
            for row in scratch.tasks_after(app.db, after)
        }
        for row in scratch.runs_after(app.db, after):
            if row["task_id"] in known and row["outcome"] not in _NOT_ITS_OWN:
                known[row["task_id"]].runs.append(_run(row))
        # An hour more than whole days, so that the earliest of them counts as watched from its start.
        self.since = now - timedelta(days=MAX_DAYS, hours=1)
        self.began = min((past.created for past in known.values()), default=now)
        if after > 0:
            self.since = max(self.since, self.began)
        self.arrivals: dict[str, list[Past]] = defaultdict(list)
        # By source and by whether they are scripts, newest first. The source None has those of all.
        self.examples: dict[tuple[str | None, bool], list[Past]] = defaultdict(list)
        self.repeats = Counter(past.row["source"] for past in known.values())
        for past in reversed(known.values()):
            self._file(past, known, now)
        self.watches = {
            row["name"]: Watch(
                clock.from_stamp(row["first_at"]), clock.from_stamp(row["last_at"]), row["runs"]
            )
            for row in scratch.sensor_runs(app.db, clock.stamp(self.since), clock.stamp(now))
        }

    def _file(self, past: Past, known: dict[int, Past], now: datetime) -> None:
        row = past.row
        by_run = row["root_id"] or row["source"].startswith("task:")
        parent_id = row["review_of"] or (row["parent_id"] if by_run else None)
        source = None if parent_id else source_of(row["sensor"], row["origin"])
        if parent_id in known and parent_id < row["id"] and past.was_for_the_dispatcher:
            known[parent_id].follow_ups.insert(0, past)
        if source and past.was_for_the_dispatcher and self.since <= past.created < now:
            self.arrivals[source].append(past)
        for key in {source, None} if past.is_example else ():
            if len(kept := self.examples[key, bool(row["is_script"])]) < MAX_EXAMPLES:
                kept.append(past)


def _run(row: Row) -> PastRun:
    started, read, written = (
        clock.from_stamp(row["started_at"]),
        row["cache_read_tokens"],
        row["cache_write_tokens"],
    )
    usd = None if row["unpriced"] else row["cost_usd"]
    usage = Usage(row["tokens_in"] - read - written, row["tokens_out"], read, written, row["model"], usd)
    seconds = max((clock.from_stamp(row["ended_at"]) - started).total_seconds(), 0)
    return PastRun(started, seconds, row["steps"], row["backend"], Outcome(row["outcome"]), usage)
