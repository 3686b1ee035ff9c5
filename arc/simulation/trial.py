"""One possible future, played on a copy of the store. The clock jumps from each event to the next."""

import heapq
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from random import Random
from typing import NamedTuple

from arc import clock
from arc.backends.events import Usage
from arc.caller import DISPATCHER, OWNER
from arc.dispatch.pick import Pick, most_urgent
from arc.run import record
from arc.run.state import Ending
from arc.sensors import intake
from arc.simulation import runs
from arc.simulation.history import History, Past, source_of
from arc.simulation.scenario import Rehearsal, Scenario
from arc.simulation.sources import Arrival, Source
from arc.simulation.timeline import TICK, Timeline, next_tick
from arc.store import cycles, scratch, sensors
from arc.store.baseline import CycleBaseline
from arc.store.cycles import Cycle
from arc.store.outcomes import Outcome
from arc.store.scratch import Scratch
from arc.store.tasks import Task
from arc.tasks import lifecycle, pauses, queue, timeouts
from arc.tasks.new import Draft, NewTask, draft

# For a task that has no example.
ASSUMED_MODEL_SECONDS = 60
ASSUMED_SCRIPT_SECONDS = 1
# How often a sensor with nothing new tries what it holds. Every zone's midnight is one of these moments.
HELD_RETRY = timedelta(minutes=15)


class Stage(NamedTuple):
    """What all trials of a scenario share."""

    scenario: Scenario
    history: History
    timeline: Timeline
    sources: list[Source]
    store: Scratch
    assumed_usd: float | None


@dataclass
class Tally:
    # By measure, day and source. The measures: queued, tasks, cost_usd, tokens, unpriced, capped, expired,
    # and at the end waiting and held. Where a task's example came from: own, borrowed or assumed.
    counts: dict[tuple[str, str, str], float] = field(default_factory=lambda: defaultdict(float))
    # Seconds from being ready to starting, by source.
    waits: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    # When each day's budget was spent.
    bound: dict[str, datetime] = field(default_factory=dict)
    # A measure of the time that it took, which is the same on every machine.
    events: int = 0


@dataclass
class _Role:
    """What is known of a task of the copy."""

    source: str
    ready: datetime
    past: Past | None = None
    # Whether it repeats its example's follow-ups.
    leads: bool = True
    started: bool = False
    runs_done: int = 0


