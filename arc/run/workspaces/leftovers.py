"""What a run left in a tree that no commit will carry. It goes where the run would have left it, or is kept."""

import filecmp
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from arc.changes import kept
from arc.changes.git import Change, worktree
from arc.run.workspaces.by_products import is_by_product, is_cache
from arc.run.workspaces.tree import Tree
from arc.run.workspaces.work import Work
from arc.text import one_line

_NAMED = 10


class Said(NamedTuple):
    notes: list[str]
    # Whether the owner is told at once.
    urgent: bool


def settle(
    tree: Tree,
    work: Work,
    uncommitted: list[Change],
    lands: Callable[[str], bool],
    folder: Path,
    task_id: int,
) -> Said:
    """Bring each leftover to the owner's files if it `lands`, and otherwise keep it in `folder`.

    `uncommitted` are changes that git could take, but that lie outside the folders that Arc commits.
    It can be called again after a crash: a file that `work.left_in` would miss if it were gone is only copied.
    """
    reasons = {change.path: change.refused for change in work.changes if change.refused}
    reasons |= work.unstored
    overtaken, aside = [], {}
    for path in sorted({*reasons, *work.ignored, *(change.path for change in uncommitted)}):
        source = tree.root / path
        if is_cache(source):
            continue
        if lands(path) and worktree.is_reachable(tree.git.source.root, path):
            if not _bring(tree, path, task_id):
                overtaken.append(path)
        elif path in reasons and os.path.lexists(source):
            _hand(source, folder / kept.UNSTORED / path)
            aside[path] = reasons[path]
        elif os.path.lexists(source) and not is_by_product(source):
            _hand(source, folder / kept.IGNORED / path)
    notes = [
        f"{path} changed during its run, so its own version is {path}.task-{task_id}" for path in overtaken
    ]
    notes += [f"{path} is in no commit, because {why}" for path, why in aside.items()]
    notes = [one_line(note, 300) for note in notes[:_NAMED]]
    for path in aside:
        if len(notes) < 2 * _NAMED:
            notes.append(f"It is kept at {folder / kept.UNSTORED / path}")
    if not aside and (folder / kept.UNSTORED).exists():
        notes.append(f"What git could not store is kept in {folder / kept.UNSTORED}")
    urgent = bool(notes)
    if (folder / kept.IGNORED).exists():
        notes.append(f"The files that git ignores are kept for a while in {folder / kept.IGNORED}")
    return Said(notes, urgent)


def _bring(tree: Tree, path: str, task_id: int) -> bool:
    """Put the run's version in the owner's files. False if theirs has changed meanwhile, so that it went beside it."""
    source, target = tree.root / path, tree.git.source.root / path
    taken = os.path.lexists(target) and (
        _is_folder(target) or target.lstat().st_ctime_ns > tree.manifest.ready_ns
    )
    if not os.path.lexists(source):
        if not taken and worktree.look(tree.git.source.root, path):
            target.unlink()
    elif _is_folder(source) and _is_folder(target) and ".git" not in os.listdir(source):
        results = [_bring(tree, f"{path}/{name}", task_id) for name in os.listdir(source)]
        return all(results)
    elif not (source.is_file() and target.is_file() and filecmp.cmp(source, target, shallow=False)):
        _hand(source, Path(f"{target}.task-{task_id}") if taken else target)
        return not taken
    return True


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _hand(source: Path, target: Path) -> None:
    (kept.move if _is_folder(source) else kept.copy)(source, target)
