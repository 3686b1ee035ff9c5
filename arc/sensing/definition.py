"""The `@sensor` decorator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from arc.schedule import Schedule


@dataclass(frozen=True)
class Definition:
    function: Callable[[Any], Any]
    schedule: Schedule
    enabled: bool = True
    # It only marks time, so its slots are exempt from the daily limit.
    is_timetable: bool = False

    def __call__(self, ctx: Any) -> Any:
        return self.function(ctx)


def sensor(
    *, every: str | None = None, cron: str | None = None, enabled: bool = True
) -> Callable[[Callable[[Any], Any]], Definition]:
    """Mark the function, plain or async, that yields a sensor's `NewTask`s.

    The owner can override all three arguments under [skills.NAME].
    """
    schedule = Schedule.parse(every, cron)
    return lambda function: Definition(function, schedule, enabled)
