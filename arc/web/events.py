"""The server-sent events: the journal as it grows, runs as they start and end, their steps, and the chat."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from arc import clock
from arc.app import App
from arc.errors import ArcError
from arc.run import transcripts
from arc.store import activity, cycles, history, journal
from arc.text import one_line
from arc.web import chat, steps
from arc.web.site import Site, encode

POLL_SECONDS = 0.5
HEARTBEAT_SECONDS = 5
PAGE = 500


class Event(NamedTuple):
    name: str
    data: dict[str, Any]
    # The journal's id, from which a client that reconnects goes on.
    id: int | None = None

    def encode(self) -> str:
        return (f"id: {self.id}\n" if self.id else "") + f"event: {self.name}\ndata: {encode(self.data)}\n\n"


class Feed:
    """One client's place in the journal and in the transcripts of the runs under way."""

    def __init__(self, app: App, after: int | None) -> None:
        newest = history.last_entry_id(app.db)
        self._entry = newest if after is None else min(after, newest)
        self._cycle = next((cycle.id for cycle in cycles.newest(app.db, 1)), 0)
        self._offsets = {each.id: steps.size(app, each.id) for each in cycles.unfinished(app.db)}
        self._said = chat.latest(app)

    def poll(self, app: App) -> list[Event]:
        entries = journal.since(app.db, self._entry, PAGE)
        events = [*map(_from_entry, entries), *self._runs(app)]
        self._entry = entries[-1].id if entries else self._entry
        if (said := chat.latest(app)) != self._said:
            self._said = said
            events.append(Event("chat", {}))
        return events

    def _runs(self, app: App) -> Iterator[Event]:
        for cycle in activity.cycles_after(app.db, self._cycle, PAGE):
            self._cycle, self._offsets[cycle.id] = cycle.id, 0
            yield Event("cycle:started", cycle.to_json())
        for cycle_id, offset in list(self._offsets.items()):
            found = cycles.get(app.db, cycle_id)
            records, self._offsets[cycle_id] = transcripts.read(app.home, cycle_id, offset)
            for record in records:
                if found and (line := transcripts.describe(transcripts.parse(record))):
                    yield Event("cycle:step", {"id": cycle_id, "task_id": found.task_id, "text": line})
            if found is None or found.ended_at:
                del self._offsets[cycle_id]
                yield Event("cycle:completed", found.to_json() if found else {"id": cycle_id})


def _from_entry(entry: journal.Entry) -> Event:
    data = {**entry._asdict(), "reason": entry.reason and one_line(entry.reason, 500)}
    del data["data"]
    name = "journal"
    if entry.machine == "task":
        ended = entry.to_state if entry.to_state in ("completed", "failed") else "changed"
        name = "task:created" if entry.action == "create" else f"task:{ended}"
        data["id"] = int(entry.ref)
    elif entry.machine == "sensor" and entry.action in ("queued", "nothing new", "failed"):
        name, data["name"] = "sensor:ran", entry.ref
    return Event(name, data, entry.id)


async def stream(site: Site, feed: Feed) -> AsyncIterator[str]:
    beat = -float("inf")
    # A store or setting that fails ends the stream; the client's next request says why.
    with suppress(ArcError):
        while not site.is_closing():
            if time.monotonic() - beat >= HEARTBEAT_SECONDS:
                beat = time.monotonic()
                yield Event("heartbeat", {"time": clock.stamp()}).encode()
            if events := await site.call(feed.poll):
                yield "".join(event.encode() for event in events)
            await asyncio.sleep(0 if len(events) >= PAGE else POLL_SECONDS)
