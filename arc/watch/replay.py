"""Recorded runs, one JSON object a line, put through the watch that live runs get."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from arc.errors import UsageError
from arc.settings.watch import Watch
from arc.watch.machine import LoopWatch
from arc.watch.rules import Halt

_FIELDS: dict[str, tuple[type, str]] = {
    "tool": (str, "text"),
    "input": (dict, "an object"),
    "ok": (bool, "true or false"),
    "output": (str, "text"),
    "input_sha": (str, "text"),
    "output_sha": (str, "text"),
}
_EXAMPLE = '{"tool": "shell", "input": {"command": "ls"}, "ok": true, "output": "a.txt"}'


class Replay(NamedTuple):
    steps: int
    halted_at: int | None
    halt: Halt | None


def replay(lines: Iterable[str], settings: Watch | None = None) -> Replay:
    """Raises UsageError, naming the line, for one that is not a step."""
    watch = LoopWatch(settings)
    steps, halted_at = 0, None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        step = _read(line, number)
        steps += 1
        if halted_at is None:
            watch.tool_call("", step["tool"], step.get("input", {}), 0.0, step.get("input_sha", ""))
            if watch.tool_result("", step.get("output", ""), step["ok"], 0.0, step.get("output_sha", "")):
                halted_at = steps
    return Replay(steps, halted_at, watch.halt)


def _read(line: str, number: int) -> dict[str, Any]:
    def wrong(problem: str) -> UsageError:
        return UsageError(f"line {number}: {problem}. Each line is one step, like {_EXAMPLE}")

    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        raise wrong("not readable as JSON") from None
    if not isinstance(record, dict):
        raise wrong("not a JSON object")
    step = {name: record[name] for name in _FIELDS if record.get(name) is not None}
    for name, (kind, wanted) in _FIELDS.items():
        if name in ("tool", "ok") and name not in step:
            raise wrong(f"'{name}' is missing")
        if name in step and not isinstance(step[name], kind):
            raise wrong(f"'{name}' must be {wanted}")
    return step
