"""The parts of a workflow type, as the builder collects them."""

from collections.abc import Callable
from dataclasses import dataclass

from arc.charts import Missing
from arc.workflows.project import Project

Guard = Callable[[Project], object]

# The one event that only the owner can ever send. It approves the artifacts before its guard is asked.
APPROVE = "APPROVE"


@dataclass(frozen=True)
class State:
    name: str
    description: str = ""
    owner: bool = False
    final: bool = False
    produces: str | None = None
    adds_tasks: bool = False
    each_task: bool = False
    decides: bool = False
    skills: tuple[str, ...] = ()
    model: str | None = None

    @property
    def has_task(self) -> bool:
        return not (self.owner or self.final)


@dataclass(frozen=True)
class Transition:
    source: str
    target: str
    event: str
    guard: Guard | None = None

    @property
    def guard_name(self) -> str:
        name: str = getattr(self.guard, "__name__", "")
        return name if name.isidentifier() else f"may_{self.event.lower()}"

    def verdict(self, project: Project) -> bool | Missing:
        answer = self.guard is None or self.guard(project)
        if isinstance(answer, Missing):
            return answer
        return bool(answer) or Missing(f"the guard {self.guard_name} does not hold")
