"""Turns a blocking call into a stream of pulses."""

import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

from arc.backends.events import Pulse

T = TypeVar("T")
Say = Callable[[Pulse], None]

_SECONDS_BETWEEN_PULSES = 1.0


def pulsing(call: Callable[[Say], T]) -> Generator[Pulse, None, T]:
    """Run `call(say)` in a thread and return its result.

    Each pulse with news is passed on, and the others at most once a second. Silence stays silence, so that
    the dispatcher can tell a call that hangs.
    """
    pulses: SimpleQueue[Pulse | None] = SimpleQueue()
    result: Future[T] = Future()

    def attempt() -> None:
        try:
            result.set_result(call(pulses.put))
        except BaseException as error:
            result.set_exception(error)
        pulses.put(None)

    threading.Thread(target=attempt, daemon=True).start()
    shown, due = Pulse(), 0.0
    while (pulse := pulses.get()) is not None:
        if pulse.note and pulse != shown:
            shown = pulse
            yield pulse
        elif time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_PULSES
            yield Pulse()
    return result.result()
