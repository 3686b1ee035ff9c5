"""Who is calling. It is found out once, when a command starts, and checked by every command."""

from typing import Literal, NamedTuple

from arc.errors import DeniedError

# Set by the broker for a command that it runs on a run's behalf. Setting it by hand only gives rights up.
CYCLE_VARIABLE = "ARC_CYCLE"
# How such a command tells the broker that it was refused. The run sees 1.
REFUSED_CODE = 77
# With an agent's token here, every command is that agent's.
AGENT_VARIABLE = "ARC_AGENT_TOKEN"


class Caller(NamedTuple):
    """`kind` is owner; arc for the dispatcher, sensors and timers; run for a task's processes; or agent."""

    name: str
    kind: Literal["owner", "arc", "run", "agent"]
    task_id: int | None = None
    cycle_id: int | None = None
    untrusted: bool = False
    # The skill whose own code makes the call, if the model does not make it directly.
    skill: str | None = None

    def require_owner(self, action: str) -> None:
        if self.kind != "owner":
            advice = " If your task needs it, close it as blocked and ask." if self.kind == "run" else ""
            raise DeniedError(f"Only the owner may {action}.{advice}")

    def refuse_run(self, action: str) -> None:
        """Agents are refused too: this is for the owner and Arc itself."""
        if self.kind in ("run", "agent"):
            self.require_owner(action)

    def refuse_kind(self, kind: str, action: str) -> None:
        if self.kind == kind:
            raise DeniedError(f"Only the owner or an agent with a token may {action}.")

    def require_trust(self, action: str) -> None:
        if self.untrusted:
            raise DeniedError(
                f"A task that came from outside text may not {action}. Report it in your summary."
            )


def hash_token(token: str) -> str:
    from hashlib import sha256

    return sha256(token.strip().encode(errors="replace")).hexdigest()


OWNER = Caller("owner", "owner")
DISPATCHER = Caller("dispatcher", "arc")
