"""What can go wrong with a chart. A failed step leaves the caller's snapshot as it was."""

from collections.abc import Iterable

from arc.errors import ArcError, UsageError, nearest


class ChartError(UsageError):
    """A chart's definition is wrong."""


class EventError(UsageError):
    """An event or an input does not have the shape that the chart declares."""


class SnapshotError(ArcError):
    """A stored snapshot does not fit the chart."""


class StepError(ArcError):
    """One of the chart's own functions failed, or the chart never came to rest."""


def hint(word: object, known: Iterable[str]) -> str:
    """The nearest known name in any case, or else the names that there are."""
    names = sorted(known)
    by_lower = {name.lower(): name for name in names}
    if (near := nearest(str(word)[:200], list(by_lower))) is not None:
        return f" Did you mean '{by_lower[near]}'?"
    return f" Known: {', '.join(names[:20])}{', …' if names[20:] else ''}." if names else ""
