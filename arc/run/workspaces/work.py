"""Telling a run's work in a tree from what Arc, the owner or a setup had put there."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from arc.changes.git import Blob, Change, checkout, intake, spares, worktree
from arc.changes.git.checkout import Differences
from arc.changes.git.command import Git
from arc.changes.git.records import Files, Refuse, parents
from arc.run.workspaces.by_products import is_by_product
from arc.run.workspaces.tree import Tree


class Work(NamedTuple):
    """What a run left in a tree."""

    changes: list[Change]
    # Files and folders that git ignores, and those that it can't store, each with the reason.
    ignored: list[str]
    unstored: dict[str, str]


def left_in(tree: Tree, refuse: Refuse) -> Work:
    """The run's work, once its processes have ended. Nothing is moved, so after a crash it gives the same."""
    survey = tree.survey()
    if survey is None:
        return Work([], [], {})
    found = survey.differences
    changes = _changes(tree, found, refuse)
    nested = _runs_own(tree, [*found.nested, *survey.git_folders])
    unstored = dict.fromkeys(nested, "it is a repository of its own")
    unstored |= dict.fromkeys(_in_submodules(tree), "it is in a submodule")
    return Work(changes, list(_runs_own(tree, found.ignored)), unstored)


def _changes(tree: Tree, found: Differences, refuse: Refuse) -> list[Change]:
    stamps, uncommitted, links = tree.manifest.stamps, tree.manifest.uncommitted, set(tree.manifest.links)
    touched = {
        path: mode
        for path, mode in (dict.fromkeys(stamps, "") | found.modes).items()
        if stamps.get(path) != tree.stamp(path) and not (path in links and _is_only_a_link(tree.root / path))
    }
    before: Files = {path: found.committed.get(path) for path in touched}
    for path in touched.keys() & uncommitted.keys():
        fields: Any = uncommitted[path]
        before[path] = Blob(*fields) if fields else None
    # What the setup changed and the run put back is as the commit has it.
    modes = {path: mode for path, mode in touched.items() if path in found.modes or path in uncommitted}
    before = spares.store(tree.git.source, before, tree.copies, refuse)
    after = intake.record(tree.git, modes, refuse)
    changes = (Change(path, before[path], after[path], tree.facts.commit) for path in sorted(modes))
    return [change for change in changes if change.before != change.after]


def _is_only_a_link(path: Path) -> bool:
    return path.is_symlink() or not path.is_file()


def _runs_own(tree: Tree, paths: list[str]) -> Iterator[str]:
    """The parts of `paths` that were not there when the run began."""
    links = set(tree.manifest.links)
    given = {*tree.manifest.installed, *tree.manifest.stamps, *tree.manifest.submodules}
    pending = list(paths)
    while pending:
        path = pending.pop()
        place = tree.root / path
        if path in given or not given.isdisjoint(parents(path)) or (path in links and place.is_symlink()):
            continue
        if path in links and place.is_dir() and not is_by_product(place):
            pending += [f"{path}/{name}" for name in os.listdir(place)]
        elif path not in links or place.is_file():
            yield path


def _in_submodules(tree: Tree) -> Iterator[str]:
    for path, source in tree.manifest.submodules.items():
        if (tree.root / path).is_dir() and not (tree.root / path).is_symlink():
            for name in checkout.differences(tree.submodule(path, Git(Path(source)))).modes:
                found = worktree.look(tree.root, f"{path}/{name}")
                if found and found.st_ctime_ns >= tree.manifest.ready_ns:
                    yield f"{path}/{name}"
