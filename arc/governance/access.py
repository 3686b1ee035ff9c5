"""Which commands an agent may use in each of its states. What is not listed here is the owner's."""

from arc.app import App
from arc.caller import AGENT_VARIABLE
from arc.errors import DeniedError, UsageError
from arc.store import agents

_OWNER = "the owner, who has no agent's token set"
_PUBLIC = ("agents list", "agents show", "skills list", "skills show")
_OWN = ("grants list", "ledger balance", "ledger list")
_TASKS = ("tasks list", "tasks show", "tasks history", "changes show")
_TOOLS = ("grants use", "skills run")
_WORK = tuple(
    f"tasks {verb}" for verb in ["claim", "start", "unclaim", "checkpoint", "submit", "abandon", "close"]
)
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


def require_group(group: str, token: str) -> None:
    """For a process that has an agent's token set. It also covers the commands that open no home."""
    if not token.strip():
        raise UsageError(
            f"{AGENT_VARIABLE} is empty; set it to the agent's token, or unset it to be the owner."
        )
    if not any(command.startswith(f"{group} ") for each in COMMANDS.values() for command in each):
        raise DeniedError(f"`arc {group}` is for {_OWNER}.")


def require(app: App, command: str) -> None:
    """Refuse an agent what its state does not allow. Other callers pass."""
    if app.caller.kind != "agent":
        return
    agent = agents.get(app.db, app.caller.name)
    state = agent.state if agent else "terminated"
    if command not in COMMANDS[state]:
        states = [each for each, commands in COMMANDS.items() if command in commands]
        who = f"an agent that is {' or '.join(states)}" if states else _OWNER
        raise DeniedError(f"{app.caller.name} is {state}, and `arc {command}` is for {who}.")
