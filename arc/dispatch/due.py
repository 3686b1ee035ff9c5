"""The one list of what comes due by time alone, and of who must wake for it."""

from collections.abc import Iterator
from typing import Literal

from arc.app import App
from arc.store import actor_work, chats, deadlines, notices, publications, sensors, tasks
from arc.tasks import pauses

# The idle tick's note; the two halves of `arc serve`, whose beat catches whatever else is listed; the chats' turns.
Sleeper = Literal["idle", "dispatch", "sensing", "turns"]


def first(app: App, sleeper: Sleeper, since: str) -> str | None:
    """The first moment for which `sleeper` must wake, having last looked at `since`."""
    return min(filter(None, _moments(app, sleeper, since)), default=None)


def _moments(app: App, sleeper: Sleeper, since: str) -> Iterator[str | None]:
    if sleeper in ("idle", "dispatch"):
        yield tasks.next_scheduled(app.db, since)
    if sleeper == "turns":
        yield chats.next_scheduled_turn(app.db, since)
    if sleeper in ("idle", "sensing"):
        # An actor's timer, or the next try of a tree that could not go on.
        yield actor_work.next_moment(app.db, since)
        # A reminder, or the next try of a message.
        yield notices.next_try(app.db, since)
        yield publications.next_try(app.db, since)
    if sleeper == "idle":
        yield deadlines.next_expiry(app.db)
        yield from (outage.resume_at for outage in pauses.outages(app).values())
    if sleeper == "sensing":
        # The idle note asks each sensor's gate instead, which also sees a changed file.
        yield from (each.next_due for each in sensors.every(app.db).values() if (each.next_due or "") > since)
