"""Which commands an agent may use in each of its states. What is not listed here is the owner's."""

from arc.app import App
from arc.errors import DeniedError
from arc.store import agents

_PUBLIC = ("agents list", "agents show", "skills list", "skills show")
_OWN = ("grants list", "ledger balance", "ledger list")
_TASKS = ("tasks list", "tasks show", "tasks history", "changes show")
_TOOLS = ("grants use", "skills run")
_WORK = tuple(f"tasks {verb}" for verb in ["claim", "start", "unclaim", "checkpoint", "submit", "abandon", "close"])
_FULL = (
    *("tasks add", "tasks approve", "tasks reject", "tasks reopen"),
    *("ledger propose", "ledger witness", "ledger reject"),
)
COMMANDS: dict[str, tuple[str, ...]] = {
    "anonymous": ("agents identify",),
    "identified": (*_PUBLIC, "agents verify"),
    "verified": (*_PUBLIC, *_OWN, *_TOOLS),
    "squad_assigned": (*_PUBLIC, *_OWN, *_TOOLS, *_TASKS, *_WORK),
    "active": (*_PUBLIC, *_OWN, *_TOOLS, *_TASKS, *_WORK, *_FULL),
    "suspended": (*_PUBLIC, *_OWN, *_TASKS),
    "terminated": (),
}


def require(app: App, command: str) -> None:
    """Refuse an agent what its state does not allow. Other callers pass."""
    if app.caller.kind != "agent":
        return
    agent = agents.get(app.db, app.caller.name)
    state = agent.state if agent else "terminated"
    if command not in COMMANDS[state]:
        states = [each for each, commands in COMMANDS.items() if command in commands]
        who = (
            f"an agent that is {' or '.join(states)}" if states else "the owner, who has no agent's token set"
        )
        raise DeniedError(f"{app.caller.name} is {state}, and `arc {command}` is for {who}.")
