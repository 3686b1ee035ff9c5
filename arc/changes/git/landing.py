"""Landing changes on HEAD. Each edit is carried over separately to HEAD, the index and the working file."""

import hashlib
import json
from contextlib import suppress
from functools import partial

from arc.changes.git import objects, worktree
from arc.changes.git.command import ConflictError, Git
from arc.changes.git.records import LINK, Blob, Change, Committed, Files
from arc.changes.git.threeway import Overlap, carry, carry_mode, carry_text, is_notes
from arc.changes.git.transaction import Plan, Transaction, require_settled, transaction
from arc.text import one_line

ENTANGLED = "its change can't be separated from other edits to it"


class Landing:
    """What HEAD and the index would hold after `changes`, and the files that can't be landed.

    `parallel`: the changes were made beside HEAD's, so that additions to notes are joined.
    `indexed`: false for a branch that is not checked out, and so has no index.
    """

    def __init__(
        self,
        git: Git,
        head: str | None,
        changes: list[Change],
        *,
        parallel: bool = False,
        indexed: bool = True,
    ) -> None:
        self.git = git
        self.parallel = parallel
        self.head = head
        self.committed = objects.tree_files(git, head)
        self.staged = objects.index_files(git) if indexed else self.committed
        self.tree: Files = {}
        self.index: Files = {}
        self.left: dict[str, str] = {}
        lost = lost_blobs(git, changes)
        for change in changes:
            if change.refused:
                self.left[change.path] = change.refused
            elif any(blob.id in lost for blob in (change.before, change.after) if blob):
                self.left[change.path] = "git has pruned its recorded content"
            else:
                self._add(change)
        while blocked := objects.clashes(self.committed, self.tree) | objects.clashes(
            self.staged, self.index
        ):
            for path in blocked:
                del self.tree[path], self.index[path]
                self.left[path] = "a file or folder of the same name is in its way"

    def _add(self, change: Change) -> None:
        path = change.path
        committed, staged = self.committed.get(path), self.staged.get(path)
        onto = partial(carry, self.git, change.before, change.after, joining=self.parallel and is_notes(path))
        try:
            new = onto(committed)
            if new != committed:
                same = staged == committed
                self.index[path] = new if same else onto(staged)
                self.tree[path] = new
        except Overlap:
            self.left[path] = ENTANGLED

    def staging(self) -> list[Change]:
        return [Change(path, self.staged.get(path), blob) for path, blob in self.index.items()]

    def apply(self, current: Transaction, plan: Plan, message: str, key: str) -> str | None:
        plan.index = self.staging()
        sha = objects.write_commit(self.git, self.head, self.tree, message, key) if self.tree else None
        if sha or plan.files:
            current.apply("HEAD", self.head, sha or self.head, plan)
        return sha


def commit(git: Git, changes: list[Change], message: str) -> Committed:
    """Land changes that the working files have already."""
    refused = {change.path: change.refused for change in changes if change.refused}
    wanted = sorted((change for change in changes if not change.refused), key=lambda change: change.path)
    if not wanted:
        return Committed(None, refused)
    key = key_of(wanted)
    with transaction(git) as current:
        if done := objects.find_commit(git, wanted[0].base, git.resolve("HEAD"), key):
            return Committed(done, refused | _left_out_of(git, done, wanted))
        current.lock_index()
        require_settled(git)
        landing = Landing(git, git.resolve("HEAD"), wanted)
        return Committed(landing.apply(current, Plan(), message, key), refused | landing.left)


def key_of(changes: list[Change]) -> str:
    return hashlib.sha256(json.dumps([change.to_json() for change in changes]).encode()).hexdigest()[:20]


def _left_out_of(git: Git, sha: str, changes: list[Change]) -> dict[str, str]:
    old, new = objects.tree_files(git, git.resolve(f"{sha}^")), objects.tree_files(git, sha)
    absent = (
        change.path for change in changes if old.get(change.path) == new.get(change.path) != change.after
    )
    return dict.fromkeys(absent, ENTANGLED)


