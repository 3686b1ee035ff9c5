"""What it takes to find a run's changes, also after a crash. Its cycle holds it as JSON until they are stored."""

from dataclasses import dataclass, field
from typing import Any

from arc.store.cycles import Cycle


@dataclass
class TreeFacts:
    """One of the run's trees."""

    slot: str
    # As a changeset names it: "" is the home.
    repository: str
    commit: str | None = None
    # The command that makes the tree ready, if there is one.
    setup: str = ""
    # The way from its top to the task's --workdir, if that lies in it.
    inside: str | None = None
    # Only a --repo task's tree has these. `continued`: its commit is the tip of the task's branch.
    base: str | None = None
    base_commit: str | None = None
    continued: bool | None = None
    warning: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None or name == "commit"}


@dataclass(frozen=True)
class CycleBaseline:
    """Earlier releases stored fewer of these fields. A cycle without a workspace has only the defaults."""

    # Of each repository that is used in place, its `changes.git.Baseline`; and the slot that holds their copies.
    repositories: dict[str, dict[str, Any]] = field(default_factory=dict)
    spares: str | None = None
    # Whether a model does the work or wrote the script. If so, `code` has a digest of each file of the home's code.
    by_model: bool = False
    code: dict[str, str] = field(default_factory=dict)
    # The slot of the home's tree. None: the home is used in place.
    tree: str | None = None
    trees: list[TreeFacts] = field(default_factory=list)
    # The fields of an `access.place.Place`, unless the workspace adds nothing to the run's reach.
    place: dict[str, Any] | None = None
    machine: str | None = None
    began_ns: int = 0

    @classmethod
    def of(cls, cycle: Cycle) -> "CycleBaseline":
        stored = cycle.baseline or {}
        trees = [TreeFacts(**each) for each in stored.get("trees", ())]
        return cls(**{**stored, "trees": trees})

    def to_json(self) -> dict[str, Any]:
        stored = {**vars(self), "trees": [each.to_json() for each in self.trees]}
        if self.place is None:
            del stored["trees"], stored["place"]
        return stored

    @property
    def slots(self) -> set[str]:
        names = (self.tree, self.spares, *(each.slot for each in self.trees))
        return {name for name in names if name}
