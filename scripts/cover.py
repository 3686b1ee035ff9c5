"""Measure the branch coverage of a command, and of every Python process that this environment starts meanwhile.

python scripts/cover.py pytest tests/run      adds to .coverage
python scripts/cover.py                       prints it by package
"""

import json
import marshal
import os
import py_compile
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import coverage
import coverage.exceptions
import coverage.tracer

COUNTS = ("num_statements", "covered_lines", "num_branches", "covered_branches")


def measure(command: list[str], store: coverage.Coverage) -> int:
    sources = tuple(f"{Path(name).resolve()}/" for name in store.config.source_dirs)
    with tempfile.TemporaryDirectory(prefix="arc-cover-") as folder:
        with probing(sources, folder):
            code = subprocess.run(command).returncode
        store.get_data().add_arcs(gather(Path(folder)))
    return code


@contextmanager
def probing(sources: tuple[str, ...], folder: str) -> Iterator[None]:
    """Start the probe from site-packages, because no variable survives the scrubbing of environments."""
    site = Path(sysconfig.get_path("purelib"))
    module, hook = site / "cover_probe.pyc", site / "cover_probe.pth"
    py_compile.compile(str(Path(__file__).with_name("cover_probe.py")), str(module), doraise=True)
    arguments = (coverage.tracer.__file__, sources, folder, os.getpid())
    hook.write_text(f"import cover_probe; cover_probe.start{arguments!a}\n")
    try:
        yield
    finally:
        # The module stays, for a process that has just read the hook.
        hook.unlink()


def gather(folder: Path) -> dict[str, list[tuple[int, int]]]:
    packed: dict[str, set[int]] = defaultdict(set)
    for part in folder.glob("*.arcs"):
        for file, arcs in marshal.loads(part.read_bytes()).items():
            packed[file].update(arcs)
    return {file: [unpack(arc) for arc in arcs] for file, arcs in packed.items() if os.path.isfile(file)}


def unpack(arc: int) -> tuple[int, int]:
    """The tracer packs an arc as two line numbers of 28 bits, and then their two signs."""
    source, target = arc % 2**28, (arc >> 28) % 2**28
    return -source if arc >> 56 & 1 else source, -target if arc >> 57 & 1 else target


def table(store: coverage.Coverage) -> str:
    with tempfile.NamedTemporaryFile() as report:
        store.json_report(outfile=report.name)
        files = json.load(report)["files"]
    packages: dict[str, Counter[str]] = defaultdict(Counter)
    for name, file in files.items():
        folders = Path(name).parent.parts
        package = "/".join(folders[: 2 if folders[0] == "arc" else 1])
        packages[package].update({count: file["summary"][count] for count in COUNTS})
    rows = [*sorted(packages.items()), ("Total", sum(packages.values(), Counter()))]
    lines = [f"{'Package':<20}{'Statements':>12}{'run':>8}{'Branches':>12}{'taken':>8}"]
    for package, counts in rows:
        statements, run, branches, taken = (counts[count] for count in COUNTS)
        lines.append(f"{package:<20}{share(run, statements)}{share(taken, branches)}")
    return "\n".join(lines)


def share(part: int, whole: int) -> str:
    return f"{whole:>12}{part / whole if whole else 1:>8.1%}"


def main(command: list[str]) -> int:
    store = coverage.Coverage()
    store.load()
    if command:
        return measure(command, store)
    try:
        print(table(store))
    except coverage.exceptions.NoDataError:
        sys.exit("Nothing has been measured here. Give a command, such as: python scripts/cover.py pytest")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
