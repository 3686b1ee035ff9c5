"""The loop watch: tells a run that makes progress from one that is stuck. No I/O; it is handed the time."""

from arc.watch.machine import LoopWatch
from arc.watch.rules import Halt
from arc.watch.states import RUN_STATES

__all__ = ["RUN_STATES", "Halt", "LoopWatch"]
