"""Where a run works: in the owner's own files, or in trees of its own. `kinds.choose` decides."""

from arc.run.workspaces.workspace import Workspace, usable_workers

__all__ = ["Workspace", "usable_workers"]
