"""Showing in a tree what the owner has beyond the last commit: small edits as copies, the rest as links."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from arc.changes import kept
from arc.changes.git import snapshot, spares, worktree
from arc.changes.git.command import Git
from arc.home import TREES
from arc.run.workspaces.by_products import is_cache
from arc.run.workspaces.manifest import Manifest

COPIED_BYTES = 50 * 1024 * 1024
# An ignored folder with more entries than this is linked as a whole.
MOST_LINKS = 5000


class Mirror:
    """Shows the owner's files in the tree at `root`, and notes in `manifest` what it has put there.

    `own` are the top folders that the run works in. Any other that git doesn't have, like inbox/, is one link.
    With `whole`, an ignored folder is one link too. Otherwise it is made anew, so that a build can add to it.
    """

    def __init__(self, owner: Git, root: Path, own: set[str] | None, *, whole: bool) -> None:
        self._owner, self._root, self._own, self._whole = owner, root, own, whole
        self.manifest = Manifest()

    def show(self, scope: str, status: snapshot.Status, copies: Path, never: set[str]) -> None:
        """Add what the owner has in `scope`, but for the top names in `never`. `copies` gets a spare of each copy."""
        source, special = self._owner.root, snapshot.special_files(self._owner, [scope])
        linked = set(never) | {TREES, ".git"}
        others = set() if self._own is None else set(os.listdir(source)) - linked - self._own
        for name in others:
            if not os.path.lexists(self._root / name):
                self._link(name)
                linked.add(name)
        unwatched = [path for path in special.unwatched if os.path.lexists(source / path)]
        self._copy([path for path in {*status.dirty, *unwatched} if _top(path) not in linked], copies)
        for path in special.links:
            if path not in self.manifest.stamps and self._leads_out(path):
                self._link(path)
        for path in special.submodules:
            self._link(path)
        for path in sorted(status.skipped):
            if _top(path) not in linked and not is_cache(source / path):
                self._show_ignored(path)
        untracked = self._owner.fields(
            "ls-files", "-z", "--others", "--directory", "--exclude-standard", "--", scope
        )
        for path in (each.rstrip("/") for each in untracked if each.endswith("/")):
            if _top(path) not in linked and worktree.is_reachable(self._root, path):
                (self._root / path).mkdir(parents=True, exist_ok=True)

    def _copy(self, paths: list[str], copies: Path) -> None:
        files = spares.make(self._owner.root, paths, copies, COPIED_BYTES)
        # The deleted come first, since a folder may have taken a file's name.
        for path, blob in sorted(files.items(), key=lambda item: item[1] is not None):
            if blob and (blob.refused != spares.COPIED or self._leads_out(path)):
                self._link(path)
            elif worktree.is_reachable(self._root, path):
                if blob or worktree.look(self._root, path):
                    kept.remove(self._root / path)
                if blob:
                    (self._root / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(copies / path, self._root / path, follow_symlinks=False)
                self.manifest.stamps[path] = worktree.stamp(worktree.look(self._root, path))
                self.manifest.uncommitted[path] = blob and list(blob)

    def _show_ignored(self, path: str) -> None:
        source = self._owner.root / path
        if source.is_symlink():
            self._link(path, None if self._leads_out(path) else os.readlink(source))
            return
        names = os.listdir(source) if source.is_dir() and os.access(source, os.R_OK) else None
        if self._whole or names is None or ".git" in names or len(names) > MOST_LINKS:
            self._link(path)
        elif worktree.is_reachable(self._root, path):
            (self._root / path).mkdir(parents=True, exist_ok=True)
            self.manifest.links.append(path)
            for name in names:
                # npm links a project's own packages into node_modules, and they must lead to the run's code.
                if (source / name).is_symlink() or name.startswith("@"):
                    self._show_ignored(f"{path}/{name}")
                elif not is_cache(source / name):
                    self._link(f"{path}/{name}")

    def _link(self, path: str, target: str | None = None) -> None:
        if worktree.is_reachable(self._root, path):
            kept.remove(self._root / path)
            (self._root / path).parent.mkdir(parents=True, exist_ok=True)
            (self._root / path).symlink_to(target or self._owner.root / path)
            self.manifest.links.append(path)

    def _leads_out(self, path: str) -> bool:
        """Whether it is a link that would lead somewhere else from the tree."""
        link = self._owner.root / path
        if not link.is_symlink():
            return False
        target = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(link)))
        return os.path.isabs(target) or _top(target) == ".."


def _top(path: str) -> str:
    return path.partition("/")[0]


def python_variables(owners: Path, copy: Path, project: Path) -> dict[str, str]:
    """An editable install in the owner's environment imports the owner's code. These put the run's before it."""
    environments = [file.parent for top in {owners, project} for file in top.glob("*/pyvenv.cfg")]
    if not environments:
        return {}
    named = {Path(os.path.realpath(path)) for each in environments for path in _editable_paths(each)}
    inside = [path for path in sorted(named) if path.is_relative_to(owners)]
    mapped = [str(copy / path.relative_to(owners)) for path in inside]
    # uv would otherwise point the owner's environment at the copy.
    return {"UV_NO_SYNC": "1", **({"PYTHONPATH": os.pathsep.join(mapped)} if mapped else {})}


def _editable_paths(environment: Path) -> Iterator[str]:
    for packages in environment.glob("lib/python*/site-packages"):
        for file in packages.glob("*.pth"):
            yield from (line for line in os.fsdecode(file.read_bytes()).splitlines() if line.startswith("/"))
        for file in packages.glob("__editable__*finder.py"):
            mapping = re.search(r"^MAPPING.*", os.fsdecode(file.read_bytes()), re.MULTILINE)
            yield from map(os.path.dirname, re.findall(r"'(/[^']*)'", mapping[0] if mapping else ""))
