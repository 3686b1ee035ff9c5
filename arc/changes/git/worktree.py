"""Working files, read and replaced without ever following a symbolic link."""

import errno
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arc.changes.git.records import FILE, LINK, PROGRAM, parents

MAX_BYTES = 50 * 1024 * 1024


class Content(NamedTuple):
    mode: str
    data: bytes


def look(root: Path, path: str) -> os.stat_result | None:
    """The file or link at `path`. A folder, a pipe or whatever lies behind a link is none."""
    if any(os.path.islink(root / folder) for folder in parents(path)):
        return None
    try:
        found = (root / path).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found if stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode) else None


def mode_of(found: os.stat_result) -> str:
    if stat.S_ISLNK(found.st_mode):
        return LINK
    return PROGRAM if found.st_mode & stat.S_IXUSR else FILE


def stamp(found: os.stat_result | None) -> str:
    """Tells versions of a file apart, and says nothing of what is in it."""
    return f"{found.st_size}:{found.st_mtime_ns}:{found.st_ino}" if found else ""


def read(root: Path, path: str, found: os.stat_result) -> bytes | None:
    """A file's bytes or a link's target; None if it is over the limit."""
    if mode_of(found) == LINK:
        return os.fsencode(os.readlink(root / path))
    if found.st_size > MAX_BYTES:
        return None
    with open(os.open(root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(found.st_size)


def is_reachable(root: Path, path: str) -> bool:
    """Whether no link and no file stands for a folder on the way to `path`, so that writing there stays in `root`."""
    return not any((root / folder).is_symlink() or (root / folder).is_file() for folder in parents(path))


def is_blocked(root: Path, path: str, going: set[str]) -> bool:
    """Whether something is in the way of a file at `path`, once the files in `going` are gone."""
    for folder in reversed(list(parents(path))):
        if folder in going:
            return False
        if (root / folder).is_symlink() or ((root / folder).exists() and not (root / folder).is_dir()):
            return True
    if look(root, path) or not os.path.lexists(root / path):
        return False
    inside = (item for item in (root / path).rglob("*") if item.is_symlink() or not item.is_dir())
    return not (root / path).is_dir() or any(str(item.relative_to(root)) not in going for item in inside)


def require_writable(root: Path, path: str) -> None:
    folder = next((root / name for name in parents(path) if (root / name).is_dir()), root)
    if not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


def prepare(target: Path, content: Content, replaced: os.stat_result | None) -> None:
    """Write a new version beside the work tree, as private as the file that it will replace."""
    if content.mode == LINK:
        os.symlink(content.data, target)
        return
    with target.open("wb") as file:
        file.write(content.data)
        file.flush()
        os.fsync(file.fileno())
    like = replaced if replaced and mode_of(replaced) != LINK else target.stat()
    bits = stat.S_IMODE(like.st_mode)
    if content.mode == PROGRAM and not bits & stat.S_IXUSR:
        bits |= (bits & 0o444) >> 2  # Whoever may read it may run it.
    elif content.mode != PROGRAM and bits & stat.S_IXUSR:
        bits &= ~0o111
    target.chmod(bits)


def put(root: Path, path: str, prepared: Path) -> None:
    target = root / path
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        for folder, _, _ in os.walk(target, topdown=False):
            os.rmdir(folder)
    try:
        prepared.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        copy_over(prepared, target)


def copy_over(source: Path, target: Path) -> None:
    """Replace `target` with a copy of `source`, in one step."""
    beside = target.with_name(".arc-incoming.tmp")
    beside.unlink(missing_ok=True)
    shutil.copy2(source, beside, follow_symlinks=False)
    beside.replace(target)


def remove(root: Path, path: str) -> None:
    """Delete a file and the folders that this empties, but for those at the top: they are the home's."""
    (root / path).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in list(parents(path))[:-1]:
            (root / folder).rmdir()
