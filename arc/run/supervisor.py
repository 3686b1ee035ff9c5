"""Running a task on a back end, under the loop watch and the budgets."""

import json
import os
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass

from arc.backends.events import (
    TYPES,
    End,
    Event,
    Pulse,
    SubagentStart,
    TaskClose,
    Text,
    ToolCall,
    ToolResult,
    Usage,
    from_record,
)
from arc.backends.request import Request
from arc.run import keys
from arc.run.child import BACK_END, Child
from arc.run.choice import Choice
from arc.run.meter import Meter
from arc.run.state import Ending, Run
from arc.run.transcripts import describe, describe_call
from arc.shell import describe_exit
from arc.store import cycles, journal
from arc.store.outcomes import Outcome
from arc.tasks import lifecycle
from arc.text import one_line
from arc.watch import Halt, LoopWatch

# At a cap, a reply that has been paid for may still turn out to be the last. It gets this long to say so.
GRACE_SECONDS = 2.0
GRACE_EVENTS = 4
SAVE_SECONDS = 5.0
RECENT_STEPS = 12
STEP_WIDTH = 200


def supervise(run: Run, choice: Choice, request: Request) -> Ending:
    """Run the back end in a process of its own, until it ends or a limit ends it."""
    orders = json.dumps({"backend": choice.backend, "request": asdict(request)}).encode() + b"\n"
    environment = keys.for_backend(
        run.app.settings, choice.route.role, choice.backend, os.environ, run.environment
    )
    with _confined(run, choice, environment), Child(run, BACK_END, environment, orders) as child:
        supervisor = _Supervisor(run, child, Meter(run, choice.settings.price, _address(choice, environment)))
        ending = supervisor.follow()
    return supervisor.conclude(ending)


def _confined(run: Run, choice: Choice, environment: dict[str, str]) -> AbstractContextManager[None]:
    if not choice.traits.is_agent:
        return nullcontext()
    from arc.run import agent_sandbox

    return agent_sandbox.around(run, choice.settings, environment)


def _address(choice: Choice, environment: dict[str, str]) -> str:
    """Where the requests go, for a back end whose list prices depend on that."""
    traits = choice.traits
    if not (traits.priced_at and traits.variables):
        return ""
    return choice.settings.base_url or environment.get(traits.variables.address) or traits.priced_at


@dataclass
class _Cap:
    """A budget that was reached, when, and how many events have come since."""

    ending: Ending
    since: float
    events: int = 0


