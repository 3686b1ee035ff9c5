"""The loop watch's rates on recorded runs, and its time and memory at steps 100 and 100,000.

Usage: python benchmarks/loop_watch_rates.py [FOLDER or ARCHIVE.tar.xz ...]
"""

import gc
import json
import statistics
import sys
import tarfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from arc.watch import LoopWatch
from arc.watch.replay import replay

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def load(source: Path) -> dict[str, str]:
    if source.is_dir():
        return {path.name: path.read_text("utf-8") for path in source.glob("*.json*")}
    with tarfile.open(source) as archive:
        return {
            Path(member.name).name: file.read().decode()
            for member in archive
            if (file := archive.extractfile(member))
        }


def print_rates(source: Path) -> None:
    files = load(source)
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for name, about in json.loads(files["index.json"]).items():
        steps, halted_at, _ = replay(files[name].split("\n"))
        spared = steps - (halted_at or steps)
        for group in ("all", name.partition("-")[0]):
            if about["outcome"] == "resolved":
                groups[group].update(resolved=1, false=int(spared > 0))
            elif about["outcome"] == "hit_limit":
                groups[group].update(steps=steps, saved=spared)
    print(source.name)
    for group, count in sorted(groups.items()):
        false = share(count["false"], count["resolved"])
        print(f"  {group:9} false halts {false:22} steps saved {share(count['saved'], count['steps'])}")


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2%} ({part:,} of {whole:,})" if whole else "-"


def work(watch: LoopWatch, number: int) -> float:
    """One step of an edit-test cycle over 10 files, with 2 KB of text. Gives the seconds that it took."""
    text = f"result {number} of a test run\n" * 75
    name, arguments, output, ok = (
        (
            "shell",
            {"command": f"pytest -q tests/test_{number % 50}.py"},
            f"case_{'x' * (number % 97)} {text}",
            False,
        )
        if number % 2
        else ("write_file", {"path": f"src/module_{number % 20}.py", "content": text}, "Written.", True)
    )
    if number % 10 == 0:
        watch.phase(f"Part {number}", number)
    started = time.perf_counter()
    watch.tool_call("call", name, arguments, number)
    halt = watch.tool_result("call", output, ok, number)
    seconds = time.perf_counter() - started
    if halt:
        sys.exit(f"A productive run was halted: {halt.reason}")
    return seconds


def reachable(watch: LoopWatch) -> dict[int, object]:
    """Every object that the watch holds, apart from its list of files."""
    found: dict[int, object] = {}
    queue: list[object] = [watch]
    while queue:
        item = queue.pop()
        if id(item) not in found and item is not watch._progress.files and not isinstance(item, type):
            found[id(item)] = item
            queue += gc.get_referents(item)
    return found


def own_bytes(watch: LoopWatch, other: LoopWatch) -> int:
    """Objects that another watch holds too, such as constants, cost a run nothing."""
    shared = reachable(other)
    return sum(sys.getsizeof(item) for key, item in reachable(watch).items() if key not in shared)


def print_costs() -> None:
    watch, other = LoopWatch(), LoopWatch()
    for number in range(20):
        work(other, number)
    seconds, medians = [], []
    for number in range(1, 100_001):
        seconds.append(work(watch, number))
        if number in (100, 1000, 100_000):
            medians.append(statistics.mean(statistics.median(seconds[start::2]) for start in (-100, -99)))
            print(
                f"step {number:>7,}: {medians[-1] * 1000:.3f} ms for a call and its result "
                f"({medians[-1] / medians[0]:.2f} x step 100), {own_bytes(watch, other):,} bytes"
            )


if __name__ == "__main__":
    for source in [Path(name) for name in sys.argv[1:]] or [DATA / "traces-large.tar.xz", DATA / "traces"]:
        if source.exists():
            print_rates(source)
        else:
            print(f"{source} is absent, so it has no rates.")
    print_costs()