class Trial:
    def __init__(self, stage: Stage, seed: str) -> None:
        self._stage, self._seed, self._time = stage, seed, stage.timeline
        home, settings = stage.scenario.app.home, stage.scenario.app.settings
        self._app = Rehearsal(home, settings, DISPATCHER, stage.store.copy())
        self._tally = Tally()
        self._agenda: list[tuple[datetime, int, Callable[[], None] | None]] = []
        self._numbers = count()
        self._roles: dict[int, _Role] = {}
        # The examples of the tasks that a sensor has offered, by their source.
        self._offered: dict[str, Past] = {}
        self._pools: dict[tuple[str, bool], tuple[Random, list[Past]]] = {}
        self._free = stage.scenario.workers

    def play(self) -> Tally:
        app, time = self._app, self._time
        try:
            self._prepare()
            while self._agenda and self._agenda[0][0] < time.end:
                time.now = self._agenda[0][0]
                with app.db.transaction():
                    while self._agenda and self._agenda[0][0] == time.now:
                        if action := heapq.heappop(self._agenda)[2]:
                            action()
                    self._dispatch()
                self._tally.events += 1
            time.now = time.end - timedelta(milliseconds=1)
            self._count_what_is_left()
        finally:
            app.db.close()
        return self._tally

    def _at(self, moment: datetime, action: Callable[[], None] | None = None) -> None:
        """Every moment on the agenda is also one at which the dispatcher looks."""
        heapq.heappush(self._agenda, (max(moment, self._time.now), next(self._numbers), action))

    def _count(self, measure: str, source: str, amount: float = 1) -> None:
        self._tally.counts[measure, self._app.today(), source] += amount

    def _prepare(self) -> None:
        stage, app, time = self._stage, self._app, self._time
        time.now = time.start
        for midnight in time.midnights(app.settings.zone):
            self._at(midnight, self._note_budget)
        for outage in pauses.outages(app).values():
            self._wake_at(outage.resume_at)
        for row in scratch.pending(app.db):
            ready = self._wake_at(row["scheduled_for"])
            self._roles[row["id"]] = _Role(source_of(row["sensor"], row["origin"]), ready)
        for source in stage.sources:
            arrivals = deque(source.arrivals(time, self._seed))
            if source.sensor:
                self._plan_sensing(source, arrivals, time.start)
            else:
                for arrival in arrivals:
                    self._at(arrival.at, partial(self._add, source, arrival))

    def _wake_at(self, stamp: str | None) -> datetime:
        moment = max(clock.from_stamp(stamp), self._time.now) if stamp else self._time.now
        if self._time.now < moment < self._time.end:
            self._at(next_tick(moment))
        return moment

    def _enter(self, task: Task, source: str, past: Past | None) -> None:
        self._count("queued", source)
        example = past if past and past.is_example else None
        leads = example is not None or task.root_id is None
        self._roles[task.id] = _Role(source, self._wake_at(task.scheduled_for), example, leads)

    def _add(self, source: Source, arrival: Arrival) -> None:
        past = arrival.what
        assert isinstance(past, Past)
        owner = self._app.acting_as(OWNER)
        self._enter(queue.enqueue(owner, draft(owner, vars(NewTask(**past.offer())))).task, source.name, past)

    def _plan_sensing(self, source: Source, arrivals: deque[Arrival], earliest: datetime) -> None:
        index = bisect_left(source.firings, earliest)
        if index < len(source.firings):
            self._at(source.firings[index], partial(self._sense, source, arrivals))

    def _sense(self, source: Source, arrivals: deque[Arrival]) -> None:
        app, now, name = self._app, self._time.now, source.sensor or ""
        drafts = []
        while arrivals and arrivals[0].at <= now:
            drafts.append(self._draft(name, arrivals.popleft().what))
        record = sensors.get(app.db, name)
        admitted = intake.admit(app, record, drafts, on_slots=source.on_slots, exempt=source.exempt)
        for task in (lifecycle.get(app, task_id) for task_id in admitted.queued):
            self._enter(task, source.name, self._offered.pop(task.source, None))
        # Runs that would find nothing and change nothing are passed over. An empty one ends a streak.
        moments = [arrivals[0].at if arrivals else self._time.end]
        if admitted.held:
            moments.append(now if admitted.queued else next_tick(now + TICK, HELD_RETRY))
        if not source.on_slots and not all(each["once"] for each in drafts):
            moments.append(now)
        self._plan_sensing(source, arrivals, max(min(moments), now + TICK))

    def _draft(self, sensor: str, what: Past | Draft) -> Draft:
        if not isinstance(what, Past):
            return what
        # A source that came more than once names a condition, and is deduplicated; any other, an event.
        is_event = self._stage.history.repeats[what.row["source"]] == 1
        key = f"sensor:{sensor}:simulated:{next(self._numbers)}" if is_event else what.row["source"]
        checked = intake.check(
            self._app, sensor, {**what.offer(), "source": key, "once": is_event}, by_model=False
        )
        self._offered[checked["source"]] = what
        return checked

    def _dispatch(self) -> None:
        timeouts.expire(self._app)
        while self._free and (pick := most_urgent(self._app)):
            if cycle := record.start(self._app, pick.task, pick.choice, CycleBaseline()):
                self._start(pick, cycle)
            else:
                self._count("capped", self._roles[pick.task.id].source)

    def _start(self, pick: Pick, cycle: Cycle) -> None:
        role, now = self._roles[pick.task.id], self._time.now
        if not role.started:
            role.started = True
            self._count("tasks", role.source)
            self._tally.waits[role.source].append((now - role.ready).total_seconds())
            self._cast(role, pick.task)
        seconds: float = ASSUMED_MODEL_SECONDS if pick.choice else ASSUMED_SCRIPT_SECONDS
        if role.past:
            seconds = runs.run_of(role.past, role.runs_done).seconds
        share, stopped = self._spend(role, pick, cycle)
        self._free -= 1
        self._at(
            now + timedelta(seconds=max(seconds * share, 0.001)), partial(self._end, role, cycle, stopped)
        )

    def _cast(self, role: _Role, task: Task) -> None:
        """Give it an example: one of its source's, else any of the home's."""
        examples, is_script = self._stage.history.examples, task.script is not None
        own = examples.get((role.source, is_script))
        if not is_script:
            origin = "own" if own or role.past else "borrowed" if examples.get((None, False)) else "assumed"
            self._count(origin, role.source)
        pool = own or examples.get((None, is_script))
        if role.past or not pool:
            return
        if (role.source, is_script) not in self._pools:
            # Each trial has its own sample of the examples, so that a short history gives a wide range.
            random = Random(f"{self._seed}/{role.source}/{is_script}")
            self._pools[role.source, is_script] = random, random.choices(pool, k=len(pool))
        random, sample = self._pools[role.source, is_script]
        role.past, role.leads = random.choice(sample), bool(own) and task.root_id is None

    def _spend(self, role: _Role, pick: Pick, cycle: Cycle) -> runs.Spent:
        app, scenario, assumed = self._app, self._stage.scenario, self._stage.assumed_usd
        if pick.choice is None:
            return runs.Spent(1, None)
        usage, run, price = Usage(total_usd=assumed or 0.0), None, {}
        if role.past:
            run = runs.run_of(role.past, role.runs_done)
            usage, price = scenario.usage(run, cycle.model), pick.choice.settings.price
        spent = runs.spend(app, pick.task, cycle, usage, run, price)
        booked = cycles.get(app.db, cycle.id) or cycle
        self._count("cost_usd", role.source, booked.cost_usd)
        self._count("tokens", role.source, booked.tokens_in + booked.tokens_out)
        if booked.unpriced or (role.past is None and assumed is None and not scenario.is_free):
            self._count("unpriced", role.source)
        return spent

    def _end(self, role: _Role, cycle: Cycle, stopped: Ending | None) -> None:
        self._free += 1
        task = runs.settle(self._app, cycle, role.past, role.runs_done, stopped)
        is_capped = stopped is not None and stopped.outcome == Outcome.OVER_BUDGET
        if is_capped:
            self._count("capped", role.source)
        role.runs_done += stopped is None or is_capped
        self._note_budget()
        if task.status == "pending":
            self._wake_at(task.scheduled_for)
            return
        del self._roles[task.id]
        for like in role.past.follow_ups if role.past and role.leads and not stopped else ():
            if added := runs.follow_up(self._app, cycle, like):
                self._enter(added, role.source, like)

    def _note_budget(self) -> None:
        if pauses.day_over_budget(self._app):
            self._tally.bound.setdefault(self._app.today(), self._time.now)

    def _count_what_is_left(self) -> None:
        app, end = self._app, self._time.end
        timeouts.expire(app)
        waiting = {row["id"] for row in scratch.pending(app.db)}
        for task_id, role in self._roles.items():
            if task_id in waiting and role.ready < end:
                self._count("waiting", role.source)
                if not role.started:
                    self._tally.waits[role.source].append((end - role.ready).total_seconds())
            elif task_id not in waiting and lifecycle.get(app, task_id).status == "cancelled":
                self._count("expired", role.source)
        for source in self._stage.sources:
            if source.sensor and (held := sensors.count_held(app.db, source.sensor)):
                self._count("held", source.name, held)
