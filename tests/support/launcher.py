"""Starts `arc` commands by forking a process that has imported Arc already, which saves most of their time."""

import importlib
import json
import os
import sys

PRELOADED = (
    "cli.root app cli.commands.tasks cli.commands.run cli.commands.sensors dispatch.dispatcher run.supervisor"
)
ALSO = ("arc.sensors.results", "arc.sensors.host", "filelock", "statemachine.io", "httpx2")


def start(order):
    from arc import clock, entry

    os.setsid()
    os.chdir(order["cwd"])
    os.environ.clear()
    os.environ.update(order["env"])
    for descriptor, path in enumerate(order["streams"]):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["arc", *order["args"]]
    clock.restart()
    try:
        entry.main()
    except SystemExit as done:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(done.code or 0))
    finally:
        os._exit(70)


if __name__ == "__main__":
    for name in (*(f"arc.{name}" for name in PRELOADED.split()), *ALSO):
        importlib.import_module(name)
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            start(json.loads(line))
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
