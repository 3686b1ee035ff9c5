"""What a run's workspace adds to its confinement. It is stored with the cycle, where each process finds it."""

from dataclasses import dataclass, field

from arc.app import App
from arc.store import cycles
from arc.store.baseline import CycleBaseline
from arc.store.tasks import Task


@dataclass
class Place:
    """Paths are absolute."""

    # Where the run works, if that is a copy of its --workdir or a checkout of its --repo.
    folder: str | None = None
    # The run's own trees. It sees none of the others.
    trees: list[str] = field(default_factory=list)
    readable: list[str] = field(default_factory=list)
    writable: list[str] = field(default_factory=list)
    read_only: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    # A write by the owner's path, the key, goes to the run's copy.
    redirects: dict[str, str] = field(default_factory=dict)
    # For the sandbox alone: what git needs, and folders that it shows in place of others.
    git_data: list[str] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)
    # The owner's folders, which not even the owner's own script or check may write during this run.
    guarded: list[str] = field(default_factory=list)
    # Variables for all of its commands, and for those in the sandbox.
    environment: dict[str, str] = field(default_factory=dict)
    in_sandbox: dict[str, str] = field(default_factory=dict)


def of(app: App, task: Task) -> Place:
    """The place of the task's run, or an empty one if no run is under way."""
    for cycle in cycles.of_task(app.db, task.id)[-1:]:
        if stored := CycleBaseline.of(cycle).place:
            return Place(**stored)
    return Place()
