"""Landing changes on a branch by its name, whether or not the owner has it checked out."""

import os
from pathlib import Path

from arc.changes.git import landing, objects
from arc.changes.git.command import Git, GitError
from arc.changes.git.records import Change
from arc.changes.git.transaction import Plan, require_settled, transaction


def checkout_of(git: Git, branch: str) -> Git | None:
    """The work tree that is on `branch`, or is in the middle of rebasing or bisecting it."""
    ref, shared = f"refs/heads/{branch}", git.shared_folder.resolve()
    for folder in (shared, *shared.glob("worktrees/*")):
        states = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
        names = {_text(folder / name).removeprefix("ref: ") for name in states}
        if names & {ref, branch} and (root := _work_tree(git, folder)):
            return Git(root)
    if (shared / "reftable").is_dir():
        root = Path(git.line("for-each-ref", "--format=%(worktreepath)", ref)) / ".git"
        return Git(root.parent) if root.is_absolute() and root.exists() else None
    return None


def _work_tree(git: Git, folder: Path) -> Path | None:
    if folder == git.folder.resolve():
        return None if git.is_bare else git.root
    pointer = folder / _text(folder / "gitdir") if (folder / "gitdir").exists() else folder
    return pointer.parent if pointer.name == ".git" and pointer.exists() else None


def _text(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip() if file.is_file() else ""


def land(
    git: Git,
    branch: str,
    changes: list[Change],
    message: str,
    key: str,
    *,
    since: str,
    merged: str | None = None,
) -> str | None:
    """Put all of `changes` on `branch`, and in its checkout if it has one; or nothing. None if it had them.

    `merged` is the commit that `changes` lead to from `since`. Its history comes along only if the branch has
    `since`, so that nothing lands but `changes`.
    """
    ref, checkout = f"refs/heads/{branch}", checkout_of(git, branch)
    with transaction(checkout or git) as current:
        git = current.git
        if checkout:
            current.lock_index()
            require_settled(git)
            if git.answer("symbolic-ref", "--quiet", "HEAD") != ref:
                raise GitError(f"{git.root} is in the middle of something on {branch}; finish that first.")
        head = git.resolve(ref)
        if head is None:
            raise GitError(f"There is no branch {branch} in {git.root}; make it with `git branch {branch}`.")
        if merged and objects.is_ancestor(git, merged, head):
            return merged
        if done := objects.find_commit(git, since, head, key):
            return done
        result = landing.Landing(git, head, changes, indexed=checkout is not None)
        plan, stuck = landing.plan_files(git, changes) if checkout else (Plan(), set[str]())
        if conflicts := result.left.keys() | (stuck & result.tree.keys()):
            raise landing.conflict(conflicts, result.left)
        joined = merged if merged and objects.is_ancestor(git, since, head) else None
        if joined and head == since:
            new = joined
        elif result.tree or joined:
            tree = objects.edit_tree(git, head, result.tree)
            new = objects.commit_tree(git, tree, [head, *filter(None, [joined])], message, key)
        else:
            return None
        plan.index = result.staging() if checkout else []
        current.apply("HEAD" if checkout else ref, head, new, plan)
        return new
