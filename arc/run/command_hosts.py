"""The processes from which one run's `arc` commands are forked. `arc/cli/fork_server.py` is their side."""

import json
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from arc.errors import ArcError


class _Host:
    """A process that forks for one `arc` command at a time."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "arc", "--fork-commands"],
                cwd="/",
                env=variables,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def run(self, order: Mapping[str, object], streams: list[int]) -> int | None:
        """The command's exit code, or None if the host died first."""
        with suppress(OSError, ValueError), self._socket.makefile("rb") as answers:
            socket.send_fds(self._socket, [b"\n"], streams)
            self._socket.sendall(json.dumps(order).encode() + b"\n")
            return int(answers.readline())
        return None

    def close(self) -> None:
        self._socket.close()
        self.process.kill()
        self.process.wait()


class CommandHosts:
    """One host waits between calls. A call that finds it busy or dead starts another.

    `variables` hold the run's marker. The system shows for a fork the environment that its parent started with,
    so a host must never serve another run: its commands would not end with theirs.
    """

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._lock = threading.Lock()
        self._waiting: _Host | None = None
        self._busy: set[_Host] = set()
        self._closed = False

    def start_ahead(self) -> None:
        with suppress(OSError):
            self._give_back(self._take())

    def run(
        self, arguments: list[str], folder: Path, variables: Mapping[str, str], streams: list[int]
    ) -> int:
        """Run a command with these three standard streams, and return its exit code."""
        if any("\0" in word for word in arguments):
            raise ArcError("A command can't contain a NUL character.")
        host = self._take()
        code = host.run({"arguments": arguments, "folder": str(folder), "variables": variables}, streams)
        if code is None:
            host.process.kill()
            host.process.wait()
        self._give_back(host)
        if code is None:
            raise ArcError("This `arc` command was cut off; check what it did before you repeat it.")
        return code

    def close(self) -> None:
        """No command starts after this, not even one that was asked for while its host was starting."""
        with self._lock:
            self._closed = True
            for host in self._busy:
                host.process.kill()
            if self._waiting:
                self._waiting.close()

    def _take(self) -> _Host:
        with self._lock:
            if self._closed:
                raise ArcError("This run has ended, so its `arc` command no longer works.")
            host, self._waiting = self._waiting, None
            if host and host.process.poll() is not None:
                host.close()
                host = None
            host = host or _Host(self._variables)
            self._busy.add(host)
            return host

    def _give_back(self, host: _Host) -> None:
        with self._lock:
            self._busy.remove(host)
            if self._waiting is None and not self._closed:
                self._waiting = host
            else:
                host.close()
