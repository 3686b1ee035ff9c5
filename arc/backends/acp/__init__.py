"""Any agent that speaks the Agent Client Protocol, as a back end. It has its own loop and login; Arc lends it tools."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from arc.backends.events import Event
from arc.backends.request import Backend, Offer, Request, Tools

if TYPE_CHECKING:
    from arc.settings.schema import Model

# They say where an agent's files are. A key comes only by `pass_env`.
_ENVIRONMENT = (
    *("CODEX_HOME", "GEMINI_CLI_HOME", "NODE_EXTRA_CA_CERTS"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
)


def missing(model: "Model", environment: Mapping[str, str]) -> str | None:
    """A login can't be seen from outside, so a missing one shows as an outage of the first run."""
    from arc.backends.acp import program

    if not model.command:
        return 'Name the agent in arc.toml, like command = ["gemini", "--acp"].'
    if program.find(model.command[0], environment) is None:
        return (
            f"`{model.command[0]}` is no program on PATH. Install it, or give its whole path in `command`: "
            "a timer's PATH is shorter than your shell's."
        )
    for written in model.state:
        folder = Path(os.path.expanduser(written))
        if not folder.is_absolute() or Path.home().resolve().is_relative_to(folder.resolve()):
            return (
                f'`state` has "{written}". Name the agent\'s own folder by its whole path, like "~/.gemini".'
            )
    return None


def run(request: Request, tools: Tools) -> Iterator[Event]:
    from arc.backends.acp import session

    return session.events(request, tools)


BACKEND = Backend(
    run,
    missing,
    _ENVIRONMENT,
    context_tokens=128_000,
    offer=Offer(
        "another agent, like Codex or Gemini CLI, with its login",
        command="The command that starts it, like gemini --acp",
    ),
    unseen="its login",
    is_agent=True,
)
