"""The kinds of workspace, and which of them a task gets. docs/workspaces.md has the same table in words."""

import os
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from arc.access import marking
from arc.app import App
from arc.changes.git import Repo
from arc.changes.git.command import Git
from arc.store.tasks import Task


class Use(Enum):
    """How a run has a repository."""

    # The owner's own files. The changes are committed there.
    IN_PLACE = auto()
    # A tree with a copy of them. The changes land when the run ends.
    APART = auto()
    # The same, but the changes wait for the owner, whose files the run can't write.
    HELD = auto()
    # A tree of the task's branch. The changes are added to that.
    BRANCH = auto()
    # There is no --workdir that git has. If there is another, the run works in it as it is.
    NO_GIT = auto()


class Kind(NamedTuple):
    """`project` is the task's --workdir or --repo."""

    home: Use
    project: Use


class Workdir(NamedTuple):
    """A task's --workdir, as a place in a git repository."""

    git: Git
    # The way from the repository's top to there.
    inside: str
    is_in_home: bool
    is_workflows: bool

    @classmethod
    def of(cls, app: App, task: Task) -> "Workdir | None":
        repo = Repo.containing(Path(task.workdir)) if task.workdir else None
        if repo is None:
            return None
        inside = os.path.relpath(task.workdir or "", repo.root)
        return cls(Git(repo.root), inside, repo.root == app.home.root, is_workflows(app, task))

    def is_ignored(self) -> bool:
        if self.inside == ".":
            return False
        asked = self.git.attempt(
            "check-ignore", "--quiet", "--", self.inside, env={"GIT_LITERAL_PATHSPECS": "0"}
        )
        return asked.returncode == 0


def choose(app: App, task: Task, workdir: Workdir | None, *, beside_others: bool) -> Kind:
    """The first line that fits decides. `beside_others`: other runs may be under way in the same home."""
    home = _use_of_home(app, task, beside_others)
    if task.repo:
        return Kind(home, Use.BRANCH)
    if workdir is None:
        return Kind(home, Use.NO_GIT)
    if home is Use.HELD:
        return Kind(home, Use.HELD)
    if marking.is_marked(app, task) and not workdir.is_workflows:
        return Kind(Use.APART if workdir.is_in_home else home, Use.HELD)
    # No tree would have the files of an ignored --workdir.
    if beside_others and workdir.is_ignored():
        return Kind(home, Use.NO_GIT)
    return Kind(home, home)


def _use_of_home(app: App, task: Task, beside_others: bool) -> Use:
    if task.untrusted or task.review:
        return Use.HELD
    if beside_others or (task.source.startswith("workflow:") and Repo.at(app.home.root)):
        return Use.APART
    return Use.IN_PLACE


def is_workflows(app: App, task: Task) -> bool:
    """Whether the task's --workdir is a workflow's checkout, whose branch waits for the owner as a whole."""
    return task.workdir is not None and Path(task.workdir).parent == app.home.origin / "worktrees"
