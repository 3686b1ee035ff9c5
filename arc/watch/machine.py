"""The watch over one run: it follows the run's events and says when to halt."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from arc.settings.watch import Watch
from arc.text import one_line
from arc.watch.novelty import Novelty
from arc.watch.progress import Progress
from arc.watch.rules import Halt, Rules, Tally
from arc.watch.states import RunState
from arc.watch.steps import Call, Step, fingerprint, read_call, read_step

MAX_OPEN_CALLS = 256
EVIDENCE = 6


class LoopWatch:
    """Give it a run's events in order. A halt is final: every later check returns the same `Halt`.

    Callbacks: `on_state(left, entered)`, `on_phase(name)`, `on_progress(step number)`, `on_halt(halt)`.
    """

    def __init__(
        self,
        settings: Watch | None = None,
        *,
        now: float = 0.0,
        on_state: Callable[[str, str], None] | None = None,
        on_phase: Callable[[str], None] | None = None,
        on_progress: Callable[[int], None] | None = None,
        on_halt: Callable[[Halt], None] | None = None,
    ) -> None:
        self.halt: Halt | None = None
        self._settings = settings or Watch()
        self._on_phase, self._on_progress, self._on_halt = on_phase, on_progress, on_halt
        self._state = RunState(now, on_state)
        self._novelty = Novelty()
        self._rules = Rules(self._settings)
        self._progress = Progress()
        self._open: dict[str, tuple[Call, float]] = {}
        self._tried: list[bytes] = []
        self._messages = Tally(8 * self._settings.same_message)
        self._wait_until = float("-inf")
        self._waits = 0
        self._now = now

    @property
    def state(self) -> str:
        return self._state.name

    def begin(self, now: float) -> None:
        """Raises InvalidTransitionError unless the run is idle."""
        self._take("begin", now)

    def message(self, text: str, now: float) -> Halt | None:
        if self.halt or not text.strip():
            return self.halt
        self._stream(now)
        times = self._messages.add(fingerprint(" ".join(text.split())))
        if times >= self._settings.same_message and self._settings.enabled and not self._waiting(now):
            self._stop("same_message", f"Same message repeated {times} times", now, f"Said: {one_line(text)}")
        return self.halt

    def tool_call(self, id: str, name: str, input: Mapping[str, Any], now: float, digest: str = "") -> None:
        """`digest` stands for the whole input where a recording has cut it short."""
        if self.halt:
            return
        self._stream(now)
        if self.state != "executing":
            self._take("execute", now)
        self._messages.clear()
        self._open[id] = (read_call(name, input, digest), now)
        if len(self._open) > MAX_OPEN_CALLS:
            del self._open[next(iter(self._open))]

    def tool_result(self, id: str, output: str, ok: bool, now: float, digest: str = "") -> Halt | None:
        """`digest` stands for the whole output where a recording has cut it short."""
        if self.halt or id not in self._open:
            return self.halt
        step = read_step(self._open.pop(id)[0], output, ok, digest)
        self._take("check", now)
        found = self._judge(step, now)
        if found and self._settings.enabled:
            self._stop(found.rule, found.reason, now)
        else:
            self._take("execute" if self._open else "proceed" if ok else "recover", now)
        return self.halt

    def phase(self, name: str, now: float) -> None:
        """Errors are forgotten. What the run has seen is not, so new phases don't hide a loop."""
        if self.halt:
            return
        self._wake(now)
        self._take("phase", now)
        self._mark_declaration()
        self._rules.forget_errors()
        self._progress.start_phase(name, now)
        self._take("execute" if self._open else "proceed", now)
        if self._on_phase:
            self._on_phase(name)

    def wait(self, seconds: float, now: float) -> bool:
        """Excuse repeats for `seconds`. One wait too many without progress ends the wait, and gives False."""
        self._mark_declaration()
        self._waits += 1
        granted = self._waits <= self._settings.max_waits
        self._wait_until = (
            now + min(seconds, self._settings.max_wait) if granted else min(self._wait_until, now)
        )
        return granted

    def overdue(self, limit: float, now: float) -> Halt | None:
        """Halt if a call has been open for over `limit` seconds, counted from the end of any wait."""
        for call, started in self._open.values():
            if not self.halt and now - max(started, self._wait_until) > limit:
                reason = f"Tool call '{call.label}' gave no result in {limit:g} seconds"
                self._stop("tool_timeout", reason, now, f"{call.label} -> no result")
        return self.halt

    def finish(self, now: float) -> None:
        self._open.clear()
        if self.state not in ("idle", "halted"):
            self._take("finish", now)

    def snapshot(self) -> dict[str, Any]:
        """The run so far, as JSON of bounded size."""
        return {
            "state": self.state,
            "seconds": self._state.seconds(),
            **self._progress.snapshot(self._now),
            "halt": asdict(self.halt) if self.halt else None,
        }

    def _judge(self, step: Step, now: float) -> Halt | None:
        self._progress.record(step)
        # As bytes, because one wide character makes a string take up to four times the memory.
        self._tried = [*self._tried[1 - EVIDENCE :], f"Step {self._progress.steps}: {step}".encode()]
        progress = self._novelty.is_progress(step)
        if progress:
            self._waits = 0
            if self._on_progress:
                self._on_progress(self._progress.steps)
        elif self._waiting(now) and not step.call.after:
            return None
        return self._rules.judge(step, progress)

    def _mark_declaration(self) -> None:
        """A command shows that it declares. Any other tool is known only by being open at the time."""
        if len(self._open) == 1:
            [(id, (call, started))] = self._open.items()
            if not call.command and not call.path:
                self._open[id] = (call._replace(key=0, declares=True), started)

    def _waiting(self, now: float) -> bool:
        return now < self._wait_until

    def _wake(self, now: float) -> None:
        if self.state == "idle":
            self.begin(now)

    def _stream(self, now: float) -> None:
        self._wake(now)
        if self.state not in ("streaming", "executing"):
            self._take("stream", now)

    def _take(self, action: str, now: float) -> None:
        self._now = now
        self._state.take(action, now)

    def _stop(self, rule: str, reason: str, now: float, *last: str) -> None:
        self.halt = Halt(rule, reason, [*(line.decode() for line in self._tried), *last])
        self._take("halt", now)
        if self._on_halt:
            self._on_halt(self.halt)
