"""Files that a run can change in place although git doesn't watch them. Copies make such a change undoable."""

import os
from pathlib import Path
from typing import NamedTuple

from arc.changes.git import ConflictError, worktree
from arc.text import one_line

IGNORED = "git ignores it"


class Loose(NamedTuple):
    """A changed file. The JSON form is stored."""

    path: str
    # Why it is in no commit.
    why: str
    # Its stamp after the run, or "" if the run deleted it.
    after: str
    existed: bool


def stamp(file: Path) -> str:
    try:
        found = file.lstat()
    except OSError:
        return ""
    return f"{found.st_size}:{found.st_mtime_ns}"


def put_back(root: Path, copies: Path, files: list[Loose], *, only_check: bool = False) -> list[str]:
    """Give the owner the versions from before the run. Returns the paths for which that can't be done.

    Other programs change ignored files all the time, so one of those is no reason to undo nothing.
    """
    to_do = [each for each in files if not _is_back(root, copies, each)]
    stuck = [each for each in to_do if not _can_go_back(root, copies, each)]
    if named := [each.path for each in stuck if each.why != IGNORED]:
        raise ConflictError(
            f"The task changed {one_line(', '.join(named), 400)}, which Arc could not commit. Since then that has "
            f"been edited again, or has no copy in {copies}, so nothing was undone. Put it right by hand, and "
            "use `git revert` for the task's commits."
        )
    for each in to_do:
        if only_check or each in stuck:
            continue
        target = root / each.path
        if each.existed:
            target.parent.mkdir(parents=True, exist_ok=True)
            worktree.copy_over(copies / each.path, target)
        else:
            target.unlink()
    return [each.path for each in stuck]


def _is_back(root: Path, copies: Path, file: Loose) -> bool:
    now, copy = root / file.path, copies / file.path
    if not file.existed:
        return not os.path.lexists(now)
    return now.is_file() and copy.is_file() and now.read_bytes() == copy.read_bytes()


def _can_go_back(root: Path, copies: Path, file: Loose) -> bool:
    return stamp(root / file.path) == file.after and (not file.existed or os.path.lexists(copies / file.path))
