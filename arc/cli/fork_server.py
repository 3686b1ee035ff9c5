"""The process that runs one run's `arc` commands, each in a fork, so that none waits for an interpreter.

`arc.run.command_hosts` starts it, with a socket as its input. It never opens the home, so no command leaves
anything behind for the next.
"""

import atexit
import gc
import json
import os
import select
import socket
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

# The run's first request to its model comes first.
_HOLD_BACK_SECONDS = 0.3
# What most commands need. The rest is imported by the fork that needs it.
_AHEAD = (
    "arc.cli.commands.tasks",
    "arc.cli.commands.status",
    "arc.cli.commands.memory",
    "arc.tasks.hosted",
    "arc.tasks.skill_terms",
    "arc.times",
    "arc.masking",
    "arc.store.chats",
    "arc.store.cycles",
    "arc.store.notices",
    "encodings.utf_8_sig",
)


def main() -> int:
    """Serve until the broker hangs up. A fork may return from here too, with its command's exit code."""
    broker = socket.socket(fileno=0)
    is_called = select.select([broker], [], [], _HOLD_BACK_SECONDS)[0]
    if is_called and not broker.recv(1, socket.MSG_PEEK):
        return 0
    _prepare()
    while streams := socket.recv_fds(broker, 1, 3)[1]:
        with broker.makefile("rb") as lines:
            order = json.loads(lines.readline())
        if not (pid := os.fork()):
            broker.detach()
            return _run(order, streams)
        for descriptor in streams:
            os.close(descriptor)
        broker.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    return 0


def _prepare() -> None:
    gc.set_threshold(50_000)
    for name in _AHEAD:
        import_module(name)
    from arc.cli.root import arc

    # click prepares much at its first use.
    arc.make_context("arc", ["tasks"])
    # A collection in a fork would touch, and so copy, every object that it shares with us.
    gc.freeze()


def _run(order: dict[str, Any], streams: list[int]) -> int:
    from arc import clock
    from arc.cli.root import run

    os.setsid()
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # The old one has noted that a socket can't seek.
    sys.stdin = open(0, encoding=sys.stdin.encoding, errors=sys.stdin.errors, closefd=False)  # noqa: SIM115
    os.chdir(order["folder"])
    for name in os.environ.keys() - order["variables"].keys():
        del os.environ[name]
    os.environ.update(order["variables"])
    clock.restart()
    sys.argv[1:] = order["arguments"]
    code = run(order["arguments"])
    # Taking the interpreter apart costs as much as a command. Only a skill's code may have left a file open.
    if "skills" not in order["arguments"]:
        atexit._run_exitfuncs()
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)
    gc.freeze()
    return code
