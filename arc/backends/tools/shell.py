"""The tool that runs a shell command, in the run's sandbox."""

from arc.backends import commands
from arc.backends.kit import TEXT, Definition, Kit
from arc.errors import ArcError

_NO_PROGRAM = (126, 127)
_HINT = "If the sandbox hides a program that is installed, the owner can list it in sandbox.read."


def run(kit: Kit, command: str) -> str:
    sandbox = kit.request.access.shell
    assert sandbox is not None
    try:
        return commands.run(kit.request, [*sandbox, "sh", "-c", command])
    except commands.ExitError as error:
        if error.code in _NO_PROGRAM:
            raise ArcError(f"{error}\n{_HINT}") from None
        raise


TOOL = Definition(
    "Run a command with sh in the workspace, and get its output. No state is kept between calls.",
    run,
    required={"command": TEXT},
    twin="Bash",
    is_offered=lambda request: request.access.shell is not None,
)
