"""Whether a step brought anything new, judged from a memory of fixed size."""

from array import array

from arc.watch.steps import Step

REMEMBERED = 256


class Novelty:
    __slots__ = ("_seen",)

    def __init__(self) -> None:
        self._seen = array("I")

    def is_progress(self, step: Step) -> bool:
        """A new call or a new result is progress, unless new arguments only met a known error."""
        if not self._learn(step.key):
            return False
        if step.ok:
            return True
        new_error = self._learn(step.gist)
        # A failing command that is run again and says something else is a poll: "3 of 9 checks pending".
        polled = not step.call.path and not self._learn(step.call.key)
        return new_error or polled

    def _learn(self, key: int) -> bool:
        if key in self._seen:
            return False
        self._seen.append(key)
        del self._seen[:-REMEMBERED]
        return True
