"""Review, agents, grants and the ledger. Names load on first use, so that the idle tick pays for none."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from arc.errors import InvalidTransitionError as InvalidTransitionError
    from arc.governance.machines import TaskState as TaskState
    from arc.governance.machines import TaskStateMachine as TaskStateMachine
    from arc.governance.machines import TaskTransition as TaskTransition
    from arc.governance.payments import WaitingForWitness as WaitingForWitness
    from arc.governance.payments import pay as pay

_NAMES = {
    "InvalidTransitionError": "arc.errors",
    "TaskState": "arc.governance.machines",
    "TaskStateMachine": "arc.governance.machines",
    "TaskTransition": "arc.governance.machines",
    "WaitingForWitness": "arc.governance.payments",
    "pay": "arc.governance.payments",
}
__all__ = [*_NAMES]


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    if name not in _NAMES:
        raise AttributeError(f"module 'arc.governance' has no attribute {name!r}")
    return getattr(import_module(_NAMES[name]), name)
