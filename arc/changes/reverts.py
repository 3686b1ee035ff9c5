"""Taking a task's commits back: first on paper, so that a conflict in any of them changes nothing."""

from contextlib import suppress
from typing import NamedTuple

from arc.app import App
from arc.changes import branches, commits, kept, loose
from arc.changes.git import Change, ConflictError, GitError, Repo, landing, moves, named_branch, objects
from arc.changes.git.command import Git, file_errors
from arc.changes.git.threeway import Overlap, carry
from arc.changes.git.transaction import checked_out_ref
from arc.home import CODE_FOLDERS
from arc.messages import notify
from arc.store import changesets
from arc.store.changesets import ON_BRANCH, Changeset
from arc.text import one_line, storable

# How the subject of a commit that takes another back begins.
UNDO_PREFIX = "Undo: "


class Restored(NamedTuple):
    paths: list[str]
    # Files that git could not store; and ignored ones that have changed again, or of which there is no copy.
    left: list[str]


def require_revertible(app: App, landed: list[Changeset]) -> None:
    """`landed` are in the order in which they will be reverted."""
    groups: dict[tuple[str, str | None], list[str]] = {}
    for each in landed:
        for branch in _branches_to_revert_on(app, each):
            groups.setdefault((each.repository, branch), []).extend(filter(None, [each.sha]))
    for (name, branch), shas in groups.items():
        git = Git(commits.repository(app, name).root)
        checkout = named_branch.checkout_of(git, branch) if branch else git
        if checkout and (problem := Repo(checkout.root).problem()):
            raise GitError(f"{problem} Nothing was undone.")
        with file_errors():
            conflicts = _conflicts(checkout or git, branch, shas, has_files=checkout is not None)
        if conflicts:
            raise ConflictError(
                f"Later edits overlap this task's changes in {one_line(', '.join(conflicts), 400)}, so nothing "
                "was undone. Undo the later task first (`git log` names it), set your own edits aside, or use "
                f"`git revert {' '.join(sha[:12] for sha in shas)}` in {git.root}; then undo again."
            )


def _branches_to_revert_on(app: App, changeset: Changeset) -> list[str | None]:
    """None stands for HEAD.

    A --repo task's work is taken off its base once it is merged. Until then it is taken off its branch, and off
    the one that its thread has moved to.
    """
    if changeset.hold != ON_BRANCH:
        return [None]
    base, having = changeset.work["base"], branches.bases_with(changeset)
    elsewhere = [ref for ref in having if ref != f"refs/heads/{base}"]
    if elsewhere and elsewhere == having:
        raise GitError(
            f"The work of task #{changeset.task_id} has been merged into the remote's {base}, to which Arc never "
            f"pushes, so nothing was undone. Revert {(changeset.sha or '')[:12]} there."
        )
    if having or changeset.state == "committed":
        return [base]
    return list(dict.fromkeys([changeset.branch, branches.latest(app, changeset) or changeset.branch]))


def _conflicts(git: Git, branch: str | None, shas: list[str], *, has_files: bool) -> list[str]:
    head = git.resolve(f"refs/heads/{branch}" if branch else "HEAD")
    if branch and head is None:
        raise GitError(
            f"The branch {branch} is no longer in {git.root}; `arc changes reject` closes the matter."
        )
    start = objects.tree_files(git, head)
    files, touched = dict(start), set[str]()
    for sha in shas:
        if git.resolve(sha) is None:
            raise GitError(f"The commit {sha[:12]} is no longer in {git.root}, so nothing was undone.")
        if objects.find_commit(git, sha, head, f"revert {sha}"):
            continue
        changes = objects.made_by(git, sha)
        if branch is None:
            _require_on_head(git, sha, head)
        if head and (moved := moves.find(git, sha, head, changes, has_files=has_files)):
            raise ConflictError(
                f"{one_line(moved.old)} has been moved to {one_line(moved.new)} since, so nothing was undone. "
                "Move it back, or remove it, and undo again."
            )
        overlapping = set()
        for change in changes:
            touched.add(change.path)
            try:
                files[change.path] = carry(git, change.after, change.before, files.get(change.path))
            except Overlap:
                overlapping.add(change.path)
        net = [Change(path, start.get(path), files.get(path)) for path in touched]
        net = [change for change in net if change.before != change.after]
        overlapping |= landing.Landing(git, head, net, indexed=has_files).left.keys()
        if has_files:
            overlapping |= landing.plan_files(git, net)[1]
        if overlapping:
            return sorted(overlapping)
    return []


