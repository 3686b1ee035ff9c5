"""The checks, and the fixes that are safe without asking."""

import re
from itertools import count
from pathlib import Path
from typing import Any

from arc import Context, Table, keys

DATED_FOLDERS = ("reports", "research")
WORK_FOLDERS = ("src/", "skills/", "sensors/", "templates/", "memory/", "workflows/")
SERVICES_LOG = "db/services.log"


class Options(Table):
    keep = keys.integer(5, "Dated files that stay in reports/ and in research/.", 1)
    wal_mb = keys.number(10, "A larger write-ahead log is moved into the store.")
    services_log_mb = keys.number(1, "A larger db/services.log replaces db/services.log.1.")


def check(ctx: Context) -> dict[str, Any]:
    options, changed = ctx.options(Options), ctx.files.uncommitted()
    memory = ctx.skill("manage-skills").memory_size()
    dead = ctx.system.dispatcher() == "dead"
    found: dict[str, Any] = {
        "uncommitted": [path for path, tracked in changed.items() if tracked],
        "untracked": [
            path for path, tracked in changed.items() if not tracked and path.startswith(WORK_FOLDERS)
        ],
        "staleLock": dead,
        "staleLockAgeMinutes": _lock_age(ctx) if dead else None,
        "walSizeMb": round(ctx.system.log_bytes() / 1e6, 2),
        "servicesLogMb": round(_services_log_mb(ctx), 2),
        "memoryLines": memory["lines"],
        "memoryTokens": memory["tokens"],
        "archivalNeeded": [folder for folder in DATED_FOLDERS if _surplus(ctx, folder, options.keep)],
    }
    faults = [found[name] for name in ("uncommitted", "untracked", "staleLock", "archivalNeeded")]
    faults += [
        found["walSizeMb"] > options.wal_mb,
        found["servicesLogMb"] > options.services_log_mb,
        memory["over"],
    ]
    return {**found, "issueCount": sum(map(bool, faults))}


def fix(ctx: Context) -> list[str]:
    """Returns what it did."""
    options, done = ctx.options(Options), []
    if ctx.system.dispatcher() == "dead" and ctx.system.clear_dead_lock():
        done.append("removed the lock of a dispatcher that had died")
    if ctx.system.log_bytes() > options.wal_mb * 1e6 and ctx.system.shrink_log():
        done.append("moved the write-ahead log into the store")
    if _services_log_mb(ctx) > options.services_log_mb and not ctx.dry_run:
        # Cron and launchd open it anew for each tick, and one that is under way writes on in the moved file.
        (ctx.home / SERVICES_LOG).replace(ctx.home / f"{SERVICES_LOG}.1")
        done.append(f"moved {SERVICES_LOG} to {SERVICES_LOG}.1")
    for folder in DATED_FOLDERS:
        if (surplus := _surplus(ctx, folder, options.keep)) and not ctx.files.busy:
            _archive(ctx, folder, surplus)
            done.append(f"moved {len(surplus)} files to {folder}/archive")
    if owed := ctx.memory.get("uncommitted_moves"):
        _commit_moves(ctx, owed)
    if ctx.files.pack():
        done.append("packed git's objects")
    return done


def _services_log_mb(ctx: Context) -> float:
    try:
        return (ctx.home / SERVICES_LOG).stat().st_size / 1e6
    except FileNotFoundError:
        return 0


def _lock_age(ctx: Context) -> int | None:
    try:
        return max(
            0, int(ctx.now.timestamp() - (ctx.home / "db" / "dispatch-lock.json").stat().st_mtime) // 60
        )
    except OSError:
        return None


def _surplus(ctx: Context, folder: str, keep: int) -> list[Path]:
    found = (ctx.home / folder).glob("*")
    return sorted(path for path in found if re.match(r"\d{4}-\d\d-\d\dT", path.name) and path.is_file())[
        :-keep
    ]


def _archive(ctx: Context, folder: str, files: list[Path]) -> None:
    changed = ctx.files.uncommitted()
    moves = {f"{folder}/{file.name}": f"{folder}/archive/{_free_name(file)}" for file in files}
    # A file with edits that were never committed moves too, and stays uncommitted.
    clean = {old: new for old, new in moves.items() if old not in changed}
    ctx.memory.set("uncommitted_moves", {**ctx.memory.get("uncommitted_moves", {}), **clean})
    for old, new in moves.items():
        ctx.files.move(old, new)


def _commit_moves(ctx: Context, moves: dict[str, str]) -> None:
    paths = [path for old, new in moves.items() if (ctx.home / new).exists() for path in (old, new)]
    if not ctx.files.busy and ctx.files.commit(paths, f"Archive {len(paths) // 2} dated files"):
        ctx.memory.delete("uncommitted_moves")


def _free_name(file: Path) -> str:
    names = (f"{file.stem}-{number}{file.suffix}" if number > 1 else file.name for number in count(1))
    return next(name for name in names if not (file.parent / "archive" / name).exists())
