"""Turns a blocking call into a stream of pulses."""

import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

from arc.backends.events import Pulse

T = TypeVar("T")

_SECONDS_BETWEEN_PULSES = 1.0


def pulsing(call: Callable[[Callable[[str], None]], T]) -> Generator[Pulse, None, T]:
    """Run `call(say)` in a thread and return its result.

    Each new note becomes a pulse, and empty ones at most one a second. Silence stays silence, so that
    the dispatcher can tell a call that hangs.
    """
    notes: SimpleQueue[str | None] = SimpleQueue()
    result: Future[T] = Future()

    def attempt() -> None:
        try:
            result.set_result(call(notes.put))
        except BaseException as error:
            result.set_exception(error)
        notes.put(None)

    threading.Thread(target=attempt, daemon=True).start()
    shown, due = "", 0.0
    while (note := notes.get()) is not None:
        if note and note != shown:
            shown = note
            yield Pulse(note)
        elif time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_PULSES
            yield Pulse()
    return result.result()
