"""Finding held work that has reached the base without Arc, as by a squash or a cherry-pick. Undo can't revert it."""

from contextlib import suppress

from arc.app import App
from arc.changes import branches, commits, repositories
from arc.changes.git import GitError, objects
from arc.changes.git.command import Git, file_errors
from arc.changes.git.landing import Landing
from arc.changes.git.transaction import checked_out_ref
from arc.errors import ArcError
from arc.store import changesets
from arc.store.changesets import ON_BRANCH, UNFINISHED, Changeset
from arc.store.tasks import Task


def require_not_taken(app: App, task: Task) -> None:
    own = [each for each in changesets.of_task(app.db, task.id) if each.sha and each.hold != UNFINISHED]
    # An attempt that was set aside may have made the same change as the one that landed.
    landed = {each.repository for each in own if each.state == "committed"}
    aside = [each for each in own if each.state in ("held", "rejected") and each.repository not in landed]
    if task.repo and any(each.hold == ON_BRANCH for each in aside):
        with suppress(ArcError):
            repositories.fetch_base(repositories.resolve(app, task.repo))
    for changeset in aside:
        git = Git(commits.repository(app, changeset.repository).root)
        for head, name in _places(git, changeset).items():
            with file_errors():
                is_there = _has(git, head, changeset)
            if is_there:
                raise GitError(
                    f"The change of task #{task.id} is in {name}, in {git.root}, but not by a commit of Arc's, so "
                    "nothing was undone. Take it out there with `git revert`, and undo again."
                )


def _places(git: Git, changeset: Changeset) -> dict[str, str]:
    """The commits to look in, each with a name for the owner."""
    try:
        if git.resolve(changeset.sha or "") is None:
            return {}
    except GitError:
        return {}  # The repository is gone.
    if changeset.hold != ON_BRANCH:
        head = git.resolve("HEAD")
        is_on_it = checked_out_ref(git) == f"refs/heads/{changeset.branch}"
        return {head: "your checkout"} if head and not is_on_it else {}
    if changeset.state == "held" and branches.bases_with(changeset):
        return {}  # A true merge, which is reverted or refused as an approved one is.
    base = changeset.work["base"]
    return {
        commit: base if ref == f"refs/heads/{base}" else f"the remote's {base}"
        for ref, commit in branches.bases(git, base).items()
    }


def _has(git: Git, head: str, changeset: Changeset) -> bool:
    """Whether `head` has all of the change; or some of it, and its commit or a copy."""
    sha = changeset.sha or ""
    changes = objects.made_by(git, sha)
    back = Landing(git, head, [change.reversed for change in changes], indexed=False)
    if not (back.tree or back.left):
        return False
    if objects.is_ancestor(git, sha, head) or objects.copies_of(git, sha, head):
        return True
    again = Landing(git, head, changes, indexed=False)
    return changeset.state == "held" and not (again.tree or again.left)
