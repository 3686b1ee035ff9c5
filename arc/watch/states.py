"""The states of a run, and the time spent in each."""

from collections.abc import Callable

from arc.charts.table import TransitionTable

_ENDS = {"finish": "idle", "halt": "halted"}
_BETWEEN_CALLS = {"stream": "streaming", "phase": "phase_transition", **_ENDS}
_GO_ON = {"proceed": "processing", "execute": "executing"}

RUN_STATES = TransitionTable(
    "run",
    "idle",
    {
        "idle": {"begin": "processing"},
        "processing": _BETWEEN_CALLS,
        "streaming": {"execute": "executing", "phase": "phase_transition", **_ENDS},
        "executing": {"check": "progress_check", "phase": "phase_transition", **_ENDS},
        "progress_check": {**_GO_ON, "recover": "error_recovery", "halt": "halted"},
        "error_recovery": _BETWEEN_CALLS,
        "phase_transition": _GO_ON,
        "halted": {},
    },
    final=("halted",),
)


class RunState:
    """Where a run is in `RUN_STATES`."""

    __slots__ = ("_on_change", "_seconds", "_since", "name")

    def __init__(self, now: float, on_change: Callable[[str, str], None] | None) -> None:
        self.name = "idle"
        self._since = now
        self._seconds: dict[str, float] = {}
        self._on_change = on_change

    def take(self, action: str, now: float) -> None:
        left, self.name = self.name, RUN_STATES.next(self.name, action)
        self._spend(left, now)
        if self._on_change:
            self._on_change(left, self.name)

    def seconds(self) -> dict[str, float]:
        return {name: round(spent, 3) for name, spent in self._seconds.items()}

    def _spend(self, name: str, now: float) -> None:
        # A clock that was set back takes no time away.
        self._seconds[name] = self._seconds.get(name, 0.0) + max(now - self._since, 0.0)
        self._since = now
