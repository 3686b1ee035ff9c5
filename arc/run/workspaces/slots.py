"""The folders in .workers/ that hold trees. One is locked while a run has it, and is used again afterwards."""

import fcntl
import hashlib
import json
import os
import re
from itertools import count
from pathlib import Path
from typing import IO, Any

from arc.app import App
from arc.changes import kept
from arc.home import TREES, Home
from arc.store import machines
from arc.store.baseline import CycleBaseline
from arc.text import write_atomically

STATE = f"{TREES}/.state"


class Slot:
    """`root` has the files. `state` has what Arc knows of them, out of the run's reach."""

    def __init__(self, home: Home, name: str) -> None:
        self.name, self.root, self.state = name, home.origin / TREES / name, home.origin / STATE / name
        self._home = home
        self._lock: IO[bytes] | None = None

    def lock(self) -> bool:
        """Take the slot. False if another run has it. The lock ends with this process at the latest."""
        kept.trees_folder(self._home)
        self.state.parent.mkdir(exist_ok=True)
        file = self.state.with_name(f"{self.name}.lock").open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return False
        self._lock = file
        return True

    @property
    def descriptors(self) -> tuple[int, ...]:
        return (self._lock.fileno(),) if self._lock else ()

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def read(self, name: str) -> Any:
        try:
            return json.loads((self.state / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, name: str, value: object) -> None:
        write_atomically(self.state / f"{name}.json", json.dumps(value).encode())

    def forget(self, name: str) -> None:
        (self.state / f"{name}.json").unlink(missing_ok=True)

    def empty(self) -> None:
        self.forget("idle")
        kept.remove(self.root)
        kept.remove(self.state)


def take(app: App, stem: str) -> Slot:
    """The first slot of this kind that no run has, and that holds no crashed run's work."""
    for number in count(1):
        slot = Slot(app.home, f"{stem}-{number}")
        if slot.lock():
            if slot.name not in unsettled(app) and not slot.read("stranded"):
                return slot
            slot.unlock()
    raise AssertionError


def stem_for(app: App, repository: Path) -> str:
    if repository == app.home.origin:
        return "home"
    name = re.sub(r"[^A-Za-z0-9]+", "-", repository.name).strip("-")[:30] or "repository"
    return f"{name}-{hashlib.sha256(os.fsencode(repository)).hexdigest()[:6]}"


def unsettled(app: App) -> set[str]:
    """The slots of runs that are under way, or that crashed and have not been wound up."""
    return {name for cycle in machines.unsettled(app.db) for name in CycleBaseline.of(cycle).slots}
