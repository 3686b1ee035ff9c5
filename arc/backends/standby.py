"""A back end's process that starts before its run, and waits with its imports done. It serves one run, like any other.

Its first line of input is that run's folder and environment, so it holds no key until then.
"""

import io
import json
import os
import sys
import time
from importlib import import_module

from arc import backends, clock
from arc.backends import runner, tools
from arc.settings.schema import BACKENDS


def main() -> None:
    for name in BACKENDS:
        for module in backends.load(name).preload:
            import_module(module)
    for name in tools.NAMES:
        tools.load(name)
    "".encode("idna")
    import_module("encodings.utf_8_sig")
    # Unbuffered, since the rest is the runner's to read.
    if not (line := io.FileIO(sys.stdin.fileno(), closefd=False).readline()):
        return
    given = json.loads(line)
    os.chdir(given["folder"])
    os.environ.clear()
    os.environ.update(given["environment"])
    time.tzset()
    clock.restart()
    runner.main()


if __name__ == "__main__":
    main()
