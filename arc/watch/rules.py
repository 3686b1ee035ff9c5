"""The rules that tell a loop from progress."""

from array import array
from dataclasses import dataclass, field
from typing import NamedTuple

from arc.settings.watch import Watch
from arc.watch.steps import Step, fingerprint


@dataclass(frozen=True)
class Halt:
    """Why a run was stopped. `evidence` is what it tried last, oldest first."""

    rule: str
    reason: str
    evidence: list[str] = field(default_factory=list)


class Tally:
    """Counts equal keys among the latest `size`."""

    __slots__ = ("_keys", "_size")

    def __init__(self, size: int) -> None:
        self._keys, self._size = array("I"), size

    def add(self, key: int) -> int:
        self._keys.append(key)
        del self._keys[: -self._size]
        return self._keys.count(key)

    def clear(self, keep: int | None = None) -> None:
        if self._keys:
            self._keys = array("I", [key for key in self._keys if key == keep])


class _Move(NamedTuple):
    target: int
    step: int
    before: int
    after: int


class Rules:
    """Each rule sees every step. Counts run from the last progress; where several fire, the first is told."""

    def __init__(self, settings: Watch) -> None:
        self._settings = settings
        self._errors = Tally(4 * settings.same_error)
        self._gists = Tally(4 * settings.similar_errors)
        self._results = Tally(4 * settings.same_result)
        # One byte for each of the latest steps.
        self._stale = bytearray()
        self._failed_on_target = bytearray()
        self._moves: list[_Move] = []
        self._last_target = ""
        self._last_on_file = False

    def forget_errors(self) -> None:
        self._errors.clear()
        self._gists.clear()
        self._moves.clear()
        self._failed_on_target.clear()

    def judge(self, step: Step, progress: bool) -> Halt | None:
        settings = self._settings
        self._stale.append(not progress)
        del self._stale[: -max(settings.repeats, settings.no_progress, 2 * settings.oscillation)]
        found = (
            self._same_error(step, progress),
            self._oscillation(step),
            self._failing_target(step),
            self._similar_errors(step, progress),
            self._same_result(step, progress),
            self._repeats(progress),
        )
        self._last_target, self._last_on_file = step.call.target, bool(step.call.path)
        return next(filter(None, found), None)

    def _same_error(self, step: Step, progress: bool) -> Halt | None:
        target = step.call.target
        key = step.call.target_key ^ step.result
        if progress or (step.ok and target == self._last_target):
            self._errors.clear(keep=key)
        if step.ok or (times := self._errors.add(key)) < self._settings.same_error:
            return None
        return Halt("same_error", f"Same error on '{target}' repeated {times} times")

    def _oscillation(self, step: Step) -> Halt | None:
        call, length = step.call, 2 * self._settings.oscillation
        change = (fingerprint(call.before), fingerprint(call.after)) if call.after and step.ok else (0, 0)
        moves = self._moves = [*self._moves[1 - length :], _Move(call.target_key, step.key, *change)]
        pairs = list(zip(moves, moves[2:], strict=False))
        if len(moves) < length or moves[0].target == moves[1].target:
            return None
        if any(first.target != second.target for first, second in pairs):
            return None
        undone = all(one.after and (one.before, one.after) == (two.after, two.before) for one, two in pairs)
        on_files = (bool(call.path), self._last_on_file)
        circling = all(on_files) or (any(on_files) and all(one.step == two.step for one, two in pairs))
        # Two commands in turn may be a pause and a poll, which `same_result` gives longer.
        if undone or (circling and all(self._stale[-length:])):
            names = f"'{self._last_target}' and '{call.target}'"
            return Halt("oscillation", f"Oscillating between {names}")
        return None

    def _failing_target(self, step: Step) -> Halt | None:
        failed, length = self._failed_on_target, self._settings.no_progress
        if len(self._moves) > 1 and self._moves[-2].target != step.call.target_key:
            failed.clear()
        failed.append(not step.ok)
        del failed[:-length]
        # Errors that keep changing are progress, so half of the actions must also be old news.
        if (
            len(failed) == length
            and sum(failed) * 5 >= length * 4
            and sum(self._stale[-length:]) * 2 >= length
        ):
            return _no_progress(length)
        return None

    def _similar_errors(self, step: Step, progress: bool) -> Halt | None:
        if progress:
            self._gists.clear()
        if step.ok or (times := self._gists.add(step.gist)) < self._settings.similar_errors:
            return None
        return Halt("similar_errors", f"Same error repeated {times} times under changing arguments")

    def _same_result(self, step: Step, progress: bool) -> Halt | None:
        if progress:
            self._results.clear()
        if (times := self._results.add(step.key)) < self._settings.same_result:
            return None
        return Halt("same_result", f"Same result from '{step.call.target}' repeated {times} times")

    def _repeats(self, progress: bool) -> Halt | None:
        length = self._settings.repeats
        latest = self._stale[-length:]
        return (
            _no_progress(length) if not progress and len(latest) == length and latest.count(0) <= 1 else None
        )


def _no_progress(actions: int) -> Halt:
    return Halt("no_progress", f"No meaningful progress in last {actions} actions")
