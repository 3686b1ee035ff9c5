"""Many tasks, many sensors, and how soon `arc serve` starts a task."""

import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import psutil

from benchmarks.overhead.bench import Bench, Row, medians, ratio, seconds

TASKS = 500
NO_SENSORS = '[sensors]\ndisabled = ["*"]\n'
LOOP = f"""
import subprocess, sys
for _ in range({TASKS}):
    subprocess.run("true", shell=True)
    subprocess.run(["git", "status", "--porcelain"], cwd=sys.argv[1], stdout=subprocess.PIPE)
"""
# With fsync, as Arc; and like Arc it stores each result. It keeps no journal and looks at no file.
HUEY = f"""
import huey, subprocess, sys
queue = huey.SqliteHuey(filename="huey.db", fsync=True)
job = queue.task(name="job")(lambda: subprocess.run("true", shell=True).returncode)
if sys.argv[1] == "fill":
    for _ in range({TASKS}):
        job()
else:
    while task := queue.dequeue():
        queue.execute(task)
"""
WAITS = "import time\nfrom arc import sensor\n@sensor(every='1h')\ndef check(ctx):\n    time.sleep(1)\n"


def drain(bench: Bench) -> Iterator[Row]:
    home, rounds = bench.home("drain", NO_SENSORS), []
    actions = (
        partial(bench.run, bench.python, "-c", LOOP, home),
        partial(bench.arc, home, "run", "--drain"),
        partial(bench.run, bench.python, "-c", HUEY, "work"),
    )
    for _ in range(3):
        bench.add_scripts(home, TASKS)
        bench.run(bench.python, "-c", HUEY, "fill")
        rounds.append([seconds(action) for action in actions])
    loop, ours, huey = map(statistics.median, zip(*rounds, strict=True))
    yield ratio(f"Draining {TASKS} script tasks", ours, loop, 3, " for a plain loop")
    yield ratio("The same commands on Huey, with SQLite and fsync", huey, loop, None, " for a plain loop")


def serve(bench: Bench) -> Iterator[Row]:
    home = bench.home("serve", NO_SENSORS)
    with subprocess.Popen(
        [bench.program, "--home", home, "serve"], env=bench.env, stdout=subprocess.DEVNULL
    ) as server:
        time.sleep(2)
        for _ in range(21):
            bench.arc(home, "tasks", "add", "--subject", "x", "--script", "date +%s.%N")
            time.sleep(0.3)
        before = sum(psutil.Process(server.pid).cpu_times()[:2])
        time.sleep(10)
        used = sum(psutil.Process(server.pid).cpu_times()[:2]) - before
        server.terminate()
    with closing(sqlite3.connect(home / "db" / "arc.sqlite")) as db:
        rows = db.execute("SELECT created_at, result_summary FROM tasks").fetchall()
    delay = statistics.median(float(ran) - datetime.fromisoformat(stored).timestamp() for stored, ran in rows)
    yield ratio("From stored to started, under `arc serve`", delay, medians(bench.bare)[0], 4, " bare")
    yield Row("An idle `arc serve`, processor time", used * 10, None, "%", "over 10 s")


def sensors(bench: Bench) -> Iterator[Row]:
    taken = {}
    for count in (1, 100):
        home = bench.home(f"sensors-{count}", NO_SENSORS)
        for number in range(count):
            (home / "sensors" / f"s{number}.py").write_text(WAITS)
        taken[count] = seconds(partial(bench.arc, home, "sensors"))
    yield ratio("100 sensors that each wait 1 s", taken[100], taken[1], 4, " for one")
    yield Row("The same, memory in all", _peak_megabytes(bench, home), 400, " MB", "proportional set size")


def _peak_megabytes(bench: Bench, home: Path) -> float:
    words, peak = [bench.program, "--home", str(home), "sensors"], 0
    with psutil.Popen(words, env=bench.env | {"ARC_NOW": "2100-01-01T00:00:00Z"}) as process:
        while process.poll() is None:
            total = 0
            with suppress(psutil.Error):
                for each in [process, *process.children(recursive=True)]:
                    with suppress(psutil.Error):
                        total += each.memory_full_info().pss
            peak = max(peak, total)
    return peak / 2**20
