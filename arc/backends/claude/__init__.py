"""The `claude` command as a back end. It has its own tool loop; Arc guards each call."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arc.backends.events import Event
    from arc.backends.request import Request, Tools
    from arc.settings.schema import Model

ENVIRONMENT: tuple[str, ...] = (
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
# Empty: the command's own default, which follows the owner's plan.
DEFAULT_MODEL = ""
CONTEXT_TOKENS = 200_000

NOT_INSTALLED = (
    "`claude` is not on PATH; install it with `npm install -g @anthropic-ai/claude-code` and log in."
)


def missing(model: "Model", environment: Mapping[str, str]) -> str | None:
    """A login can't be seen from outside, so a missing one shows as an outage of the first run."""
    import shutil

    return None if shutil.which("claude", path=environment.get("PATH")) else NOT_INSTALLED


def run(request: "Request", tools: "Tools") -> Iterator["Event"]:
    from arc.backends.claude.session import events

    if request.mcp:
        from arc.backends.mcp.bridge import lend

        lend(request, tools)
    return events(request)
