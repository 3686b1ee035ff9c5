"""A repository's files in a folder of the run's own: the one mechanism behind every kind of isolation."""

import os
import time
from collections.abc import Iterable
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from arc import clock, marks
from arc.changes import kept
from arc.changes.git import GitError, checkout, worktree
from arc.changes.git.checkout import Differences
from arc.changes.git.command import Git
from arc.changes.git.elsewhere import Elsewhere
from arc.changes.git.records import parents
from arc.run.workspaces.manifest import Manifest
from arc.run.workspaces.slots import Slot
from arc.store.baseline import TreeFacts


class Survey(NamedTuple):
    """A tree as its run left it."""

    differences: Differences
    # What git does not report: every folder, the empty ones, and each .git below the top.
    folders: list[str]
    empty: list[str]
    git_folders: list[str]


class Tree:
    """The files of the repository `source` in a slot: checked out, handed to a run, and put back for the next."""

    def __init__(self, slot: Slot, source: Git, facts: TreeFacts) -> None:
        self.slot, self.root, self.facts = slot, slot.root, facts
        self.git = Elsewhere(source, slot.root, slot.state / "index")
        self.copies, self.caches = slot.state / "copies", slot.state / "caches"
        self.manifest = Manifest()
        self._survey: Survey | None = None
        self._is_stranded = False

    def open(self, commit: str | None, setup: str = "") -> None:
        """Check `commit` out, over the last run's files if those were left in order.

        What `setup` installed for that run stays, so that it has less to do.
        """
        idle = self.slot.read("idle")
        self.slot.forget("idle")
        if (
            idle
            and idle["source"] == str(self.git.source.root)
            and idle["folders"] == self._folder_times(idle["folders"])
        ):
            self.facts.commit, self.manifest.installed = idle["commit"], idle["installed"]
            if idle["setup"] != setup:
                self._uninstall()
        else:
            self.slot.empty()
            self.root.mkdir()
            self.slot.state.mkdir()
        self.facts.setup = setup
        self.switch(commit)

    def switch(self, commit: str | None) -> None:
        if commit != self.facts.commit or not self.git.index.exists():
            checkout.switch(self.git, commit, self.slot.descriptors)
            self.facts.commit = commit

    def _uninstall(self) -> None:
        for path in self.manifest.installed:
            self._remove(path)
        self.manifest.installed = []
        kept.remove(self.caches)

    def start_afresh(self) -> None:
        """Remove all that a setup has left."""
        found = checkout.differences(self.git)
        for path in (*found.modes, *found.ignored, *found.nested):
            self._remove(path)
        checkout.restore(self.git, found.committed)
        self.manifest.installed = []

    def hand_over(self, *, after_setup: bool = False) -> None:
        """Give the tree to the run: from now on, whatever changes in it is the run's work."""
        if after_setup:
            found = checkout.differences(self.git)
            self.manifest.installed = [*found.ignored, *found.nested]
            self.manifest.listings = {path: self._listing(path) for path in self.manifest.installed}
            self.manifest.stamps = {path: self.stamp(path) for path in found.modes}
            # The file system's clock is coarse, and the setup's last write must lie before the run's first.
            time.sleep(marks.FINE_NANOSECONDS / 1e9)
        self.slot.write("began", None)
        self.manifest.ready_ns = (self.slot.state / "began.json").stat().st_mtime_ns
        self.slot.write("manifest", asdict(self.manifest))

    def submodule(self, path: str, source: Git) -> Elsewhere:
        number = list(self.manifest.submodules).index(path)
        return Elsewhere(source, self.root / path, self.slot.state / f"index-{number}")

    def survey(self) -> Survey | None:
        """Look the tree over once the run has ended, and open up locked folders. None if the run never got it."""
        self.manifest = Manifest(**(self.slot.read("manifest") or {}))
        if not self.manifest.ready_ns:
            return None
        if not (self.root.is_dir() and self.git.index.exists()):
            raise GitError(f"{self.root} is gone.")
        passed = {*self.manifest.installed, *self.manifest.submodules, ".git"}
        top, pending = f"{self.root}/", [""]
        folders, empty, git_folders = [], [], []
        while pending:
            folder = pending.pop()
            kept.unlock(top + folder)
            with os.scandir(top + folder) as listing:
                entries = list(listing)
            folders.append(folder)
            if not entries:
                empty.append(folder)
            for entry in [each for each in entries if not each.is_file() or each.name == ".git"]:
                path = folder + entry.name
                if path in passed:
                    continue
                if entry.name == ".git":
                    git_folders.append(path)
                elif entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")
                elif not entry.is_symlink():
                    os.unlink(entry.path)  # A pipe or a socket, which has no content.
        self._survey = Survey(checkout.differences(self.git), folders, empty, git_folders)
        return self._survey

    def abandon(self) -> None:
        """Give up a tree that git failed on. If its files are still there, they are left for the owner."""
        self._survey, self._is_stranded = None, self.root.exists()
        if self._is_stranded:
            self.slot.write("stranded", True)

    def close(self, *, reusable: bool) -> None:
        """Put the files back as the commit has them. Call only once the work is stored.

        `reusable`: whether the next run may have what the setup installed.
        """
        if self._is_stranded:
            return
        survey, manifest = self._survey, self.manifest
        if survey is None:
            self.slot.empty()
            return
        found = survey.differences
        staying = [path for path in manifest.installed if reusable and not self._changed_in_run(path)]
        going = {*found.modes, *found.ignored, *found.nested, *manifest.links, *manifest.submodules}
        for path in sorted(going.union(manifest.installed, [".git"]) - set(staying)):
            self._remove(path)
        for path in [*(path for path in going if "/" in path), *(f"{folder}." for folder in survey.empty)]:
            self._remove_empty_parents(path)
        checkout.restore(self.git, found.committed)
        for name in ("copies", "manifest.json", *(f"index-{n}" for n in range(len(manifest.submodules)))):
            kept.remove(self.slot.state / name)
        if not reusable:
            kept.remove(self.caches)
        idle = {"source": str(self.git.source.root), "commit": self.facts.commit, "setup": self.facts.setup}
        times = self._folder_times(survey.folders)
        self.slot.write("idle", {**idle, "installed": staying, "folders": times, "since": clock.stamp()})

    def _folder_times(self, folders: Iterable[str]) -> dict[str, int | None]:
        """When each folder last changed, which shows if a file came, went or was replaced while the tree was idle."""
        found = {folder: marks.mark(f"{self.root}/{folder}") for folder in folders}
        return {folder: mark and mark[0] for folder, mark in found.items()}

    def _changed_in_run(self, path: str) -> bool:
        """Whether the run changed this installed path, which the next run then must not get. New caches are removed."""
        pending = [str(self.root / path)]
        while pending:
            each = pending.pop()
            mark = marks.mark(each, follow=False)
            if os.path.basename(each) == "__pycache__":
                if mark and mark[0] >= self.manifest.ready_ns:
                    kept.remove(Path(each))
            elif os.path.isdir(each) and not os.path.islink(each) and os.access(each, os.R_OK):
                names = os.listdir(each)
                if mark and mark[0] >= self.manifest.ready_ns and "__pycache__" not in names:
                    return True
                pending += [f"{each}/{name}" for name in names]
            elif mark is None or mark[0] >= self.manifest.ready_ns:
                return True
        # A new cache changes its folder's time too, so there the time can't show that a file was deleted.
        return self._listing(path) != self.manifest.listings.get(path)

    def _listing(self, path: str) -> str:
        """A digest of the names below `path`, without Python's caches."""
        digest = sha256()
        for folder, folders, files in os.walk(self.root / path):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            digest.update(os.fsencode("\0".join([folder, *folders, *sorted(files), ""])))
        return digest.hexdigest()

    def _remove(self, path: str) -> None:
        if not any((self.root / folder).is_symlink() for folder in parents(path)):
            kept.remove(self.root / path)

    def _remove_empty_parents(self, path: str) -> None:
        folders = list(parents(path))
        if not any((self.root / folder).is_symlink() for folder in folders):
            for folder in folders:
                try:
                    (self.root / folder).rmdir()
                except FileNotFoundError:
                    continue
                except OSError:
                    return

    def stamp(self, path: str) -> str:
        return worktree.stamp(worktree.look(self.root, path))
