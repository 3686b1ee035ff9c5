"""Plain copies of the owner's uncommitted files, for the time of a run. Only those that it changes enter git."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from arc.changes.git import intake, worktree
from arc.changes.git.command import Git
from arc.changes.git.records import Blob, Files, Refuse

COPIED = "has not been read"
MOST_BYTES = 500 * 1024 * 1024


def make(root: Path, paths: Iterable[str], folder: Path, room: int = MOST_BYTES) -> Files:
    """Copy the smallest first, while there is room. Each file's stamp stands in for its id."""
    looks = {path: worktree.look(root, path) for path in paths}
    files: Files = dict.fromkeys(looks)
    present = [(found.st_size, path, found) for path, found in looks.items() if found]
    for size, path, found in sorted(present, key=lambda row: row[:2]):
        state, room = COPIED, room - size
        if size > worktree.MAX_BYTES:
            state = f"is larger than {worktree.MAX_BYTES >> 20} MB"
        elif room < 0:
            state = "is among more uncommitted files than Arc keeps copies of"
        else:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            try:
                shutil.copy2(root / path, folder / path, follow_symlinks=False)
            except (FileNotFoundError, PermissionError) as error:
                state = f"can't be read ({error.strerror})"
        files[path] = Blob(worktree.mode_of(found), worktree.stamp(found), state)
    return files


def store(git: Git, files: Files, folder: Path, refuse: Refuse | None) -> Files:
    """`files`, with a real blob in place of each stand-in for a copy."""
    copied = {path: blob for path, blob in files.items() if blob and blob.refused == COPIED}
    stored = intake.record(git, dict.fromkeys(copied, ""), refuse, folder)
    lost = {path: blob._replace(refused="has no copy any more") for path, blob in copied.items()}
    return files | {path: stored[path] or lost[path] for path in copied}
