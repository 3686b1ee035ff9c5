"""Who is calling. It is found out once, when a command starts, and checked by every command."""

from typing import Literal, NamedTuple

from arc.errors import DeniedError

# Set by the broker for a command that it runs on a run's behalf. Setting it by hand only gives rights up.
CYCLE_VARIABLE = "ARC_CYCLE"


class Caller(NamedTuple):
    """`kind` is owner; arc for the dispatcher, sensors and timers; or run for a task's processes."""

    name: str
    kind: Literal["owner", "arc", "run"]
    task_id: int | None = None
    cycle_id: int | None = None
    untrusted: bool = False
    # The skill whose own code makes the call, if the model does not make it directly.
    skill: str | None = None

    def require_owner(self, action: str) -> None:
        if self.kind != "owner":
            raise DeniedError(
                f"Only the owner may {action}. If your task needs it, close it as blocked and ask."
            )

    def refuse_run(self, action: str) -> None:
        if self.kind == "run":
            self.require_owner(action)

    def require_trust(self, action: str) -> None:
        if self.untrusted:
            raise DeniedError(
                f"A task that came from outside text may not {action}. Report it in your summary."
            )


OWNER = Caller("owner", "owner")
DISPATCHER = Caller("dispatcher", "arc")
