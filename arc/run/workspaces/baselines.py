"""The files as they were before a run. Stored with its cycle, so a crashed run's changes can be found too."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from arc import marks
from arc.access import sandbox
from arc.access.place import Place
from arc.app import App
from arc.changes import commits, kept
from arc.changes.git import Baseline, Change, GitError
from arc.changes.git.command import Git, file_errors
from arc.changes.loose import Loose
from arc.errors import ArcError
from arc.home import IDENTITY_FILES
from arc.run.workspaces import slots, unwatched
from arc.run.workspaces.kinds import Kind, Use, Workdir
from arc.store import changesets
from arc.store.baseline import CycleBaseline
from arc.store.tasks import Task
from arc.tasks import hosted

# Only a shell outside the sandbox can reach these. Otherwise a change to them during a run is the owner's.
GUARDED = (*IDENTITY_FILES, "arc.toml")
# Beyond this many files git is quicker than looking at each.
MAX_MARKED_FILES = 300
_GIT_STATE = (".git", ".git/index", ".git/logs/HEAD", ".git/info/exclude", ".gitignore")

Marks = dict[str, marks.Mark]


class _Taken(NamedTuple):
    marks: Marks
    baseline: dict[str, Any]
    by_model: bool


class Baselines:
    """Remembers the last baseline of each repository, so that runs which change nothing need no git.

    The copies that go with a baseline are in a slot, which is kept until `close`.
    """

    def __init__(self) -> None:
        self._last: dict[Path, _Taken] = {}
        self._slot: slots.Slot | None = None

    def take(self, app: App, scopes: dict[str, list[str]], *, by_model: bool) -> CycleBaseline:
        """Note the files in `scopes`. A repository that git fails on is reported, and left out."""
        taken = {}
        for name, scope in scopes.items():
            try:
                with file_errors():
                    taken[name] = self._baseline(app, name, scope, by_model)
            except GitError as error:
                commits.report_git_trouble(app, name, error)
        spares = self._slot.name if taken and self._slot else None
        return CycleBaseline(taken, spares, by_model)

    def _folder(self, app: App, name: str) -> Path:
        """Clear a folder of this name in the slot, and give its path."""
        if self._slot is None:
            self._slot = slots.take(app, "in-place")
            self._slot.empty()
        folder = self._slot.state / name
        kept.remove(folder)
        return folder

    def _baseline(self, app: App, name: str, scope: list[str], by_model: bool) -> dict[str, Any]:
        repo = commits.repository(app, name)
        now = _marks(repo.root, scope)
        last = self._last.pop(repo.root, None)
        if last and (last.marks, last.by_model) == (now, by_model):
            self._last[repo.root] = last
            return last.baseline
        is_settled = now is not None and not marks.seconds_to_settle(list(now.values()))
        folder = self._folder(app, slots.stem_for(app, repo.root))
        baseline = repo.baseline(scope, app.masker.holds_secret, folder / "uncommitted")
        # An owner's script does with ignored files as it likes: they are often its logs and its state.
        unwatched.note(repo.root, baseline, folder / "unwatched", ignored_too=by_model, leave=app.home.db)
        if not changesets.in_state(app.db, "owed"):
            commits.report_git_works(app, name)
        if now and is_settled:
            self._last[repo.root] = _Taken(now, baseline.to_json(), by_model)
        return baseline.to_json()

    def show_git(self, app: App, task: Task, scopes: dict[str, list[str]], place: Place) -> None:
        """Let git work in the sandbox, in the repository where the run works. It is no loss if it can't."""
        from arc.run.workspaces import git_data

        project = next(filter(None, scopes), "")
        if not project and (task.repo or place.folder):
            return  # It works in a tree, which has git data of its own.
        inside = scopes[project][0] if project else "."
        with suppress(GitError, OSError):
            git = Git(commits.repository(app, project).root)
            git_data.in_place(app, git, inside, self._folder(app, "git"), place)

    def changes_since(
        self, app: App, name: str, stored: dict[str, Any], copies: Path
    ) -> tuple[list[Change], list[Loose]]:
        """What git can commit, and what it doesn't watch. The earlier versions of that go into `copies`."""
        repo, baseline = commits.repository(app, name), Baseline.from_json(stored)
        last = self._last.get(repo.root)
        if last and last.baseline == stored and last.marks == _marks(repo.root, baseline.scope):
            return [], []
        changes = repo.changes_since(baseline, app.masker.holds_secret)
        if baseline.spares is None:
            return changes, []
        with file_errors():
            loose = unwatched.changed(repo.root, Path(baseline.spares).with_name("unwatched"), copies)
        committed = {change.path for change in changes}
        return changes, [each for each in loose if each.path not in committed]

    def close(self, app: App) -> None:
        if self._slot:
            with suppress(ArcError, OSError):
                if self._slot.name not in slots.unsettled(app):
                    self._slot.empty()
            self._slot.unlock()


def scopes(app: App, task: Task, kind: Kind, workdir: Workdir | None, by_model: bool) -> dict[str, list[str]]:
    """For each repository that the run uses in place ('' is the home), the paths whose changes are the run's."""
    found = {}
    if kind.home is Use.IN_PLACE:
        unconfined = by_model and hosted.has_shell(app, task) and not sandbox.available()
        found[""] = [*app.settings.dispatch.commit, *(GUARDED if unconfined else ())]
    if workdir and kind.project is Use.IN_PLACE:
        name = "" if workdir.is_in_home else str(workdir.git.root)
        found.setdefault(name, []).append(workdir.inside)
    return found


def _marks(root: Path, scope: list[str]) -> Marks | None:
    """The marks of the files in `scope`. None if there are too many, or git keeps its state elsewhere."""
    top = f"{root}/"
    found = {name: marks.mark(top + name) for name in _GIT_STATE}
    pending = list(scope)
    while pending and len(found) < MAX_MARKED_FILES and found[".git/logs/HEAD"]:
        name = pending.pop()
        found[name] = marks.mark(top + name, follow=False)
        if found[name] and os.path.isdir(top + name):
            try:
                pending += [f"{name}/{entry}" for entry in os.listdir(top + name)]
            except OSError:
                return None
    return None if pending else found
