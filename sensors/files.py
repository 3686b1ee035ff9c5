"""kind = "files": one task for each file under a glob that is new, or whose content changed."""

import glob
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from arc import Context, NewTask, Table, UsageError, keys, text

EVERY = "1m"
MAX_FILES = 20_000
MAX_QUOTED_BYTES = 20_000


class Options(Table):
    glob = keys.Key(
        [],
        "A pattern, or a list of them, from the home; ** goes into folders.",
        lambda value: keys.read_strings([value] if isinstance(value, str) else value),
    )
    quote = keys.flag(False, "Put the start of the file's text in the task.")
    backlog = keys.flag(True, "On the first run, queue the files that are there already.")

    REQUIRED = ("glob",)


def check(ctx: Context, options: Options) -> Iterator[tuple[NewTask, dict[str, str]]]:
    known, seen = ctx.state.get("files"), {}
    for name in _matches(ctx.home, options.glob):
        path, before = ctx.home / name, (known or {}).get(name)
        try:
            seen[name] = _version(path, before)
            changed = not before or before[1] != seen[name][1]
            if changed and (known is not None or options.backlog):
                yield _task(name, path, "changed" if before else "new", seen[name][1], options)
        except FileNotFoundError:
            seen.pop(name, None)
    ctx.state["files"] = seen


def _matches(home: Path, patterns: list[str]) -> list[str]:
    found = set()
    for pattern in patterns:
        for name in glob.iglob(os.path.expanduser(pattern), root_dir=home, recursive=True):
            if (home / name).is_file() and not (home / name).resolve().is_relative_to(home / "db"):
                found.add(name)
            if len(found) > MAX_FILES:
                raise UsageError(f"More than {MAX_FILES:,} files match; narrow the glob.")
    return sorted(found)


def _version(path: Path, before: list[str] | None) -> list[str]:
    """The file's times and size, and its hash, which is computed again only if they changed."""
    status = path.stat()
    mark = f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}"
    if before and before[0] == mark:
        return before
    with path.open("rb") as file:
        return [mark, hashlib.file_digest(file, "sha256").hexdigest()[:12]]


def _task(name: str, path: Path, event: str, digest: str, options: Options) -> tuple[NewTask, dict[str, str]]:
    description = f"The file {name} is {event}."
    if options.quote:
        with path.open("rb") as file:
            content = text.decode(file.read(MAX_QUOTED_BYTES)).strip()
            description = f"The text of {name}{' begins' if file.read(1) else ''}:\n\n{content}"
    task = NewTask(
        f"Look at the {event} file {name}", description=description, source=f"{name[-800:]}:{digest}"
    )
    return task, {"path": name, "name": path.name, "stem": path.stem, "event": event}
