"""Bringing a home back from an archive. It is unpacked and checked before anything is replaced."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from arc import clock, lock
from arc.admin import archive, init
from arc.admin.backup import ON_POSTGRES
from arc.app import App
from arc.caller import DISPATCHER
from arc.errors import ArcError, UsageError
from arc.home import Home
from arc.messages import outbox
from arc.run import record
from arc.settings import Settings
from arc.settings.files import read_environment, read_toml
from arc.store import backup as store
from arc.store import cycles, migrations, pauses, search, tasks
from arc.store import outbox as effects
from arc.store.baseline import CycleBaseline
from arc.tasks.pauses import QUEUE


def restore(file: Path, root: Path, *, force: bool = False) -> dict[str, Any]:
    """Bring back a backup, paused and with its outbox stopped: it can't know what has happened since."""
    home, file = Home(root.expanduser()), file.expanduser().resolve()
    if _is_shared(home):
        raise UsageError(
            f"store.url is set, and `arc restore` brings back only a SQLite store. {ON_POSTGRES} "
            "To use this archive, restore it into an empty folder with --home DIR and no ARC_STORE_URL."
        )
    made = str(archive.manifest(file)["created_at"])
    with _staging(home) as (staged, was_home):
        if not force and not store.damage(home.store_file) and (count := store.count_tasks(home.store_file)):
            raise ArcError(
                f"{home.root} has {count:,} task{'s' * (count != 1)} already. Restore into an empty folder "
                "with --home DIR, or add --force: what is replaced is kept in db/replaced."
            )
        archive.extract(file, staged.root)
        _check_store(file, staged)
        names = _incoming(staged)
        clashes = [name for name in names if os.path.lexists(home.root / name)]
        if clashes and not (was_home or force):
            raise ArcError(
                f"{home.root} is not a home, and has {', '.join(clashes[:5])} already. "
                "Restore into an empty folder with --home DIR, or add --force."
            )
        report = _prepare(staged, home, made)
        kept = _swap(staged, home, names)
        init.init(home.root)
        interrupted = _wind_up(home)
    return {
        "home": str(home.root),
        "created_at": made,
        "replaced": kept,
        "interrupted": interrupted,
        **report,
    }


def _is_shared(home: Home) -> bool:
    """Whether the home names a shared store. Unreadable files don't count: they may be what is to be restored."""
    with suppress(ArcError, OSError):
        variables = {**read_environment(home.env_file), **os.environ}
        return bool(Settings(read_toml(home.settings_file), variables).store.url)
    return bool(os.environ.get("ARC_STORE_URL"))


@contextmanager
def _staging(home: Home) -> Iterator[tuple[Home, bool]]:
    """An empty folder on the home's disk, while nothing runs there; and whether it was a home before."""
    if home.root.exists() and not home.root.is_dir():
        raise ArcError(f"{home.root} is a file; name a folder for the home.")
    was_home = home.settings_file.exists() or (home.db / "replaced").exists()
    had_root, had_db, folder = home.root.exists(), home.db.exists(), home.db / "restoring"
    home.db.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with lock.at_rest(home) as free, ExitStack() as held:
            if not free:
                raise ArcError(
                    f"Arc is running in {home.root}. Stop `arc serve` or let the run end, and retry."
                )
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            held.callback(shutil.rmtree, folder, ignore_errors=True)
            yield Home(folder), was_home
    finally:
        if not had_db and not home.store_file.exists() and not (home.db / "replaced").exists():
            shutil.rmtree(home.db, ignore_errors=True)
            if not had_root:
                with suppress(OSError):
                    home.root.rmdir()


def _check_store(file: Path, staged: Home) -> None:
    if problem := store.damage(staged.store_file):
        raise ArcError(
            f"The store in {file} is unusable: {problem}. Nothing was changed; try another backup."
        )
    if store.version(staged.store_file) > max(migrations.files()):
        raise ArcError(f"The store in {file} was written by a newer Arc. Upgrade Arc; nothing was changed.")


def _incoming(staged: Home) -> list[str]:
    """The paths to move in. The store is last, so that nothing runs in half a home."""
    names = [*os.listdir(staged.root), *(f"db/{name}" for name in os.listdir(staged.db))]
    return [*sorted(n for n in names if n != "db" and not n.startswith("db/arc.sqlite")), "db/arc.sqlite"]


def _as_archived(baseline: CycleBaseline) -> CycleBaseline:
    """Trees and other repositories are not in the archive, so only the home's own files are left to wind up."""
    if baseline.tree:
        return replace(baseline, repositories={}, by_model=False, tree=None, trees=[])
    home = {name: each for name, each in baseline.repositories.items() if name == ""}
    return replace(baseline, repositories=home, trees=[])


def _prepare(staged: Home, home: Home, made: str) -> dict[str, Any]:
    app, reason = App(staged, Settings()), f"restored from a backup of {made}"
    with closing(app.db), app.db.transaction():
        carried = store.carry_over(app.db, home.store_file)
        store.forget_processes(app.db)
        store.drop_unsent_notices(app.db)
        for cycle in cycles.unfinished(app.db):
            app.record(
                "task", cycle.task_id, "restore", "The home was restored from a backup made during its run"
            )
            if cycle.baseline:
                cycles.update(app.db, cycle.id, baseline=_as_archived(CycleBaseline.of(cycle)).to_json())
        outbox.notice_lost(app)
        outbox.stop(app, reason)
        advice = f"{reason}; cancel the tasks that were done after it, then `arc resume`"
        pauses.put(app.db, pauses.Pause(QUEUE, advice, clock.stamp()))
        app.record("home", "", "restore", reason)
        report = {
            "pending": tasks.count_open(app.db)["pending"],
            "effects_carried_over": carried,
            "effects_unknown": [each.key for each in effects.in_state(app.db, "unknown")],
        }
    return {**report, "tasks": store.count_tasks(staged.store_file)}


def _swap(staged: Home, home: Home, names: list[str]) -> str | None:
    """Move the staged files into the home, and return the folder that keeps those they replaced, if any."""
    kept = home.db / "replaced" / f"{clock.stamp().replace(':', '')}-{os.getpid()}"
    # A log that was left beside the new store would be played into it.
    old_store = [f"db/arc.sqlite{ending}" for ending in ("", "-wal", "-shm", "-journal")]
    for name in [*old_store, *names]:
        if os.path.lexists(home.root / name):
            (kept / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(home.root / name, kept / name)
    search.discard(home.db / search.FILE)
    for name in names:
        shutil.move(staged.root / name, home.root / name)
    return str(kept) if kept.exists() else None


def _wind_up(home: Home) -> list[int]:
    """The runs that were under way fail, as after a crash, and their changes are committed or held."""
    try:
        app = App.open(home.root).acting_as(DISPATCHER)
    except ArcError:
        # With arc.toml mended, the next tick does the same.
        return []
    with closing(app.db):
        return [task.id for task in record.recover(app)]
