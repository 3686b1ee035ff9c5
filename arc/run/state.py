"""A run under way, what its observer is shown, and how it ends."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arc.app import App
from arc.run import transcripts
from arc.run.choice import Choice
from arc.run.gate import Gate
from arc.store.cycles import Cycle
from arc.store.outcomes import Outcome
from arc.store.tasks import Task


class Started(NamedTuple):
    """A run begins."""

    task: Task
    cycle: Cycle


class Done(NamedTuple):
    """One run, and its task as the run left it."""

    task: Task
    cycle: Cycle
    # The files of skills, sensors and workflows that the model wrote.
    code: list[str]

    @property
    def failed(self) -> bool:
        went_wrong = self.cycle.outcome in (Outcome.CUT_OFF, Outcome.CHECK_FAILED, Outcome.OUTAGE)
        return self.task.status == "failed" or (went_wrong and self.task.status == "pending")


Shown = Started | transcripts.Record | Done
Observer = Callable[[Shown], None]


class Ending(NamedTuple):
    """How a run ended: `text` is the last word or the reason, and `evidence` the steps that show it."""

    outcome: Outcome
    text: str = ""
    evidence: tuple[str, ...] = ()
    outage: str | None = None
    resume_at: str | None = None
    # False if it failed before the model or the script began.
    started: bool = True
    # The model gave up by itself, so the failure says nothing about its provider.
    by_choice: bool = False


@dataclass
class Run:
    app: App
    task: Task
    cycle: Cycle
    # The back end. A script has none.
    choice: Choice | None
    environment: dict[str, str]
    # Set when the dispatcher is told to stop.
    stop: threading.Event
    observer: Observer
    gate: Gate
    steps: int = 0
    watch: dict[str, Any] | None = None
    denials: list[str] = field(default_factory=list)
    # Its `arc` commands that were refused for want of a right.
    refusals: list[str] = field(default_factory=list)
    # Whether the model said or did anything, which shows that the provider works.
    answered: bool = False

    @property
    def denied(self) -> str:
        return "; ".join([*self.denials, *self.refusals[-10:]])

    def note(self, record: transcripts.SomeRecord) -> transcripts.SomeRecord:
        """Add to the transcript and show it. Returns the record with secrets masked."""
        stored = transcripts.append(self.app, self.cycle.id, record)
        self.observer(stored)
        return stored
