"""Clearing away idle workspaces, expired copies and the branches of decided changes; and what they all take."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arc import clock
from arc.app import App
from arc.changes import branches, decisions, kept, repositories
from arc.changes.git import GitError, Repo, named_branch
from arc.changes.git.command import Git
from arc.changes.git.transaction import transaction
from arc.home import TREES
from arc.run.workspaces import git_data, slots
from arc.store import changesets, cycles, journal, tasks
from arc.store.changesets import ON_BRANCH, Changeset


class Stored(NamedTuple):
    path: Path
    why: str
    bytes: int
    # Whether it stays until the owner removes it.
    for_owner: bool = False


def clear_away(app: App) -> None:
    """Clear away what has expired, which is safe beside any run. What can't be cleared now is tried next time."""
    cutoff = clock.stamp_in(-app.settings.dispatch.keep_workspaces)
    for name in _slot_names(app):
        with suppress(OSError, GitError):
            _clear_slot(app, slots.Slot(app.home, name), cutoff)
    for folder in _entries(app.home.origin / kept.KEPT):
        with suppress(OSError):
            _clear_kept(app, folder, cutoff)
    for changeset in changesets.in_state(app.db, "held"):
        with suppress(GitError):
            _notice_merge(app, changeset)
    decided = clock.stamp_in(-app.settings.dispatch.keep_branches)
    for changeset in changesets.to_clear(app.db):
        history = journal.about(app.db, "changeset", changeset.id)
        if all(entry.timestamp <= decided for entry in history):
            with suppress(GitError):
                _clear_branch(app, changeset)


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _slot_names(app: App) -> list[str]:
    folders = [*_entries(app.home.origin / TREES), *_entries(app.home.origin / slots.STATE)]
    return sorted({each.name for each in folders if each.is_dir() and not each.name.startswith(".")})


def _clear_slot(app: App, slot: slots.Slot, cutoff: str) -> None:
    if not slot.lock():
        return
    try:
        idle = slot.read("idle")
        if slot.name in slots.unsettled(app) or (slot.read("stranded") and slot.root.exists()):
            return
        if idle is None and (slot.root / ".git").is_file():
            # A linked work tree of release f3d54ee, which emptied it before each task.
            age = clock.now().timestamp() - (slot.root / ".git").stat().st_mtime
            if age > app.settings.dispatch.keep_workspaces:
                Repo(app.home.origin).run("worktree", "remove", "--force", "--force", str(slot.root))
        elif idle is None or idle["since"] <= cutoff:
            slot.empty()
    finally:
        slot.unlock()


def _clear_kept(app: App, folder: Path, cutoff: str) -> None:
    number = folder.name.rpartition("-")[2]
    cycle = cycles.get(app.db, int(number)) if number.isdecimal() else None
    if cycle is None or cycle.ended_at is None or cycle.ended_at > cutoff:
        return
    if any(each.state in ("owed", "held") for each in changesets.of_task(app.db, cycle.task_id)):
        return
    for part in _entries(folder):
        kept.remove(part / kept.IGNORED)
        kept.remove(part / kept.BEFORE)
        with suppress(OSError):
            part.rmdir()
    folder.rmdir()


def _notice_merge(app: App, changeset: Changeset) -> None:
    """A branch that the owner has merged by hand, or through a pull request, waits no longer."""
    if changeset.hold == ON_BRANCH and (bases := branches.bases_with(changeset)):
        with app.db.transaction():
            if changesets.get(app.db, changeset.id) == changeset:
                decisions.note_merged(app, [changeset], changeset.sha, f"found merged in {bases[0]}")


def _clear_branch(app: App, changeset: Changeset) -> None:
    git, name = Git(Path(changeset.repository or app.home.origin)), changeset.branch or ""
    if changeset.hold == ON_BRANCH and _is_in_use(app, changeset):
        return
    tip = git.resolve(f"refs/heads/{name}")
    if tip and named_branch.checkout_of(git, name):
        return
    if tip and _is_only_arcs(git, changeset, tip):
        with transaction(git) as current:
            current.move(f"refs/heads/{name}", tip, None)
        app.record("changeset", changeset.id, "clear", f"Task #{changeset.task_id}: deleted {name}, at {tip}")
    changesets.update(app.db, changeset.id, work={**(changeset.work or {}), "cleared": True})


def _is_in_use(app: App, changeset: Changeset) -> bool:
    """The branch goes with the thread's last changeset on it, once no turn is open and nothing on it waits."""
    task = tasks.get(app.db, changeset.task_id)
    assert task is not None
    same = [
        each for each in changesets.on_branches(app.db, task.thread_id) if each.branch == changeset.branch
    ]
    if any(each.state in ("owed", "held") for each in same):
        return True
    if changeset.id != same[-1].id:
        return "cleared" not in same[-1].work
    return any(turn.status in tasks.OPEN for turn in tasks.turns(app.db, task.thread_id, 100))


def _is_only_arcs(git: Git, changeset: Changeset, tip: str) -> bool:
    """Whether deleting the branch would lose no commit of the owner's."""
    name = changeset.branch or ""
    others = ("--not", f"--exclude={name}", "--branches", "--remotes", "--tags", "--glob=refs/arc/*")
    not_arcs = ("--invert-grep", "--grep=^Arc-Change: ")
    return not git.line("rev-list", "-1", *not_arcs, tip, *others, "--")


def stored(app: App) -> Iterator[Stored]:
    """All that lies in .workers/, with the reason."""
    home, busy = app.home.origin, slots.unsettled(app)
    for name in _slot_names(app):
        slot = slots.Slot(app.home, name)
        size = kept.size(slot.root) + kept.size(slot.state)
        if slot.read("stranded"):
            yield Stored(slot.root, "work that git could not store", size, for_owner=True)
        elif name in busy:
            yield Stored(slot.root, "workspaces of runs", size)
        elif os.path.lexists(slot.root):
            yield Stored(slot.root, "idle workspaces, for the next task", size)
    for folder in _entries(home / kept.KEPT):
        if any(folder.glob(f"*/{kept.UNSTORED}")):
            yield Stored(folder, "files that git could not store", kept.size(folder), for_owner=True)
        else:
            yield Stored(folder, "runs' ignored files and copies for undo", kept.size(folder))
    for folder in _entries(home / repositories.CLONES):
        yield Stored(folder, "clones, with their tasks' branches", kept.size(folder))
    if (history := home / git_data.HISTORY).exists():
        yield Stored(history, "copies of the home's history for runs", kept.size(history))
