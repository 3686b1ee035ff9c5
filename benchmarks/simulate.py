"""How long `arc simulate` takes, and how often its range holds the week that follows.

python -m benchmarks.simulate [--history 1000000] [--homes 40]
"""

import argparse
import math
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from arc import clock
from arc.simulation.forecast import forecast
from tests.simulation.pasts import schedule, watched, write_task
from tests.support.homes import ARC, Home, Launcher

NOW, DAY = datetime(2026, 3, 2, tzinfo=UTC), timedelta(days=1)
OLD_TASKS = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
INSERT INTO tasks (subject, source, created_by, status, created_at, changed_at, completed_at)
SELECT 'Task', 'old:' || i, 'owner', 'completed', '{at}', '{at}', '{at}' FROM n;
INSERT INTO cycles (task_id, backend, started_at, ended_at, outcome, cost_usd)
SELECT id, 'claude', created_at, created_at, 'finished', 0.01 FROM tasks;
INSERT INTO journal (at, machine, ref, action, actor) SELECT created_at, 'sensor', 'mail', 'queued', 'x' FROM tasks;
"""


def events(
    random: Random, per_day: float, start: datetime, end: datetime
) -> Iterator[tuple[datetime, float]]:
    """Poisson arrivals, a third as many at weekends, with log-normal costs around $0.10."""
    at = start
    while (at := at + DAY * random.expovariate(per_day)) < end:
        if at.weekday() < 5 or random.random() < 1 / 3:
            yield at, random.lognormvariate(math.log(0.1), 0.8)


@contextmanager
def home_with(launcher: Launcher, random: Random, per_day: float, days: int, old: int = 0) -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "home"
        subprocess.run([ARC, "init", root], check=True, capture_output=True)
        with closing(Home(root, launcher)) as home:
            home.now = clock.stamp(NOW)
            home.configure(budget={"daily_usd": 100}, limits={"sensor_tasks_per_day": 1000})
            home.write("sensors/mail.toml", 'kind = "files"\nglob = "inbox/*"\nevery = "5m"\n')
            with home.app() as app:
                if old:
                    app.db.connection.executescript(
                        OLD_TASKS.format(count=old, at=clock.stamp(NOW - 99 * DAY))
                    )
                with app.db.transaction():
                    watched(app.db, "mail", "5m", NOW - (days + 0.01) * DAY, NOW)
                    for at, usd in events(random, per_day, NOW - days * DAY, NOW):
                        write_task(app.db, at, "mail", usd=usd, steps=5)
            yield home


def speed(launcher: Launcher, history: int) -> None:
    for per_day, old in ((20, 0), (20, history), (200, 0)):
        with home_with(launcher, Random(1), per_day, 28, old) as home:
            schedule(home, "plan", 'cron = "0 9 * * *"')
            started = time.process_time()
            result = foresee(home)
            seconds, tasks = time.process_time() - started, result["total"]["tasks"]["mean"]
            print(
                f"{tasks:,.0f} tasks a week, {old:,} older ones: {result['trials']} trials, {seconds:.1f} s of CPU"
            )


def foresee(home: Home, seed: int = 0) -> Any:
    clock.replace(lambda: NOW)
    with home.app() as app:
        return forecast(app, 7, seed=seed)


def accuracy(launcher: Launcher, homes: int) -> None:
    for days in (7, 28):
        held, foreseen, real = 0, [], []
        for seed in range(homes):
            random = Random(f"{days}/{seed}")
            with home_with(launcher, random, 5, days) as home:
                cost = foresee(home, seed)["total"]["cost_usd"]
            foreseen.append(cost["mean"])
            real.append(sum(usd for _, usd in events(random, 5, NOW, NOW + 7 * DAY)))
            held += cost["low"] <= real[-1] <= cost["high"]
        print(
            f"{days} days of history: the 90% range held the next week's cost in {held} of {homes} homes; "
            f"forecast over real cost, {fmean(foreseen) / fmean(real):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=int, default=1_000_000)
    parser.add_argument("--homes", type=int, default=40)
    options = parser.parse_args()
    with closing(Launcher()) as launcher:
        if options.history:
            speed(launcher, options.history)
        if options.homes:
            accuracy(launcher, options.homes)


if __name__ == "__main__":
    main()
