"""Running sensors side by side, each in a process that can be killed."""

import gc
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from arc import clock, pipes, processes
from arc.access import provenance
from arc.app import App
from arc.sensors.discovery import Sensor
from arc.shell import describe_exit
from arc.skills import job
from arc.skills.job import Job
from arc.store.sensors import SensorRecord

# Each holds about 4 MB of its own, and two descriptors, of which macOS allows 256 by default.
MAX_AT_ONCE = 50
MAX_REPORT_BYTES = 32_000_000
KEPT_LOG_BYTES = 4000

Mode = Literal["gate", "force", "inspect"]


class Host(NamedTuple):
    """What a sensor's process runs: `main` after a fork, or else `python -m module`."""

    module: str
    main: Callable[[Job], None]


@dataclass
class Attempt:
    """One sensor's turn. `report` is what its process said, or an `error` of ours."""

    sensor: Sensor
    record: SensorRecord
    fingerprint: str
    mode: Mode
    now: datetime
    host: Host
    dry_run: bool = False
    how: provenance.Handling = "trusted"
    report: dict[str, Any] = field(default_factory=dict)
    log: str = ""


def run(app: App, attempts: list[Attempt]) -> Iterator[Attempt]:
    """Yield each attempt as it ends, so that a slow one holds up no other."""
    waiting = []
    for attempt in attempts:
        sensor = attempt.sensor
        attempt.how = provenance.handling(app, sensor.units)
        if sensor.rival:
            attempt.report = {"error": f"{sensor.path} and {sensor.rival} have the same name; rename one."}
        elif attempt.how == "waiting":
            attempt.report = {"waiting": provenance.waiting_reason(sensor.units[0])}
        else:
            waiting.append(attempt)
    yield from (attempt for attempt in attempts if attempt.report)
    lifeline = os.pipe()
    running: list[_Child] = []
    try:
        while waiting or running:
            while waiting and len(running) < MAX_AT_ONCE:
                running.append(_Child(app, waiting.pop(0), lifeline))
            pipes.read([pipe for child in running for pipe in (child.report, child.log)], 0.1)
            for child in [child for child in running if child.is_over()]:
                running.remove(child)
                yield child.finish()
    finally:
        for descriptor in lifeline:
            os.close(descriptor)


class _Child:
    def __init__(self, app: App, attempt: Attempt, lifeline: tuple[int, int]) -> None:
        self.attempt, self.timeout = attempt, app.settings.sensors.timeout
        self.marker = os.urandom(12).hex()
        self.process: subprocess.Popen[bytes] | None = None
        self.code: int | None = None
        report_end, report = os.pipe()
        log_end, log = os.pipe()
        self.report, self.log = pipes.Pipe(report_end), pipes.Pipe(log_end, KEPT_LOG_BYTES)
        try:
            self.pid = self._start(app, report, log, lifeline)
        finally:
            os.close(report)
            os.close(log)
        self.family = processes.Family(self.marker, processes.identity(self.pid))
        self.deadline = time.monotonic() + self.timeout

    def _start(self, app: App, report: int, log: int, lifeline: tuple[int, int]) -> int:
        attempt, sensor = self.attempt, self.attempt.sensor
        order = Job.of(
            app.acting_as(app.caller._replace(name=f"sensor:{sensor.name}", kind="arc")),
            sensor.name,
            attempt.how,
            json.loads(json.dumps(attempt.record.state)),
            path=str(sensor.path),
            of_skill=sensor.of_skill,
            mode=attempt.mode,
            record=attempt.record._replace(state={}, streaks={}),
            now=clock.stamp(attempt.now),
            report=report,
            lifeline=lifeline[0],
            timeout=self.timeout,
        )._replace(dry_run=attempt.dry_run, password=app.password if attempt.how == "trusted" else None)
        variables = {**job.environment(app, attempt.how), processes.MARKER_VARIABLE: self.marker}
        # A fork costs a tenth of a new interpreter. It is unsafe on macOS and beside threads, and would
        # hand the model's code all that this process knows.
        if attempt.how == "trusted" and sys.platform == "linux" and threading.active_count() == 1:
            return _fork(app, attempt.host, order, variables, log, lifeline[1])
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": log,
            "stderr": log,
            "pass_fds": (report, lifeline[0]),
        }
        self.process = job.spawn(
            app,
            order,
            attempt.host.module,
            attempt.how,
            variables,
            cwd=app.home.root,
            start_new_session=True,
            **streams,
        )
        return self.process.pid

    def is_over(self) -> bool:
        report = self.report.data
        done = report.endswith(b"\n") and report.startswith(b'{"done"', report.rfind(b"\n", 0, -1) + 1)
        if done or len(report) > MAX_REPORT_BYTES or time.monotonic() > self.deadline:
            return True
        self.code = self._reap(os.WNOHANG)
        return self.code is not None

    def _reap(self, flags: int) -> int | None:
        if self.process:
            return self.process.poll() if flags else self.process.wait()
        pid, status = os.waitpid(self.pid, flags)
        return os.waitstatus_to_exitcode(status) if pid else None

    def finish(self) -> Attempt:
        self.family.end(grace=0)
        if self.code is None:
            self._reap(0)
        pipes.read([self.report, self.log], 0)
        os.close(self.report.descriptor)
        os.close(self.log.descriptor)
        self.attempt.log = self.log.text.strip()
        self.attempt.report = self._report()
        return self.attempt

    def _report(self) -> dict[str, Any]:
        data, report = self.report.data, dict[str, Any]()
        if len(data) > MAX_REPORT_BYTES:
            return {
                "error": f"Its tasks and state are over {MAX_REPORT_BYTES // 10**6} MB; offer less in one run."
            }
        try:
            for line in data.split(b"\n")[:-1]:
                report.update(json.loads(line))
        except (ValueError, TypeError):
            return {"error": "It wrote to a descriptor that is not its own."}
        if not report.get("done"):
            late = f"timed out after {clock.format_duration(self.timeout)} (sensors.timeout), and was killed"
            last_words = self.attempt.log.rpartition("\n")[2]
            how = late if self.code is None else f"{describe_exit(self.code)} before it had finished"
            report["error"] = f"It {how}{f': {last_words}' if last_words else '.'}"
        return report


def _fork(app: App, host: Host, order: Job, variables: dict[str, str], log: int, lifeline: int) -> int:
    # SQLite's locks don't survive a fork with a connection open.
    app.db.close()
    # A collection in the child would touch, and so copy, every object that it shares with us.
    gc.freeze()
    sys.stdout.flush()
    sys.stderr.flush()
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        os.close(lifeline)
        os.chdir(app.home.root)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(log, 1)
        os.dup2(log, 2)
        clock.restart()
        os.environ.clear()
        os.environ.update(variables)
        host.main(order)
    finally:
        os._exit(1)
