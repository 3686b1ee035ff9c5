"""The rules that tell a loop from progress."""

from array import array
from dataclasses import dataclass, field
from typing import NamedTuple

from arc.settings.watch import Watch
from arc.text import one_line
from arc.watch.steps import Step, fingerprint

REMEMBERED = 256


@dataclass(frozen=True)
class Halt:
    """Why a run was stopped. `evidence` is what it tried last, oldest first."""

    rule: str
    reason: str
    evidence: list[str] = field(default_factory=list)


class Streak:
    """How many times in a row the same key came."""

    __slots__ = ("_key", "length")

    def __init__(self) -> None:
        self._key, self.length = 0, 0

    def add(self, key: int) -> int:
        self._key, self.length = key, self.length + 1 if key == self._key else 1
        return self.length


class Rules:
    def __init__(self, settings: Watch) -> None:
        self._settings = settings
        self._seen = array("I")
        self._errors = Streak()
        self.repeats = 0

    def forget_errors(self) -> None:
        self._errors = Streak()

    def judge(self, step: Step, waiting: bool) -> tuple[bool, Halt | None]:
        key = fingerprint(step.call.key, step.result)
        new = key not in self._seen
        if new:
            self._seen.append(key)
            del self._seen[:-REMEMBERED]
            self.repeats = 0
        if waiting:
            return new, None
        self.repeats += not new
        if step.ok:
            self.forget_errors()
        elif self._errors.add(fingerprint(step.call.target, step.result)) >= self._settings.same_error:
            return new, Halt(
                "same_error",
                f"Same error on '{one_line(step.call.target)}' repeated {self._errors.length} times",
            )
        if self.repeats >= self._settings.repeats:
            return new, Halt("no_progress", f"No meaningful progress in last {self.repeats} actions")
        return new, None
