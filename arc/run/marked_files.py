"""Marking the files that a marked run leaves in place, so that a run which reads them is marked too."""

import os
from collections.abc import Iterator
from pathlib import Path

from arc.access import confinement, known_addresses, marking
from arc.app import App
from arc.changes.git import Repo
from arc.store.tasks import Task


def find(app: App, task: Task, began_ns: int) -> list[str]:
    """The files that a marked run wrote, in the home as it saw it. Their times tell: git may fail, or ignore them."""
    if not marking.is_marked(app, task):
        return []
    folders = [app.home.root / name for name in confinement.OPEN_FOLDERS]
    if task.workdir and Repo.containing(Path(task.workdir)) is None:
        folders.append(Path(task.workdir))
    # The files of a renamed folder keep their times, and their names.
    moved = {path.name for path in marking.marked_files(app) if _may_have_moved(path, folders, began_ns)}
    files = (path for folder in folders for path in _files(folder) if not path.is_relative_to(app.home.db))
    return [
        marking.key_of(app, path)
        for path in files
        if _has_changed(path, began_ns) or (path.name in moved and _may_have_moved(path, folders, began_ns))
    ]


def _has_changed(path: Path, began_ns: int) -> bool:
    return not path.exists() or path.stat().st_ctime_ns >= began_ns


def _may_have_moved(path: Path, tops: list[Path], began_ns: int) -> bool:
    """Whether a folder on the way to `path` is gone, or may not be the one that had its name before."""
    below = (each for each in path.parents if any(top in each.parents for top in tops))
    return any(_has_changed(folder, began_ns) for folder in below)


def store(app: App, task: Task, paths: list[str]) -> None:
    """Mark the files, in the transaction that ends the run."""
    marking.mark_files(app, task, paths)
    if marking.is_marked(app, task):
        known_addresses.forget_old(app)


def _files(top: Path) -> Iterator[Path]:
    for folder, _, names in os.walk(top):
        for path in (Path(folder, name) for name in names):
            if path.is_file() and not path.is_symlink():
                yield path
