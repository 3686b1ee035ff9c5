"""Where a path that the model gave really leads, and whether the run's `Access` allows it."""

import os
import subprocess
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from arc.backends.request import Access
from arc.errors import ArcError, DeniedError


class PathRules:
    def __init__(self, access: Access) -> None:
        self._workspace, self._held = _real(access.workspace), access.held
        self._writable = [_real(path) for path in access.writable]
        self._readable = [_real(path) for path in access.readable] + self._writable
        self._read_only = [_real(path) for path in access.read_only]
        self._hidden = [_real(path) for path in access.hidden]
        # The longest key first, so that the most specific redirect wins.
        pairs = [(_real(key), Path(value)) for key, value in access.redirects.items()]
        self._redirects = sorted(pairs, key=lambda pair: -len(pair[0].parts))

    def show(self, path: Path) -> str:
        return str(path.relative_to(self._workspace) if path.is_relative_to(self._workspace) else path)

    def resolve(self, name: str) -> Path:
        if not name.strip() or "\0" in name:
            raise ArcError("Give a path, like reports/summary.md.")
        return _real(self._workspace / (os.path.expanduser(name) if name.startswith("~/") else name))

    def may_read(self, path: Path) -> bool:
        return _allowed_by(path, self._readable) and not _barred_by(path, self._hidden)

    def for_reading(self, name: str) -> Path:
        path = self.resolve(name)
        if not self.may_read(path) or self._is_link_to_hidden(path):
            places = [root for root in self._readable if self.may_read(root) and not root.is_file()]
            tops = [root for root in places if not any(other in root.parents for other in places)]
            raise DeniedError(f"You may not read {name}. You may read in: {self._list(tops)}.")
        return path

    def for_writing(self, name: str) -> Path:
        """The file that a write to `name` changes, which a redirect may put elsewhere."""
        path = self.resolve(name)
        target = self._target(path)
        if target is None or any(
            _barred_by(each, self._hidden) or ".git" in _folded(each) for each in (path, target, Path(name))
        ):
            places = [root for root in self._writable if not _barred_by(root, self._read_only + self._hidden)]
            raise DeniedError(
                f"You may not write {name}. You may write in: {self._list(places)}; "
                "not to protected files, or through links that lead elsewhere."
            )
        if self._held and (".gitignore" in _folded(target) or self._is_hidden_from_git(target)):
            raise DeniedError(
                f"You may not write {name}: this task's changes wait for approval, so none may be hidden from git."
            )
        return target

    def for_removing(self, name: str) -> Path:
        """The entry that `name` stands for, which may itself be a link, if it may be deleted or moved away."""
        path = self.resolve(name)
        given = self._workspace / (os.path.expanduser(name) if name.startswith("~/") else name)
        if given.is_symlink():
            path = _real(given.parent) / given.name
        elif self.for_writing(name) != path:
            raise DeniedError(
                f"You may not remove {name}: changes to it wait for the owner. Ask in your summary."
            )
        if (
            self._target(path) != path
            or path in self._writable
            or _barred_by(path, self._hidden)
            or ".git" in _folded(path)
        ):
            raise DeniedError(f"You may not remove {name}.")
        path.lstat()
        return path

    def is_ignored(self, path: Path) -> bool:
        """Whether the repository that `path` is in, if any, ignores it."""
        return _git_ignores(next(each for each in path.parents if each.is_dir()), path)

    def _is_hidden_from_git(self, path: Path) -> bool:
        """In a workspace of the task's own. The home ignores the folder for proposals."""
        if self._workspace not in self._writable or not path.is_relative_to(self._workspace):
            return False
        return _git_ignores(self._workspace, path)

    def _target(self, path: Path) -> Path | None:
        for key, value in self._redirects:
            if _barred_by(path, [key]):
                return self._redirected(path, key, value)
        return path if _allowed_by(path, self._writable) and not _barred_by(path, self._read_only) else None

    def _redirected(self, path: Path, key: Path, value: Path) -> Path | None:
        landing = _real(value)
        # A landing that is linked back to the original, or anywhere else, would undo the redirect.
        if value.is_symlink() or _folded(landing) == _folded(key):
            return None
        target = (
            path if path.is_relative_to(landing) else _real(landing.joinpath(*path.parts[len(key.parts) :]))
        )
        protected = [root for root in self._read_only if not landing.is_relative_to(root)]
        return target if target.is_relative_to(landing) and not _barred_by(target, protected) else None

    def _is_link_to_hidden(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_nlink == 1:
            return False
        return _identity(path) in map(_identity, _files_below(self._hidden))

    def _list(self, roots: list[Path]) -> str:
        names = dict.fromkeys(
            "the workspace" if root == self._workspace else self.show(root) for root in roots
        )
        return ", ".join(names) or "no folder"


def _git_ignores(folder: Path, path: Path) -> bool:
    words = ["git", "-C", str(folder), "-c", "core.fsmonitor=", "check-ignore", "--quiet", "--", str(path)]
    return subprocess.run(words, capture_output=True).returncode == 0


def _real(path: str | Path) -> Path:
    real = Path(os.path.realpath(path))
    # On a cycle of links realpath gives up and returns the rest of the path unresolved.
    if any(map(os.path.islink, (real, *real.parents))):
        return Path(os.devnull, "cycle of links")
    return real


def _folded(path: Path) -> tuple[str, ...]:
    """The path's parts as a file system that ignores case, composition and invisible marks sees them."""
    text = unicodedata.normalize("NFD", str(path)).casefold()
    return Path(text if text.isascii() else "".join(c for c in text if unicodedata.category(c) != "Cf")).parts


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _allowed_by(path: Path, roots: list[Path]) -> bool:
    """Whether `path` is surely below a root: by its name, or by one of its folders being that root."""
    if any(path.is_relative_to(root) for root in roots):
        return True
    folders = {_identity(root) for root in roots if root.is_dir()}
    return any(_identity(each) in folders for each in (path, *path.parents))


def _barred_by(path: Path, roots: list[Path]) -> bool:
    """Whether `path` may be below a root on any file system, also where that root doesn't exist yet."""
    parts = _folded(path)
    return any(parts[: len(root.parts)] == _folded(root) for root in roots) or (
        path.is_absolute() and _allowed_by(path, roots)
    )


def _files_below(roots: Iterable[Path]) -> Iterator[Path]:
    for root in roots:
        yield root
        for folder, _, names in os.walk(root):
            yield from (Path(folder, name) for name in names)