class _Supervisor:
    def __init__(self, run: Run, child: Child, meter: Meter) -> None:
        self.run, self.child, self.meter = run, child, meter
        self.watch = LoopWatch(run.app.settings.watch, now=time.monotonic())
        self.watch.begin(time.monotonic())
        self.open_calls: dict[str, ToolCall] = {}
        self.subagents: set[str] = set()
        self.denied: set[str] = set()
        self.recent: list[str] = []
        self.last_text = ""
        self.declarations = self.declarations_seen = 0
        # Whether its latest `tasks close` had another status than completed. It counts if that call failed.
        self.giving_up = False
        self.saved = time.monotonic()
        self.cap: _Cap | None = None

    def follow(self) -> Ending:
        unfinished = b""
        for data in self.child.output():
            *lines, unfinished = (unfinished + data).split(b"\n")
            for line in lines:
                if ending := self._handle(from_record(json.loads(line), TYPES)):
                    return ending
                self.child.send(b"\n")
            if ending := self.child.guard() or self._check():
                return ending
        last_words = one_line(self.child.stderr[-500:], 500)
        return Ending(
            Outcome.CUT_OFF,
            f"The back end {describe_exit(self.child.process.returncode)} mid-run. {last_words}",
        )

    def _handle(self, event: Event) -> Ending | None:
        match event:
            case Pulse(note):
                if note:
                    self.run.observer(event)
            case SubagentStart(call_id):
                self.subagents.add(call_id)
            case TaskClose(done):
                self.giving_up = not done
            case _:
                return self._step(event)
        return None

    def _step(self, event: Event) -> Ending | None:
        """Put an event in the transcript, and hold it to the loop watch and the budgets."""
        stored, now, halt = self.run.note(event), time.monotonic(), None
        if not isinstance(stored, Text) and (line := describe(stored, STEP_WIDTH)):
            self.recent = [*self.recent, line][-RECENT_STEPS:]
        # The watch compares whole inputs and outputs, which the transcript cuts.
        match event, stored:
            case _, End():
                return Ending(stored.outcome, stored.text, (), stored.outage, stored.resume_at)
            case _, Text(text):
                self.run.answered, self.last_text = True, text
                halt = self.watch.message(text, now)
            case Usage(), _:
                self._book(event)
            case ToolCall(), ToolCall():
                self.run.answered = True
                self.run.steps += 1
                self.open_calls[event.id] = stored
                self.watch.tool_call(event.id, event.name, self.run.app.masker.mask_data(event.input), now)
            case ToolResult(), ToolResult():
                self._close_call(event.id, stored)
                self.run.gate.heard(event.output)
                self._hear_declarations(now)
                halt = self.watch.tool_result(event.id, self.run.app.masker.mask(event.output), event.ok, now)
        return _halted(halt) if halt else self._enforce_cap(event)

    def _close_call(self, call_id: str, result: ToolResult) -> None:
        call = self.open_calls.pop(call_id, None)
        self.subagents.discard(call_id)
        if result.denied and call_id not in self.denied:
            self.denied.add(call_id)
            what = (
                describe_call(call, STEP_WIDTH - 2)
                if call
                else one_line(f"denied: {result.output}", STEP_WIDTH - 2)
            )
            self.run.denials = [*self.run.denials[-9:], what]

    def _book(self, usage: Usage) -> None:
        over = self.meter.add(usage)
        if over is None:
            self.cap = None
        elif self.cap is None:
            self.cap = _Cap(over, time.monotonic())

    def _enforce_cap(self, event: Event) -> Ending | None:
        if isinstance(event, ToolResult):
            # Next comes a request, which would cost more. Another worker may have spent the day's budget.
            return self.cap.ending if self.cap else self.meter.over_budget()
        if self.cap is None:
            return None
        if self.cap.events >= GRACE_EVENTS:
            return self.cap.ending
        if not isinstance(event, ToolCall):
            self.cap.events += 1
        return None

    def _hear_declarations(self, now: float) -> None:
        for entry in journal.about(self.run.app.db, "cycle", self.run.cycle.id, self.declarations_seen):
            self.declarations_seen = entry.id
            self.declarations += entry.action in ("phase", "wait")
            if entry.action == "phase":
                self.watch.phase(entry.reason or "", now)
            elif entry.action == "wait" and self.watch.wait(entry.data["seconds"], now):
                self.child.excuse_silence(entry.data["seconds"])

    def _check(self) -> Ending | None:
        now = time.monotonic()
        if self.cap and now - self.cap.since > GRACE_SECONDS:
            return self.cap.ending
        self._hear_declarations(now)
        if now - self.saved > SAVE_SECONDS:
            self.saved = now
            cycles.update(
                self.run.app.db, self.run.cycle.id, steps=self.run.steps, watch=self.watch.snapshot()
            )
        if self.subagents:
            return None
        halt = self.watch.overdue(self.run.app.settings.dispatch.tool_timeout, now)
        return _halted(halt) if halt else None

    def conclude(self, ending: Ending) -> Ending:
        """A back end's "finished" counts only if something was really said or done."""
        run = self.run
        self.watch.finish(time.monotonic())
        run.watch = self.watch.snapshot()
        if ending.outcome == Outcome.FINISHED:
            ending = ending._replace(text=ending.text.strip() or self.last_text)
            denied = len(self.denied) + len(run.refusals)
            if denied and denied + self.declarations >= run.steps:
                ending = Ending(Outcome.DENIED, f"Every tool that it tried was denied: {run.denied}")
            elif self.giving_up and lifecycle.get(run.app, run.task.id).status == "active":
                text = f"It tried to close its task as not done, and then said: {ending.text}"
                ending = Ending(Outcome.ERROR, text, by_choice=True)
            elif not ending.text and not run.steps:
                ending = Ending(Outcome.CUT_OFF, "The model said nothing")
        if ending.evidence or ending.outcome == Outcome.FINISHED:
            return ending
        return ending._replace(evidence=tuple(self.recent))


def _halted(halt: Halt) -> Ending:
    return Ending(Outcome.HALTED, f"HALTED: {halt.reason}", tuple(halt.evidence))