def bring(
    current: Transaction, changes: list[Change], message: str, key: str, *, parallel: bool = False
) -> Committed:
    """Land changes in the working files too: all of them, or none.

    With `parallel`, a change that builds on uncommitted edits goes into the working file alone, as it would
    have if it had been made there.
    """
    git = current.git
    current.lock_index()
    require_settled(git)
    landing = Landing(git, git.resolve("HEAD"), changes, parallel=parallel)
    plan, stuck = plan_files(git, changes, parallel=parallel)
    conflicts = landing.left.keys() | (stuck & landing.tree.keys())
    if parallel:
        conflicts = stuck | {path for path, why in landing.left.items() if why != ENTANGLED}
    if conflicts and all(path not in stuck and landing.left[path] == ENTANGLED for path in conflicts):
        raise ConflictError(
            f"This change builds on what you have not committed in {one_line(', '.join(sorted(conflicts)), 400)}, "
            "so nothing was changed. Commit that, with `git add` and `git commit`, and try again."
        )
    if conflicts:
        raise conflict(conflicts, landing.left)
    return Committed(landing.apply(current, plan, message, key), landing.left)


def conflict(paths: set[str], reasons: dict[str, str] | None = None) -> ConflictError:
    named = {path: path for path in sorted(paths)}
    for path, why in (reasons or {}).items():
        if path in named and why != ENTANGLED:
            named[path] = f"{path} ({why})"
    return ConflictError(
        f"Other edits overlap this change in {one_line(', '.join(named.values()), 400)}, so nothing was changed. "
        "Commit or undo those edits and try again, make the change by hand, or have the task done again."
    )


def lost_blobs(git: Git, changes: list[Change]) -> set[str]:
    """Recorded blobs that `git gc` has pruned, after taking back those that the working files still have."""
    lost = objects.missing(git, (blob for change in changes for blob in (change.before, change.after)))
    for change in changes:
        if change.after and change.after.id in lost and (found := worktree.look(git.root, change.path)):
            data = worktree.read(git.root, change.path, found)
            if data is not None and _holds(git, change.path, data, change.after):
                lost.discard(objects.hash_blob(git, data, None if change.after.mode == LINK else change.path))
    return lost


def plan_files(git: Git, changes: list[Change], *, parallel: bool = False) -> tuple[Plan, set[str]]:
    """How the working files take `changes`, and the paths that can't. Nothing of them goes into git."""
    plan, stuck = Plan(), {change.path for change in changes}
    contents = objects.all_checked_out(git, {change.path: change.after for change in changes if change.after})
    for change in changes:
        with suppress(Overlap):
            found = worktree.look(git.root, change.path)
            now = None
            if found:
                data = worktree.read(git.root, change.path, found)
                if data is None:
                    continue
                now = worktree.Content(worktree.mode_of(found), data)
            new = _carry_to_file(
                git, change, now, contents.get(change.path, b""), parallel and is_notes(change.path)
            )
            stuck.remove(change.path)
            if new != now:
                plan.files[change.path] = worktree.stamp(found), new
    going = {path for path, (_, content) in plan.files.items() if content is None}
    for path in plan.files.keys() - going:
        if worktree.is_blocked(git.root, path, going):
            del plan.files[path]
            stuck.add(path)
    return plan, stuck


def _carry_to_file(
    git: Git, change: Change, now: worktree.Content | None, wanted: bytes, joining: bool
) -> worktree.Content | None:
    """`wanted` is the content that the change leads to."""
    path, before, after = change.path, change.before, change.after
    new = worktree.Content(after.mode, wanted) if after else None
    if (before is None and now is None) or now == new:
        return new
    if now is None:
        if after:
            raise Overlap
        return None
    if before and (before.mode == LINK) == (now.mode == LINK) and _holds(git, path, now.data, before):
        return new._replace(mode=now.mode) if new and new.mode == before.mode else new
    if after and (after.mode == LINK) == (now.mode == LINK) and _holds(git, path, now.data, after):
        return now
    if not (before and after):
        raise Overlap
    mode = carry_mode(before.mode, after.mode, now.mode)
    old = objects.checked_out(git, path, before)
    return worktree.Content(mode, carry_text(old, wanted, now.data, joining=joining))


def _holds(git: Git, path: str, data: bytes, blob: Blob) -> bool:
    if objects.is_content(blob, data):
        return True
    return objects.hash_blob(git, data, None if blob.mode == LINK else path, write=False) == blob.id
