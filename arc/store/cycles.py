"""Runs of tasks, and what they spend."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from arc import clock
from arc.store.database import Database, Row
from arc.store.outcomes import Outcome

_JSON = ("baseline", "evidence", "watch")
_INTERNAL = ("dispatcher", "marker", "leader", "baseline", "unpriced", "lane", "failure", "excused")


class Cycle(NamedTuple):
    id: int
    task_id: int
    backend: str
    model: str
    dispatcher: str | None
    marker: str | None
    leader: str | None
    # The JSON of a `CycleBaseline`.
    baseline: Any
    started_at: str
    ended_at: str | None
    outcome: Outcome | None
    reason: str | None
    evidence: list[str]
    steps: int
    watch: Any
    tokens_in: int
    tokens_out: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float
    unpriced: bool
    # The part of `cost_usd` that a subscription covers.
    notional_usd: float = 0.0
    # See `lanes`.
    lane: str | None = None
    failure: str | None = None
    excused: bool = False

    @property
    def seconds(self) -> float:
        end = clock.from_stamp(self.ended_at) if self.ended_at else clock.now()
        return max((end - clock.from_stamp(self.started_at)).total_seconds(), 0)

    def to_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in self._asdict().items() if name not in _INTERNAL}
        cost = None if self.unpriced else round(self.cost_usd, 6)
        return {**shown, "cost_usd": cost, "duration_ms": round(self.seconds * 1000)}


class Spend(NamedTuple):
    cost_usd: float
    tokens: int
    unpriced_tokens: int
    # The part of `cost_usd` that a subscription covers.
    notional_usd: float = 0.0

    @property
    def billed_usd(self) -> float:
        return round(self.cost_usd - self.notional_usd, 6)


def _cycle(row: Row) -> Cycle:
    return Cycle(
        **{
            **row,
            **{name: json.loads(row[name] or "null") for name in _JSON},
            "outcome": row["outcome"] and Outcome(row["outcome"]),
            "unpriced": bool(row["unpriced"]),
        }
    )


def _columns(values: Mapping[str, object]) -> dict[str, object]:
    return {name: json.dumps(v) if name in _JSON and v is not None else v for name, v in values.items()}


def _select(db: Database, rest: str, *values: object) -> list[Cycle]:
    return [_cycle(row) for row in db.all(f"SELECT * FROM cycles {rest}", *values)]


def insert(db: Database, **values: object) -> Cycle:
    return _select(db, "WHERE id = ?", db.insert("cycles", _columns(values)))[0]


def update(db: Database, cycle_id: int, **values: object) -> None:
    db.update("cycles", _columns(values), id=cycle_id)


def get(db: Database, cycle_id: int) -> Cycle | None:
    return next(iter(_select(db, "WHERE id = ?", cycle_id)), None)


def has_ended(db: Database, cycle_id: int) -> bool:
    return db.value("SELECT ended_at FROM cycles WHERE id = ?", cycle_id) is not None


def of_task(db: Database, task_id: int) -> list[Cycle]:
    return _select(db, "WHERE task_id = ? ORDER BY id", task_id)


def newest(db: Database, limit: int) -> list[Cycle]:
    return _select(db, "ORDER BY id DESC LIMIT ?", limit)


def unfinished(db: Database) -> list[Cycle]:
    return _select(db, "WHERE ended_at IS NULL ORDER BY task_id")


def book(
    db: Database,
    cycle: Cycle,
    *,
    day: str,
    sensor: str,
    tokens_in: int,
    tokens_out: int,
    cache_read: int,
    cache_write: int,
    cost_usd: float,
    unpriced_tokens: int,
    notional_usd: float = 0.0,
) -> None:
    """Add usage to the cycle, its task and the day. Amounts are negative where they correct an estimate."""
    sums = "tokens_in = tokens_in + ?, tokens_out = tokens_out + ?, cost_usd = cost_usd + ?"
    cached = "cache_read_tokens = cache_read_tokens + ?, cache_write_tokens = cache_write_tokens + ?"
    amounts = (tokens_in, tokens_out, cost_usd)
    db.execute(
        f"UPDATE cycles SET {sums}, {cached} WHERE id = ?", *amounts, cache_read, cache_write, cycle.id
    )
    if notional_usd:
        db.execute("UPDATE cycles SET notional_usd = notional_usd + ? WHERE id = ?", notional_usd, cycle.id)
    if unpriced_tokens:
        db.update("cycles", {"unpriced": unpriced_tokens > 0}, id=cycle.id)
    unpriced = "unpriced = (SELECT MAX(unpriced) FROM cycles WHERE task_id = tasks.id)"
    db.execute(f"UPDATE tasks SET {sums}, {unpriced} WHERE id = ?", *amounts, cycle.task_id)
    book_day(db, day, sensor, Spend(cost_usd, tokens_in + tokens_out, unpriced_tokens, notional_usd))


def book_day(db: Database, day: str, sensor: str, spent: Spend) -> None:
    sums = ", ".join(f"{name} = spend.{name} + excluded.{name}" for name in Spend._fields)
    sql = f"""INSERT INTO spend (day, sensor, {", ".join(Spend._fields)}) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (day, sensor) DO UPDATE SET {sums}"""
    db.execute(sql, day, sensor, *spent)


def spend_by_sensor(db: Database, day: str) -> dict[str, Spend]:
    rows = db.all(
        "SELECT sensor, cost_usd, tokens, unpriced_tokens, notional_usd FROM spend WHERE day = ?", day
    )
    return {row.pop("sensor"): Spend(**row) for row in rows}


def spend_on(db: Database, day: str) -> Spend:
    parts = spend_by_sensor(db, day).values()
    cost = round(sum(part.cost_usd for part in parts), 6)
    tokens, unpriced = sum(part.tokens for part in parts), sum(part.unpriced_tokens for part in parts)
    return Spend(float(cost), tokens, unpriced, float(round(sum(part.notional_usd for part in parts), 6)))
