"""A repository, as the rest of Arc uses it."""

from contextlib import suppress
from pathlib import Path

from arc.changes.git import landing, objects, side_branch, snapshot, worktree
from arc.changes.git.command import Git, GitError, checked, execute, file_errors, find_git_folder
from arc.changes.git.records import Baseline, Change, Committed, Refuse
from arc.changes.git.transaction import (
    checked_out_ref,
    guarded,
    recover,
    require_settled,
    require_unlocked,
    transaction,
)


class Repo:
    """The work tree whose top is `root`. Any call can be made again after an error or a kill."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._git = Git(self.root)

    @classmethod
    def at(cls, path: Path) -> "Repo | None":
        """The repository whose work tree has `path` as its top."""
        return cls(path) if find_git_folder(path) else None

    @classmethod
    def containing(cls, path: Path) -> "Repo | None":
        path = path.resolve()
        return next(filter(None, map(cls.at, (path, *path.parents))), None)

    @classmethod
    def init(cls, root: Path) -> "Repo":
        if cls.at(root) is None:
            with file_errors():
                root.mkdir(parents=True, exist_ok=True)
            args = ("init", "--quiet", "--initial-branch=main")
            checked(execute(root, args, b"", {}), args)
        return cls(root)

    def run(self, *args: str) -> str:
        """The output of any git command, less its last line end."""
        return self._git.output(*args, env=self._git.identity()).decode(errors="replace").removesuffix("\n")

    def head(self) -> str | None:
        return self._git.resolve("HEAD")

    def uncommitted(self) -> dict[str, bool]:
        """Each path that differs from the last commit, and whether git tracks it."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        rows = self.run("--no-optional-locks", "status", *options).split("\0")
        return {row[3:]: not row.startswith("??") for row in rows if row}

    def problem(self) -> str | None:
        """Why a commit would fail now, and the fix."""
        try:
            with file_errors():
                recover(self._git)
                require_settled(self._git)
                require_unlocked(self._git)
                self._git.output("ls-files", "--unmerged")
                objects.tree_files(self._git, self.head(), [".gitignore"])
        except GitError as error:
            return str(error)
        return None

    def baseline(
        self, scope: list[str], refuse: Refuse | None = None, copies: Path | None = None
    ) -> Baseline:
        """The working files in `scope` as they are now. Content that `refuse` is true of stays out of git."""
        with suppress(GitError):
            recover(self._git)  # Finished later, an interrupted merge would look like the run's work.
        with guarded(self._git):
            return snapshot.baseline(self._git, scope, refuse, copies)

    def changes_since(self, baseline: Baseline, refuse: Refuse | None = None) -> list[Change]:
        with guarded(self._git):
            return snapshot.changes_since(self._git, baseline, refuse)

    def commit(self, changes: list[Change], message: str) -> Committed:
        """Commit these changes and none of the owner's edits. The working files are not touched."""
        return landing.commit(self._git, changes, message)

    def commit_paths(self, paths: list[str], message: str, refuse: Refuse | None = None) -> str | None:
        """Commit these files and folders as they are, but for ignored and refused files."""
        recover(self._git)
        clean = Baseline([snapshot.inside(path) for path in paths], self.head())
        return self.commit(self.changes_since(clean, refuse), message).sha

    def park(self, changes: list[Change], branch: str, message: str) -> str | None:
        """Put changes on `branch`, and return its tip, if there are any. The working files are not touched."""
        return side_branch.park(self._git, changes, branch, message)

    def hold_files(self, files: dict[str, bytes], branch: str, message: str) -> str | None:
        """Put proposed content on `branch`, and return its tip, if it has one."""
        return self.park(side_branch.proposed(self._git, files), branch, message)

    def bring(self, changes: list[Change], message: str) -> Committed:
        """Land changes that were made in a workspace, in the files too. After a conflict nothing changed."""
        refused = {change.path: change.refused for change in changes if change.refused}
        wanted = [change for change in changes if not change.refused]
        if not wanted:
            return Committed(None, refused)
        with transaction(self._git) as current:
            key = landing.key_of(wanted)
            if done := objects.find_commit(self._git, wanted[0].base, self.head(), key):
                return Committed(done, refused)
            sha, left = landing.bring(current, wanted, message, key, parallel=True)
            return Committed(sha, refused | left)

    def merge(self, branch: str, message: str, tip: str | None = None) -> str | None:
        """Land a held branch, as it is at `tip`, as one commit; None if HEAD has all of it. The branch stays."""
        git = self._git
        with transaction(git) as current:
            tip = tip or self.branch_head(branch)
            if tip is None:
                raise GitError(f"There is no branch {branch[:200]!r} in {self.root}; see `git branch`.")
            key = side_branch.merge_key(tip)
            done = objects.find_commit(git, tip, self.head(), key)
            return done or landing.bring(current, side_branch.added_by(git, tip), message, key).sha

    def revert(self, sha: str, message: str) -> str | None:
        """Take a commit back with a new one; None if nothing of it is left."""
        git = self._git
        with transaction(git) as current:
            sha = self._commit(sha)
            key, undo = f"revert {sha}", [change.reversed for change in objects.made_by(git, sha)]
            done = objects.find_commit(git, sha, self.head(), key)
            return done or landing.bring(current, undo, message, key).sha

    def edit_files(
        self, changes: list[Change], *, only_check: bool = False, where_clear: bool = False
    ) -> None:
        """Make changes in the working files alone: all of them or none, or those that are clear of other edits."""
        with transaction(self._git) as current:
            plan, stuck = landing.plan_files(self._git, changes)
            if stuck and not where_clear:
                raise landing.conflict(stuck)
            if plan.files and not only_check:
                current.apply("HEAD", self.head(), self.head(), plan)

    def still_made(self, changes: list[Change]) -> list[Change]:
        """Those of `changes` whose result the working files have."""
        with file_errors():
            plan, stuck = landing.plan_files(self._git, changes)
        return [change for change in changes if change.path not in plan.files and change.path not in stuck]

    def not_committed_since(self, changes: list[Change]) -> list[Change]:
        """Without what someone has committed meanwhile: taking that back would undo their commit."""
        head = self.head()
        if not changes or head is None or changes[0].base == head:
            return changes
        since = {each.path: each.after for each in objects.between(self._git, changes[0].base, head)}
        return [each for each in changes if each.path not in since or since[each.path] != each.after]

    def has_refused_version(self, change: Change) -> bool:
        """Whether the working file is the one that git refused, and git has the version before it."""
        now = worktree.stamp(worktree.look(self.root, change.path))
        return bool(change.after and change.after.id == now and not (change.before and change.before.refused))

    def deleted_drafts(self, changes: list[Change]) -> list[Change]:
        """The deletions of files that were in no commit, which no commit would bring back."""
        gone = [each for each in changes if each.after is None and not each.refused]
        committed = objects.tree_files(self._git, gone[0].base) if gone else {}
        return [each for each in gone if each.path not in committed]

    def drafts_deleted_by(self, branch: str, tip: str | None) -> list[Change]:
        """As `deleted_drafts`, for a held branch as it is at `tip`."""
        tip = tip or self.branch_head(branch)
        return side_branch.deleted_drafts(self._git, tip) if tip else []

    def is_detached(self) -> bool:
        return checked_out_ref(self._git) is None

    def branch_head(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        valid = "\0" not in ref and self._git.answer("check-ref-format", ref) is not None
        return self._git.resolve(ref) if valid else None

    def diff(self, rev: str, limit: int = 200_000) -> str:
        """The patch of a commit or a held branch. Past `limit` bytes it is cut, and says so."""
        with file_errors():
            return objects.patch(self._git, self._changes(rev), limit)

    def held_diff(self, tip: str, limit: int) -> str:
        """The patch that `merge` lands from this tip of a held branch."""
        with file_errors():
            return objects.patch(self._git, side_branch.added_by(self._git, tip), limit)

    def diff_since(self, base: str, limit: int) -> str:
        """The patch from the commit `base` to HEAD."""
        with file_errors():
            return objects.patch(self._git, objects.between(self._git, self._commit(base), "HEAD"), limit)

    def has_commit(self, sha: str | None) -> bool:
        return bool(sha and self._git.resolve(sha))

    def _changes(self, rev: str) -> list[Change]:
        if tip := self.branch_head(rev):
            return side_branch.added_by(self._git, tip)
        return objects.made_by(self._git, self._commit(rev))

    def _commit(self, rev: str) -> str:
        sha = self._git.resolve(rev)
        if sha is None:
            raise GitError(f"There is no commit or branch {rev[:200]!r} in {self.root}; see `git log --all`.")
        return sha
