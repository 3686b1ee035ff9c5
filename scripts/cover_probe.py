"""Traces one Python process from its start, for cover.py, and leaves the arcs that it took in a file.

coverage.py's own start in a child process imports the whole package and writes a database, which takes longer
than most `arc` commands do. So this loads only its C tracer, and imports next to nothing.
"""

import atexit
import marshal
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import FrameType


class Probe:
    def __init__(self, library: str, sources: tuple[str, ...], folder: str) -> None:
        loader = ExtensionFileLoader("tracer", library)
        self._library = loader.create_module(ModuleSpec("tracer", loader, origin=library))
        loader.exec_module(self._library)
        self._sources, self._folder = sources, folder
        self._arcs: dict[str, set[int]] = {}
        self._decisions: dict[str, object] = {}
        # A tracer that is freed switches tracing off, in whichever thread happens to free it.
        self._tracers: list[object] = []

    def trace_this_thread(self) -> Callable[..., None]:
        tracer = self._library.CTracer()
        self._tracers.append(tracer)
        tracer.data, tracer.trace_arcs = self._arcs, True
        tracer.should_trace, tracer.should_trace_cache = self._decide, self._decisions
        # The tracer crashes on an attribute that was never set.
        tracer.lock_data = tracer.unlock_data = lambda: None
        tracer.concur_id_func = tracer.should_start_context = tracer.switch_context = None
        tracer.check_include = tracer.disable_plugin = tracer.warn = None
        tracer.file_tracers = {}
        function: Callable[..., None] = tracer.start()
        return function

    def _decide(self, filename: str, frame: FrameType) -> object:
        decision = self._library.CFileDisposition()
        decision.source_filename, decision.trace = filename, filename.startswith(self._sources)
        decision.file_tracer, decision.has_dynamic_filename = None, False
        if decision.trace:
            self._arcs.setdefault(filename, set())
        return decision

    def save(self) -> None:
        """Write the arcs taken since the last call."""
        taken = {file: list(arcs) for file, arcs in self._arcs.copy().items() if arcs}
        if not taken:
            return
        path = f"{self._folder}/{os.getpid()}-{time.monotonic_ns()}"
        try:
            with open(path, "wb") as part:
                marshal.dump(taken, part)
            os.rename(path, f"{path}.arcs")
        except OSError:
            # The process has confined itself, or outlived the measurement.
            return
        for file, arcs in taken.items():
            self._arcs[file].difference_update(arcs)

    def saving_first(self, function: Callable[..., object]) -> Callable[..., object]:
        def call(*args: object) -> object:
            self.save()
            return function(*args)

        return call


def start(library: str, sources: tuple[str, ...], folder: str, owner: int) -> None:
    try:
        os.kill(owner, 0)
    except OSError:
        # This is a sandbox, or the measurement was killed and left its hook behind.
        return
    # A virtual environment's hooks are read twice.
    if sys.gettrace():
        return
    probe = Probe(library, sources, folder)

    def terminate(number: int, frame: FrameType | None) -> None:
        probe.save()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    atexit.register(probe.save)
    os.register_at_fork(before=probe.save)
    for name in ("_exit", "execv", "execve", "killpg"):
        setattr(os, name, probe.saving_first(getattr(os, name)))
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
    threading.settrace(lambda *event: probe.trace_this_thread()(*event))
    probe.trace_this_thread()
