"""What a run has achieved: files, commands, test results, phases and milestones."""

import re
from itertools import islice
from typing import Any

from arc.text import one_line
from arc.watch.steps import Step, content_hash

KEPT = 5
FILES_SHOWN = 200
_TEST_RUN = re.compile(
    r"(?:^|[;&|] ?|-m |\b(?:run|npx|exec) )(?:\w+=\S* )*(?:\S{0,100}/)?"
    r"(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|(?:go|cargo|npm|pnpm|yarn|bun|deno|make|mvn|gradlew?|dotnet|mix|swift)(?: run)? test)(?![\w./])"
)


class Progress:
    """Totals, and the latest few of each kind. Only the list of files grows."""

    __slots__ = ("_commands", "_last_test", "_milestones", "_phases", "_totals", "files", "steps")

    def __init__(self) -> None:
        self.steps = 0
        self.files: dict[str, str] = {}
        self._totals = dict.fromkeys(("errors", "commands", "passed", "failed", "phases"), 0)
        self._commands: dict[str, int] = {}
        self._last_test: bool | None = None
        self._phases: list[tuple[str, int, float]] = []
        self._milestones: list[str] = []

    def record(self, step: Step) -> None:
        self.steps += 1
        self._totals["errors"] += not step.ok
        call = step.call
        if call.after and step.ok:
            # Only a whole write shows the content; an edit's hash is chained to the one before it.
            known = self.files.pop(call.path, "")
            self.files[call.path] = (
                content_hash(known + call.before + call.after) if call.before else call.after
            )
        if call.command:
            self._totals["commands"] += 1
            command = call.command[:60]
            self._commands[command] = self._commands.pop(command, 0) + 1
            if len(self._commands) > KEPT:
                del self._commands[next(iter(self._commands))]
        if _TEST_RUN.search(call.command):
            self._totals["passed" if step.ok else "failed"] += 1
            if step.ok and self._last_test is False:
                self._reach("Tests pass after failing")
            self._last_test = step.ok

    def start_phase(self, name: str, now: float) -> None:
        if self._phases:
            self._reach(f"Completed phase '{self._phases[-1][0]}'")
        self._totals["phases"] += 1
        self._phases = [*self._phases[1 - KEPT :], (one_line(name, 60), self.steps, now)]

    def snapshot(self, now: float) -> dict[str, Any]:
        totals = self._totals
        ends = [*((steps, at) for _, steps, at in self._phases[1:]), (self.steps, now)]
        return {
            "steps": self.steps,
            "errors": totals["errors"],
            "phase_count": totals["phases"],
            "phases": [
                {"name": name, "steps": last - first, "seconds": round(max(end - start, 0.0), 3)}
                for (name, first, start), (last, end) in zip(self._phases, ends, strict=False)
            ],
            "milestones": list(self._milestones),
            "file_count": len(self.files),
            "files": {
                one_line(path, 300): self.files[path] for path in islice(reversed(self.files), FILES_SHOWN)
            },
            "command_count": totals["commands"],
            "commands": dict(self._commands),
            "tests": {"passed": totals["passed"], "failed": totals["failed"], "last_ok": self._last_test},
        }

    def _reach(self, milestone: str) -> None:
        self._milestones = [*self._milestones[1 - KEPT :], f"Step {self.steps}: {milestone}"]
