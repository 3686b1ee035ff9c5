"""The gate of one run: it marks the run when outside text reaches it, and says what the run may touch now.

Tools, shells and `arc` commands pass it from the broker's threads, before they act and before the model sees a result.
"""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from arc.access import confinement, known_addresses, marking, sandbox, shell_starter
from arc.app import App
from arc.backends.request import Access
from arc.errors import DeniedError
from arc.run.shells import Shell
from arc.store.tasks import Task
from arc.tasks import hosted

# How much of a file is looked through for addresses.
_SCANNED_BYTES = 500_000


class Gate:
    def __init__(self, app: App, task: Task, environment: dict[str, str]) -> None:
        self.key = os.urandom(24).hex()
        # Called once, when the run is marked and its shells have been ended. It secludes the workspace.
        self.on_mark: Callable[[App], None] = lambda app: None
        # The sandbox of another agent's whole process, if one is the back end.
        self.agent_words: Callable[[App], list[str]] | None = None
        self._shared_app, self._task, self._environment = app, task, environment
        self._lock = threading.RLock()
        self._narrowed = marking.is_marked(app, task)
        self._access: Access | None = None
        self._shells: dict[str, Shell] = {}
        # What the run was shown while it held no outside text. Its addresses are the owner's.
        self._owners_addresses: dict[str, None] = {}

    @cached_property
    def _app(self) -> App:
        """The home with a connection of the gate's own, which is used under its lock."""
        app = self._shared_app.acting_as(self._shared_app.caller)
        app.db = app.db.another()
        return app

    def close(self) -> None:
        with self._lock:
            self._weigh_shells()
            if "_app" in vars(self):
                self._app.db.close()

    def answer(self, question: str, arguments: list[Any]) -> object:
        """Answer a question that the back end has sent through `arc.backends.gate`."""
        with self._lock:
            self._weigh_shells()
            match question, arguments:
                case "access", []:
                    return asdict(self.access())
                case "mark", [str(what)]:
                    self.mark(what)
                case "reads", [str(path)]:
                    self._reads(Path(path))
                case _:
                    raise DeniedError(f"The gate has no question {question}.")
            return None

    def access(self) -> Access:
        with self._lock:
            self._narrow_if_marked()
            if self._access is None:
                self._access = _access(self._app, self._task)
            return self._access

    def mark(self, what: str, *, spare: str = "") -> None:
        """Mark the run and end its shells, but for `spare`, which brings the text: the model wrote that one before."""
        with self._lock:
            marking.mark(self._app, self._task, what)
            self._narrow_if_marked(spare)

    def answered(self, command: str, output: str, shell: str) -> None:
        """An `arc` command has ended, and the run is about to see its output."""
        with self._lock:
            # A list cuts the end off a long line. Only a skill's guide may merely name the tag.
            begun = "<untrusted>" in output and command not in ("skills show", "skills use")
            # A script follows no orders, and what it passes on keeps its fence.
            if (begun or marking.holds_fence(output)) and self._task.script is None:
                self.mark(f"the output of `arc {command}`", spare=shell)
            self._narrow_if_marked(shell)

    def heard(self, text: str) -> None:
        """The model was shown `text`, in a tool's result."""
        with self._lock:
            if not self._narrowed:
                self._owners_addresses.update(dict.fromkeys(known_addresses.found_in(text[:_SCANNED_BYTES])))

    def owners_addresses(self, addresses: list[str]) -> None:
        """Note addresses that stand in the owner's words, which the run may fetch even once it is marked."""
        with self._lock:
            if self._narrowed:
                known_addresses.remember(self._app, self._task, addresses)
            else:
                self._owners_addresses.update(dict.fromkeys(addresses))

    def start_shell(self, command: str, connection: socket.socket) -> dict[str, object]:
        """The answer for `arc.access.shell_starter`. Call `end_shell` with its name afterwards."""
        with self._lock:
            self._weigh_shells()
            if self.agent_words and command == self.key:
                return self._start_agent(self.agent_words, connection)
            if self.access().shell is None:
                raise DeniedError("This run has no shell.")
            plain = _only_arc(command, self._environment)
            try:
                words = confinement.sandbox_words(self._app, self._task, self._environment)
            except DeniedError:
                # On `claude` this is the only way to `arc`, which does nothing but ask the broker.
                if plain is None:
                    raise
                words, command = [], plain
            name = os.urandom(8).hex()
            self._shells[name] = Shell(connection, command)
            if not (plain or self._narrowed):
                self._shells[name].watch(self._app)
            return {"words": words, "command": command, "name": name}

    def _start_agent(self, words: Callable[[App], list[str]], connection: socket.socket) -> dict[str, object]:
        """The answer for `arc.backends.acp.lease`, which sends the gate's key in place of a command."""
        self._narrow_if_marked()
        answer, name = words(self._app), os.urandom(8).hex()
        self._shells[name] = Shell(connection, "")
        if not self._narrowed:
            self._shells[name].watch(self._app)
        return {"words": answer, "name": name}

    def end_shell(self, name: str) -> None:
        shell = self._shells[name]
        shell.ended.set()
        with self._lock, closing(self._shells.pop(name)):
            if not self._narrowed and (what := shell.has_read(self._app)):
                self.mark(what)

    def _weigh_shells(self) -> None:
        for shell in self._shells.values():
            if not self._narrowed and (what := shell.has_read(self._app)):
                self.mark(what)

    def _narrow_if_marked(self, spare: str = "") -> None:
        if self._narrowed or not marking.is_marked(self._app, self._task):
            return
        self._narrowed, self._access = True, None
        for name, shell in self._shells.items():
            if name != spare:
                shell.stop()
        known_addresses.remember(self._app, self._task, self._owners_addresses)
        self.on_mark(self._app)

    def _reads(self, path: Path) -> None:
        if marking.is_outside(self._app, path):
            self.mark(f"the file {marking.key_of(self._app, path)}")
        elif path.is_file() and not (self._narrowed and self._may_have_written(path)):
            with suppress(OSError), path.open("rb") as file:
                text = file.read(_SCANNED_BYTES).decode(errors="replace")
                self.owners_addresses(list(known_addresses.found_in(text)))

    def _may_have_written(self, path: Path) -> bool:
        access = self.access()
        places = [*access.writable, *access.redirects.values()]
        return any(path.is_relative_to(os.path.realpath(place)) for place in places)


def _access(app: App, task: Task) -> Access:
    for folder in _missing_folders(app, task):
        folder.mkdir(parents=True)
    reach = confinement.reach(app, task)
    reach = reach._replace(writable=sandbox.real_writable(reach.writable, reach.readable))
    shell = shell_starter.words() if hosted.has_shell(app, task) else None
    return Access(workspace=str(confinement.workspace(app, task)), shell=shell, **reach._asdict())


def _missing_folders(app: App, task: Task) -> Iterator[Path]:
    for name in (*confinement.writable_folders(app, task), confinement.PROPOSALS):
        if not os.path.lexists(app.home.root / name):
            yield app.home.root / name


def _only_arc(command: str, environment: dict[str, str]) -> str | None:
    """The command with every word quoted, if it runs nothing but `arc`."""
    from arc.backends.claude.shell import only_arc

    try:
        return only_arc(command, environment)
    except DeniedError:
        return None
