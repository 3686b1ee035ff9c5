"""A game's emitted events as text, for the audience or for one player."""

from collections.abc import Iterator

from . import rules
from .events import Data

# As a viewer: someone who sees whispers and diaries too, and someone who sees only what all players do.
AUDIENCE, PUBLIC = "*", ""


def heading(change: Data) -> str:
    where = f"Round {change['round']}: " if change["round"] else ""
    title = f"{where}{change['phase']}"
    return (
        f"\n-- {title} (diary room)"
        if change["phase"] not in ("INIT", *rules.DIARY_ROOMS)
        else f"\n== {title}"
    )


def lines(emitted: list[Data], viewer: str) -> Iterator[str]:
    """A phase in which the viewer sees nothing gets no heading."""
    pending = ""
    for event in emitted:
        if event["type"] == "PHASE_CHANGED":
            pending = heading(event)
        elif event["type"] == "GAME_OVER":
            yield from ("", f"{event['winner']} wins Influence.")
        elif viewer == AUDIENCE or event["only"] is None or viewer in event["only"]:
            yield from pending.splitlines()
            yield f"  {event['text']}"
            pending = ""


def phases(emitted: list[Data]) -> list[str]:
    return [event["phase"] for event in emitted if event["type"] == "PHASE_CHANGED"]
