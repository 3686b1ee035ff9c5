"""What a workflow knows: all that its guards and prompts are given."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from arc.errors import UsageError

MAX_ARTIFACTS = 30
MAX_ARTIFACT = 30_000
MAX_TASKS = 100
MAX_TEXT = 10_000
KEPT_NOTES = 12


@dataclass(frozen=True)
class Artifact:
    """It holds its text, not a path, so that an approval covers exactly what was read."""

    type: str
    name: str
    text: str
    approved: bool = False


@dataclass(frozen=True)
class ProjectTask:
    """One piece of the work. `status` is pending, in_progress or completed."""

    title: str
    description: str = ""
    status: str = "pending"
    result: str = ""


@dataclass(frozen=True)
class Project:
    name: str
    type: str
    goal: str = ""
    # In another repository: the worktree, its branch, and the commit that the branch began at.
    workspace: str | None = None
    branch: str | None = None
    base: str | None = None
    artifacts: tuple[Artifact, ...] = ()
    tasks: tuple[ProjectTask, ...] = ()
    # The latest results, and the reason given with the event that led to this state.
    notes: tuple[str, ...] = ()
    feedback: str = ""
    # Fields for its tasks in the queue.
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        artifacts = tuple(Artifact(**each) for each in data["artifacts"])
        tasks = tuple(ProjectTask(**each) for each in data["tasks"])
        return cls(**{**data, "artifacts": artifacts, "tasks": tasks, "notes": tuple(data["notes"])})

    def to_json(self) -> dict[str, Any]:
        return {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }

    @property
    def open_tasks(self) -> tuple[ProjectTask, ...]:
        return tuple(task for task in self.tasks if task.status != "completed")

    @property
    def current_task(self) -> ProjectTask | None:
        return next((task for task in self.tasks if task.status == "in_progress"), None)

    def with_artifact(self, artifact: Artifact) -> Self:
        """One of the same name is replaced, and its approval with it."""
        others = [each for each in self.artifacts if each.name != artifact.name]
        if len(others) >= MAX_ARTIFACTS:
            raise UsageError(f"A workflow has at most {MAX_ARTIFACTS} artifacts; replace one by its name.")
        return replace(self, artifacts=(*others, artifact))

    def with_task(self, task: ProjectTask) -> Self:
        """An open one of the same title is replaced, so that a repeated attempt adds nothing twice."""
        if twin := next((each for each in self.open_tasks if each.title == task.title), None):
            return self.changing(twin, description=task.description)
        if len(self.tasks) >= MAX_TASKS:
            raise UsageError(f"A workflow has at most {MAX_TASKS} tasks; split the goal into two workflows.")
        return replace(self, tasks=(*self.tasks, task))

    def changing(self, task: ProjectTask, **changes: str) -> Self:
        return replace(
            self, tasks=tuple(replace(each, **changes) if each is task else each for each in self.tasks)
        )

    def with_note(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note)[-KEPT_NOTES:])

    def approving(self, name: str | None = None) -> Self:
        """The artifact of this name, or all of them."""
        approved = (
            replace(each, approved=True) if name in (None, each.name) else each for each in self.artifacts
        )
        return replace(self, artifacts=tuple(approved))
