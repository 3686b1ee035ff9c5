"""The branch of a --repo task. Each run adds one commit, and approving merges all that are not merged yet.

Such a changeset's `work` names its `branch` and the `base`. Its `line` is shared by the runs that build on each
other, from the commit `start` until a merge.
"""

from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from arc.app import App
from arc.changes import repositories
from arc.changes.git import Change, GitError, named_branch, objects
from arc.changes.git.command import Git
from arc.changes.git.landing import Landing, key_of
from arc.changes.git.transaction import transaction
from arc.errors import ArcError, WaitError
from arc.store import changesets, outbox, tasks
from arc.store.baseline import TreeFacts
from arc.store.changesets import Changeset
from arc.store.tasks import Task


class Added(NamedTuple):
    # None if the run changed nothing.
    sha: str | None
    branch: str


def git_of(changeset: Changeset) -> Git:
    return Git(Path(changeset.repository))


def of_task(app: App, task: Task) -> list[Changeset]:
    """What the task's thread has put on the task's branch, oldest first."""
    return [each for each in changesets.on_branches(app.db, task.thread_id) if each.branch == task.branch]


def line_of(app: App, task: Task) -> list[Changeset]:
    """The runs whose work a merge of the task's branch would bring, with those that changed nothing."""
    own = of_task(app, task)
    if not own:
        return []
    thread = changesets.on_branches(app.db, task.thread_id)
    line = [each for each in thread if each.work["line"] == own[-1].work["line"] and each.id <= own[-1].id]
    merged = max((each.id for each in line if "merged" in each.work), default=0)
    return [each for each in line if each.id > merged]


def tip_to_continue(app: App, task: Task, git: Git) -> str | None:
    """The tip of the task's branch. None for a thread's first run: a branch of that name is then somebody else's."""
    own = changesets.on_branches(app.db, task.thread_id)
    if any(each.state == "owed" for each in own):
        raise WaitError(f"The last run's work is not on {task.branch} yet; `arc status` says why.")
    return git.resolve(f"refs/heads/{task.branch}") if own else None


def work_for(app: App, task: Task, cycle_id: int, tree: TreeFacts) -> dict[str, Any]:
    """What is stored with the changes that a run made in `tree`."""
    work = {"branch": task.branch, "base": tree.base, "parent": tree.commit, "new": not tree.continued}
    line = line_of(app, task)
    if tree.continued and any(each.sha for each in line):
        return {**work, "line": line[-1].work["line"], "start": line[-1].work["start"]}
    start = tree.commit if of_task(app, task) else tree.base_commit
    return {**work, "line": cycle_id, "start": start}


def add(app: App, changeset: Changeset) -> Added:
    """Commit a run's changes on its branch, or beside it under the next free name if that can't be moved."""
    git, work = git_of(changeset), changeset.work
    changes = [change for change in map(Change.from_json, work["changes"]) if not change.refused]
    parent, key = work["parent"], f"{changeset.cycle_id} {key_of(changes)}"
    updates = {change.path: change.after for change in changes}
    with transaction(git) as current:
        for number in count(1):
            name = work["branch"] if number == 1 else f"{work['branch']}-{number}"
            is_own = number == 1 and not work["new"]
            tip = git.resolve(f"refs/heads/{name}")
            if tip and not changes and (is_own or tip == parent):
                return Added(None, name)
            if tip and (done := objects.find_commit(git, parent, tip, key)):
                return Added(done, name)
            if not is_own and (tip or git.line("for-each-ref", f"refs/remotes/*/{name}")):
                continue
            if tip and (checkout := named_branch.checkout_of(git, name)):
                if _has_gone_out(app, changeset):
                    raise GitError(
                        f"{name} is checked out in {checkout.root}; switch to another branch there."
                    )
                continue
            if tip and tip != parent:
                carried = Landing(git, tip, changes, indexed=False)
                if carried.left:
                    continue
                parent, updates = tip, carried.tree
            new = parent
            if changes:
                tree = objects.edit_tree(git, parent, updates)
                new = objects.commit_tree(git, tree, [parent], changeset.message, key)
            current.move(f"refs/heads/{name}", tip, new)
            return Added(new if changes else None, name)
    raise AssertionError


def _has_gone_out(app: App, changeset: Changeset) -> bool:
    """Whether the branch may have a pull request, which work under another name would not reach."""
    task = tasks.get(app.db, changeset.task_id)
    thread = changesets.on_branches(app.db, task.thread_id) if task else []
    return any(outbox.of_task(app.db, each) for each in {each.task_id for each in thread})


def tip_of(changeset: Changeset) -> str:
    git = git_of(changeset)
    tip = git.resolve(f"refs/heads/{changeset.branch}")
    if tip is None:
        raise GitError(f"The branch {changeset.branch} is no longer in {git.root}.")
    return tip


def latest(app: App, changeset: Changeset) -> str | None:
    """The branch that the changeset's thread goes on from, if it is still there."""
    task = tasks.get(app.db, changeset.task_id)
    assert task is not None
    name = changesets.on_branches(app.db, task.thread_id)[-1].branch
    return name if git_of(changeset).resolve(f"refs/heads/{name}") else None


def start_before(changeset: Changeset, tip: str) -> str:
    """Where its line began, unless the branch has been rebased on a later base, or has had one merged in."""
    git, start = git_of(changeset), changeset.work["start"]
    known = bases(git, changeset.work["base"]).values()
    fork = git.answer("merge-base", tip, *known) if known else None
    if (
        fork
        and fork != tip
        and (objects.is_ancestor(git, start, fork) or not objects.is_ancestor(git, start, tip))
    ):
        return fork
    return str(start)


def bases(git: Git, base: str) -> dict[str, str]:
    """The commits of the local base, and of the remote's as far as it is known here."""
    refs = f"refs/heads/{base}", repositories.fetched_ref(base), f"refs/remotes/*/{base}"
    rows = git.line("for-each-ref", "--format=%(refname) %(objectname)", *refs).splitlines()
    return dict(row.split(" ") for row in rows)


def bases_with(changeset: Changeset) -> list[str]:
    """The refs of the base that have the changeset's commit."""
    git = git_of(changeset)
    known = bases(git, changeset.work["base"])
    return [ref for ref, commit in known.items() if objects.is_ancestor(git, changeset.sha or "", commit)]


def changes_up_to(changeset: Changeset, tip: str) -> list[Change]:
    return objects.between(git_of(changeset), start_before(changeset, tip), tip)


def merge(app: App, changeset: Changeset, tip: str) -> str | None:
    """Land the branch's diff on the base, in the owner's files too if they have it checked out."""
    git, base = git_of(changeset), changeset.work["base"]
    if git.root.is_relative_to(app.home.origin / repositories.CLONES):
        raise ArcError(
            f"Arc has only a clone of this repository, and never pushes to {base}. "
            f"Use `arc tasks publish {changeset.task_id}`, and merge it there."
        )
    start = start_before(changeset, tip)
    message = f"Merge {changeset.branch}\n\n{changeset.message}"
    changes = objects.between(git, start, tip)
    return named_branch.land(git, base, changes, message, f"merge {tip}", since=start, merged=tip)
