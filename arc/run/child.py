"""The first process of a run: reading it, guarding it, and ending all that it started."""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import TracebackType
from typing import Self

from arc import clock, pipes, processes
from arc.access import confinement
from arc.errors import ArcError
from arc.run import standby
from arc.run.state import Ending, Run
from arc.store import cycles, journal
from arc.store.outcomes import Outcome

BACK_END = [sys.executable, "-P", "-m", "arc.backends.runner"]
MEMORY_POLL_SECONDS = 1.0
KEPT_STDERR_BYTES = 4000


class Child:
    """A run's process, started in its workspace. Leaving the `with` block ends it and all that it started.

    With `orders`, stdin is a pipe that begins with them and stderr is kept apart; without, it joins stdout.
    """

    def __init__(
        self, run: Run, words: list[str], environment: Mapping[str, str], orders: bytes | None = None
    ):
        self._run, self._is_back_end = run, words == BACK_END
        history = journal.about(run.app.db, "task", run.task.id)
        self._journal_seen = max(entry.id for entry in history if entry.action == "start")
        if run.app.db.machine and cycles.has_ended(run.app.db, run.cycle.id):
            raise ArcError("its worker had been given up for dead.")
        folder, variables = (
            confinement.workspace(run.app, run.task),
            {**environment, **clock.child_environment()},
        )
        started = standby.take() if self._is_back_end and folder.is_dir() else None
        self.process = started or subprocess.Popen(
            words,
            bufsize=0,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL if orders is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if orders is None else subprocess.PIPE,
            start_new_session=True,
        )
        self._leader = processes.identity(self.process.pid)
        self._family = processes.Family(run.cycle.marker or "", self._leader)
        self._errors = (
            [pipes.Pipe(self.process.stderr.fileno(), KEPT_STDERR_BYTES)] if self.process.stderr else []
        )
        self._heard = self._guarded = self._measured = time.monotonic()
        self._leader_stored = self._all_gone = False
        if started:
            self.send(standby.greeting(folder, variables))
        self.send(orders or b"")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not self._all_gone:
            # A back end may have to tell its agent to stop.
            self._family.end(leader_first=self._is_back_end)
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout, self.process.stderr)):
            pipe.close()

    def send(self, data: bytes) -> None:
        with suppress(BrokenPipeError):
            while data and self.process.stdin:
                data = data[self.process.stdin.write(data) :]

    def output(self) -> Iterator[bytes]:
        """Stdout as it comes, and b"" while nothing does, until the process has exited."""
        for data in pipes.output(self.process, *self._errors):
            if data:
                self._heard = max(self._heard, time.monotonic())
            yield data
        # What it left running may say a last word as it is ended.
        if self._family.end():
            yield from pipes.output(self.process, *self._errors)
        else:
            # Where none is left, none can start another, so the search need not be repeated.
            self._all_gone = True

    @property
    def stderr(self) -> str:
        return "".join(pipe.text for pipe in self._errors)

    def excuse_silence(self, seconds: float) -> None:
        self._heard = time.monotonic() + seconds

    def guard(self) -> Ending | None:
        """Why it must be ended now, for the reasons that hold for models and scripts alike."""
        run, now, limits = self._run, time.monotonic(), self._run.app.settings.dispatch
        if run.stop.is_set():
            return Ending(Outcome.INTERRUPTED, "The dispatcher was told to stop during this run")
        if now - self._guarded < pipes.POLL_SECONDS:
            return None
        self._guarded = now
        if not self._leader_stored:
            # Until now the marker alone would have had to lead recovery to it. Most scripts never get here.
            cycles.update(run.app.db, run.cycle.id, leader=self._leader)
            self._leader_stored = True
        if now - self._heard > limits.silence_timeout:
            span = clock.format_duration(limits.silence_timeout)
            return Ending(
                Outcome.CUT_OFF, f"It was silent for {span} (dispatch.silence_timeout), and was ended"
            )
        return self._closed_by_another() or self._over_memory(now, limits.memory_mb)

    def _closed_by_another(self) -> Ending | None:
        task_id = self._run.task.id
        for entry in journal.about(self._run.app.db, "task", task_id, self._journal_seen):
            self._journal_seen = entry.id
            if entry.to_state and entry.actor != f"run:{task_id}":
                return Ending(
                    Outcome.STOPPED, f"Stopped, because {entry.actor} made the task {entry.to_state}"
                )
        return None

    def _over_memory(self, now: float, limit_mb: int) -> Ending | None:
        if not limit_mb or now - self._measured < MEMORY_POLL_SECONDS:
            return None
        self._measured, used = now, self._family.memory() // 2**20
        if used <= limit_mb:
            return None
        return Ending(
            Outcome.HALTED,
            f"Its processes held {used} MB of memory, over the cap of {limit_mb} (dispatch.memory_mb)",
        )
