"""The commands that run all day."""

import itertools
from collections.abc import Iterator
from functools import partial

from benchmarks.overhead.bench import ROUNDS, Bench, Row, medians, ratio

# The kernel reports at least the parent's size for a child, so the process reads its own peak.
PEAK = """
import atexit, sys
from arc.entry import main
atexit.register(lambda: open("peak", "w").write(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
main()
"""


def idle(bench: Bench) -> Iterator[Row]:
    home = bench.home("idle")
    for _ in range(2):
        bench.arc(home, "tick")
    names = ("tick", "run", "sensors")
    bare, *ours = medians(bench.bare, *(partial(bench.arc, home, name) for name in names))
    for name, taken in zip(names, ours, strict=True):
        yield ratio(f"Idle `arc {name}`", taken, bare, 2.0, " bare")
    bench.run(bench.python, "-c", PEAK, "--home", home, "tick")
    yield Row("Idle `arc tick`, peak memory", int((bench.folder / "peak").read_text()) / 1024, 20, " MB")

    def first_after_a_change() -> None:
        (home / "db" / "idle").unlink(missing_ok=True)
        bench.arc(home, "tick")

    first, bare = medians(first_after_a_change, bench.bare)
    yield ratio("The first idle tick after a change", first, bare, None, " bare")


def frequent(bench: Bench) -> Iterator[Row]:
    home, ids = bench.home("frequent"), itertools.count(1)
    bench.add_scripts(home, ROUNDS + 1)
    actions = {
        "tasks add": lambda: bench.arc(home, "tasks", "add", "--subject", "x"),
        "tasks close": lambda: bench.arc(
            home, "tasks", "close", next(ids), "--status", "completed", "--summary", "x"
        ),
        "status": lambda: bench.arc(home, "status"),
    }
    imports = partial(bench.run, bench.python, "-c", "import click, sqlite3, json, tomllib")
    base, *ours = medians(imports, *actions.values())
    for name, taken in zip(actions, ours, strict=True):
        yield ratio(f"`arc {name}`", taken, base, 1.4, " for the imports")
