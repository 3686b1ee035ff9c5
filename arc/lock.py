"""One dispatcher at a time. The operating system's lock decides; db/dispatch-lock.json only tells who holds it."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from arc import clock, presence
from arc.errors import ArcError
from arc.home import Home


class Lock:
    def __init__(self, home: Home) -> None:
        self._note = home.lock_note
        self._holder = {"pid": os.getpid(), "process": presence.sign(home), "started_at": clock.stamp()}

    def announce(self, task_id: int | None) -> None:
        scratch = self._note.with_suffix(".tmp")
        scratch.write_text(json.dumps({**self._holder, "task_id": task_id}))
        scratch.replace(self._note)


@contextmanager
def acquire(home: Home) -> Iterator[Lock | None]:
    """Gives None if another dispatcher holds the lock. Any other trouble is an error, never "busy"."""
    import filelock

    guard = filelock.FileLock(home.db / "dispatch.lock", blocking=False)
    try:
        guard.acquire()
    except filelock.Timeout:
        yield None
        return
    except (OSError, NotImplementedError) as error:
        raise _broken(home, error) from error
    try:
        lock = Lock(home)
        try:
            lock.announce(None)
        except OSError as error:
            raise _broken(home, error) from error
        yield lock
    finally:
        with suppress(OSError):
            home.lock_note.unlink()
        guard.release()


@contextmanager
def attempt(home: Home, name: str, seconds: float = 0) -> Iterator[bool]:
    """Hold db/NAME.lock for the block. Gives False if another process or thread still has it after `seconds`."""
    import filelock

    guard = filelock.FileLock(home.db / f"{name}.lock", timeout=seconds)
    try:
        guard.acquire()
    except filelock.Timeout:
        yield False
        return
    try:
        yield True
    finally:
        guard.release()


@contextmanager
def at_rest(home: Home) -> Iterator[bool]:
    """Keep `arc serve` and every dispatcher out for the block. Gives False if one of them is at work."""
    with attempt(home, "serve") as is_ours:
        if not is_ours:
            yield False
            return
        with acquire(home) as lock:
            yield lock is not None


@contextmanager
def held(file: Path) -> Iterator[None]:
    """Hold the lock on `file` for the block, after waiting for as long as it takes."""
    with file.open("ab") as opened:
        fcntl.flock(opened, fcntl.LOCK_EX)
        yield


def _broken(home: Home, error: Exception) -> ArcError:
    return ArcError(
        f"The dispatch lock can't be taken: {error}. Check that {home.db} is writable, on a local disk "
        "with room, and that dispatch.lock and dispatch-lock.json there are plain files."
    )


def holder(home: Home) -> dict[str, Any] | None:
    """The note of the live dispatcher, if there is one."""
    try:
        note = json.loads(home.lock_note.read_bytes())
        return dict(note) if presence.is_alive(home, note["process"]) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
