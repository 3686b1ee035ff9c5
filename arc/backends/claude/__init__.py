"""The `claude` command as a back end. It has its own tool loop; Arc guards each call."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from arc.backends.events import Event
from arc.backends.request import ANTHROPIC_VARIABLES, Backend, Offer, Request, Tools

if TYPE_CHECKING:
    from arc.settings.schema import Model

_ENVIRONMENT = (
    "ANTHROPIC_*",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_DISABLE_*",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "NODE_EXTRA_CA_CERTS",
    # The macOS keychain holds the login under the user's name.
    "USER",
)


def missing(model: "Model", environment: Mapping[str, str]) -> str | None:
    """A login can't be seen from outside, so a missing one shows as an outage of the first run."""
    import shutil

    from arc.backends.claude.endings import NOT_INSTALLED

    return None if shutil.which("claude", path=environment.get("PATH")) else NOT_INSTALLED


def _has_login(environment: Mapping[str, str]) -> bool:
    from arc.backends.claude import login

    return login.exists(environment)


def run(request: Request, tools: Tools) -> Iterator[Event]:
    from arc.backends.claude import invocation, session

    if servers := invocation.mcp_servers(request):
        from arc.backends.mcp.bridge import Bridge

        restore = Bridge(request, tools, list(servers)).restore
        # Unlike a map, this can be closed, which ends the command.
        return (restore(event) for event in session.events(request))
    return session.events(request)


BACKEND = Backend(
    run,
    missing,
    _ENVIRONMENT,
    context_tokens=200_000,
    offer=Offer("the claude command, with its login"),
    unseen="its login",
    variables=ANTHROPIC_VARIABLES,
    has_login=_has_login,
)
