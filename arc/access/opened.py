"""Noticing that a program opens a file, by Linux's inotify. It is how a shell's reading of outside text is seen."""

import ctypes
import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

_OPEN, _MOVED_FROM, _OVERFLOW, _DELETED, _IS_FOLDER = 0x20, 0x40, 0x4000, 0x8000, 0x40000000
_EVENT = struct.Struct("iIII")


class Opened:
    """Watches folders, each without those below it. Raises OSError where the system can't."""

    def __init__(self, folders: Iterable[Path]) -> None:
        library = ctypes.CDLL(None, use_errno=True)
        if not hasattr(library, "inotify_init1"):
            raise OSError("This system has no inotify.")
        self._descriptor = _checked(library.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._folders: dict[int, Path] = {}
        self._inodes: dict[int, int | None] = {}
        try:
            for folder in filter(Path.is_dir, folders):
                watch = library.inotify_add_watch(self._descriptor, bytes(folder), _OPEN | _MOVED_FROM)
                self._folders[_checked(watch)] = folder
                self._inodes[watch] = _inode(folder)
        except OSError:
            self.close()
            raise

    def files(self) -> Iterator[Path]:
        """What was opened or moved away since the last call. Raises OSError if there were too many to keep."""
        while True:
            try:
                data = os.read(self._descriptor, 1 << 16)
            except BlockingIOError:
                return
            offset = 0
            while offset < len(data):
                watch, kind, _, length = _EVENT.unpack_from(data, offset)
                offset += _EVENT.size + length
                if kind & _OVERFLOW:
                    raise OSError("Too many files were opened to keep track.")
                if kind & _DELETED:
                    self._inodes.pop(watch, None)
                if length and not kind & _IS_FOLDER:
                    yield self._folders[watch] / os.fsdecode(data[offset - length : offset].rstrip(b"\0"))

    def moved_folders(self) -> list[Path]:
        """The watched folders that were renamed, or lie in one that was. Call `files` first."""
        watched = ((self._folders[watch], inode) for watch, inode in self._inodes.items())
        return [folder for folder, inode in watched if _inode(folder) != inode]

    def close(self) -> None:
        os.close(self._descriptor)


def _inode(folder: Path) -> int | None:
    try:
        return folder.stat().st_ino
    except OSError:
        return None


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
