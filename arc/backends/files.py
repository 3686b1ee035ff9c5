"""The model's file tools: read, write, edit and list."""

import os
import stat
from pathlib import Path

from arc.backends.confinement import Confinement
from arc.backends.request import Access
from arc.errors import ArcError
from arc.text import decode, printable, storable, write_atomically

MAX_FILE_BYTES = 20_000_000


class Files:
    """`page` is the most characters that one call returns."""

    def __init__(self, access: Access, page: int) -> None:
        self._confinement = Confinement(access)
        self._page = page
        # This run's redirected writes. Those of other runs are not trusted to stand in for the original.
        self._landed: dict[Path, Path] = {}

    def read(self, path: str, offset: int = 1, limit: int = 0) -> str:
        text = decode(self._load(path))
        if "\0" in text:
            raise ArcError(f"{path} is not a text file.")
        return self._paged(text, offset, limit) or "(The file is empty.)"

    def write(self, path: str, content: str) -> str:
        data = storable(content).encode()
        return f"Wrote {len(data):,} bytes to {self._store(path, data)}"

    def edit(self, path: str, old: str, new: str) -> str:
        self._confinement.for_writing(path)
        if not old:
            raise ArcError("`old` is empty. Give the text to replace, or use write_file for a whole file.")
        data, note = self._load(path), ""
        if b"\0" in data or not _is_utf8(data):
            data, note = decode(data).encode(), " It is now saved as UTF-8."
        if b"\0" in data:
            raise ArcError(f"{path} is not a text file.")
        before, after = storable(old).encode(), storable(new).encode()
        # read_file shows every line end as \n; the file keeps its own.
        if b"\r\n" in data and (before not in data or data.count(b"\n") == data.count(b"\r\n")):
            before, after = (part.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for part in (before, after))
        if before not in data:
            raise ArcError(f"`old` is not in {path}. Read the file and copy the text exactly.")
        if (count := data.count(before)) > 1:
            raise ArcError(f"`old` is in {path} {count} times. Add some of the text around it.")
        return f"Edited {self._store(path, data.replace(before, after))}{note}"

    def list(self, path: str = ".", offset: int = 1) -> str:
        folder = self._confinement.for_reading(path or ".")
        names = [
            printable(entry.name) + ("/" if os.path.isdir(entry) else "")
            for entry in sorted(folder.iterdir())
            if self._confinement.may_read(self._confinement.resolve(str(entry)))
        ]
        return self._paged("\n".join(names), offset, 0) or "(The folder is empty.)"

    def _load(self, name: str) -> bytes:
        landed = self._confinement.resolve(name) in self._landed
        path = self._confinement.for_writing(name) if landed else self._confinement.for_reading(name)
        _require_regular(path.stat(), name)
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ArcError(f"{name} is larger than the file tools' limit of {MAX_FILE_BYTES:,} bytes.")
        return data

    def _store(self, name: str, data: bytes) -> str:
        """Write, and say where."""
        path, target = self._confinement.resolve(name), self._confinement.for_writing(name)
        if name.endswith("/"):
            raise ArcError(f"{name} names a folder. Give a file's path; its folders are made as needed.")
        mode = 0o644
        if target.exists():
            _require_regular(target.stat(), name)
            mode = target.stat().st_mode & 0o777
        target.parent.mkdir(parents=True, exist_ok=True)
        # A new file takes the name, so another hard link to the old one keeps its content.
        write_atomically(target, data, mode)
        shown = self._confinement.show(target)
        if target == path:
            return f"{shown}."
        self._landed[path] = target
        return f"{shown}, where this run's changes to {name} go; the original is unchanged."

    def _paged(self, text: str, offset: int, limit: int) -> str:
        """Lines from `offset`. One longer than a page counts as several, so that all can be reached."""
        lines = [
            line[start : start + self._page]
            for line in text.splitlines(keepends=True)
            for start in range(0, len(line), self._page)
        ]
        first = last = max(offset, 1) - 1
        if lines and first >= len(lines):
            raise ArcError(f"There are only {len(lines)} lines; give a smaller offset.")
        end, room = min(first + limit, len(lines)) if limit > 0 else len(lines), self._page
        while last < end and (room := room - len(lines[last])) >= 0:
            last += 1
        shown = "".join(lines[first:last])
        if last < len(lines):
            shown += f"\n[Lines {first + 1}-{last} of {len(lines)}. For more, pass offset {last + 1}.]"
        return shown


def _require_regular(status: os.stat_result, name: str) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise ArcError(f"{name} is a folder; list_files shows what is in it.")
    if not stat.S_ISREG(status.st_mode):
        raise ArcError(f"{name} is a pipe, socket or device, not a file.")


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data
