"""Running a command for one of the model's tools: `arc` through the broker, any other as a process."""

import os
import subprocess
from collections.abc import Iterable

from arc import broker_client, pipes
from arc.backends.request import Request
from arc.errors import ArcError
from arc.text import storable

# Of a flood, this much of the start and of the end is held in memory.
_KEPT_BYTES = 1 << 20


class ExitError(ArcError):
    """A command exited with a `code` other than 0."""

    def __init__(self, code: int, output: str) -> None:
        super().__init__(f"{output.rstrip()}\n[exit code {code}]".lstrip())
        self.code = code


def run_arc(request: Request, args: list[str]) -> str:
    """What a command prints, with its warnings."""
    _refuse_nul(args)
    code, stdout, stderr = _ask_broker(request, args)
    return _result(code, _collect([(stdout + stderr).encode()]))


def ask_arc(request: Request, args: list[str]) -> str:
    """What a command prints, whole and without its warnings. The broker bounds its size."""
    code, stdout, stderr = _ask_broker(request, args)
    if code:
        raise ArcError(stderr.strip())
    return stdout.rstrip()


def _ask_broker(request: Request, args: list[str]) -> tuple[int, str, str]:
    address, token = (request.tool_environment.get(name, "") for name in ("ARC_BROKER", "ARC_RUN_TOKEN"))
    with open(os.devnull) as nothing:
        return broker_client.ask(address, token, [*map(storable, args)], nothing.fileno())


def run(request: Request, command: list[str]) -> str:
    """Run a command, and return stdout and stderr merged.

    The process stays in the run's group, so the dispatcher's timeouts end it.
    """
    _refuse_nul(command)
    with subprocess.Popen(
        command,
        cwd=request.access.workspace,
        env=request.tool_environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        output = _collect(pipes.output(process))
    return _result(process.returncode, output)


def _refuse_nul(words: list[str]) -> None:
    if any("\0" in word for word in words):
        raise ArcError("A command can't contain a NUL character.")


def _result(code: int, output: str) -> str:
    if code:
        raise ExitError(code, output)
    return output.rstrip()


def _collect(chunks: Iterable[bytes]) -> str:
    data, dropped = bytearray(), 0
    for chunk in chunks:
        data += chunk
        dropped += max(len(data) - 2 * _KEPT_BYTES, 0)
        del data[_KEPT_BYTES:-_KEPT_BYTES]
    text = data.decode("utf-8", "replace")
    return f"{text}\n[The whole output had {len(data) + dropped:,} bytes.]" if dropped else text