def _require_on_head(git: Git, sha: str, head: str | None) -> None:
    """Reverting where the commit is not would find nothing to do, and leave it on its branch."""
    if head and objects.is_ancestor(git, sha, head):
        return
    having = objects.branches_with(git, sha)
    current = (checked_out_ref(git) or "").removeprefix("refs/heads/")
    if having and current not in having:
        name = min(having, key=lambda each: each.startswith("arc/"))
        raise GitError(
            f"The commit {sha[:12]} is on the branch {name}, which is not checked out in {git.root}, so nothing "
            f"was undone. Run `git switch {name}` there, and undo again."
        )


def revert(app: App, changeset: Changeset) -> str | None:
    """The new commit, if anything was left to take back. After a crash git knows it by its key."""
    repo, sha = commits.repository(app, changeset.repository), changeset.sha
    code = [p for p in changeset.paths if not changeset.repository and p.split("/")[0] in CODE_FOLDERS]
    authors = _other_authors(app, changeset) if code else {}
    # Marked first: what comes back may be an earlier run's code, in a file that the owner has trusted since.
    for path in (authors.keys() & code) - changesets.model_code(app.db).keys():
        changesets.mark_model_code(app.db, path, authors[path])
    subject = changeset.message.partition("\n")[0]
    message, made = f"{UNDO_PREFIX}{subject}\n\nThis reverts commit {sha}.", None
    if sha and changeset.hold == ON_BRANCH:
        made = _revert_on_branches(app, changeset, sha, message)
    elif sha:
        made = repo.revert(sha, message)
    owners = [p for p in code if sha and p not in authors and _is_as_before(repo, sha, p)]
    with app.db.transaction():
        for path in owners:
            changesets.unmark_model_code(app.db, path)
        how = f"reverted by {made[:12]}" if made else "nothing was left to revert"
        commits.move(app, changeset, "undo", f"Task #{changeset.task_id}: {how}")
    return made


def _revert_on_branches(app: App, changeset: Changeset, sha: str, message: str) -> str | None:
    git, names = branches.git_of(changeset), _branches_to_revert_on(app, changeset)
    back = [change.reversed for change in objects.made_by(git, sha)]

    def land(name: str | None, text: str) -> str | None:
        return named_branch.land(git, name or "", back, text, f"revert {sha}", since=sha)

    made = [land(name, message) for name in names]
    if (latest := branches.latest(app, changeset)) and latest not in names:
        # It was merged, but the next turn would start from it, and publish it. Later work that overlaps it
        # stays, and will conflict with the base.
        with suppress(ConflictError):
            land(latest, f"{message} It is reverted on {names[0]} too.")
    return made[0]


def has_uncommitted(changeset: Changeset) -> bool:
    return (
        any(map((changeset.work or {}).get, ("uncommitted", "loose", "refused")))
        and changeset.state != "owed"
    )


def restore(app: App, changeset: Changeset, *, only_check: bool = False) -> Restored:
    """Give the owner back the versions that a run changed, and that no commit has."""
    repo = commits.repository(app, changeset.repository)
    changes = [Change.from_json(each).reversed for each in changeset.uncommitted]
    files = [loose.Loose(*each) for each in changeset.work.get("loose") or ()]
    copies = kept.part(kept.of_run(app.home, changeset.task_id, changeset.cycle_id), changeset.repository)
    repo.edit_files(changes, only_check=only_check)
    with file_errors():
        stuck = loose.put_back(repo.root, copies / kept.BEFORE, files, only_check=only_check)
    if not only_check:
        with app.db.transaction():
            changesets.update(app.db, changeset.id, work=None)
            notify.clear(app, f"uncommitted:{changeset.repository}")
    paths = [each.path for each in changes] + [each.path for each in files if each.path not in stuck]
    return Restored(list(map(storable, paths)), [*map(storable, stuck), *changeset.work.get("refused", ())])


def _other_authors(app: App, changeset: Changeset) -> dict[str, int]:
    return {
        path: other.task_id
        for other in changesets.in_state(app.db, "committed")
        if other.id != changeset.id and not other.repository
        for path in other.paths
    }


def _is_as_before(repo: Repo, sha: str, path: str) -> bool:
    git = Git(repo.root)
    parent = git.resolve(f"{sha}^")
    before = objects.tree_files(git, parent, [path]).get(path)
    if before is None:
        return not (repo.root / path).exists()
    return git.attempt("hash-object", "--", path).stdout.decode().strip() == before.id
