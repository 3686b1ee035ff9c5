"""Run `arc` commands in a process each, all let go at the same moment."""

import json
import os
import subprocess
import sys


def race(home, commands):
    """Their exit codes, in order."""
    words = [sys.executable, "-P", __file__, json.dumps([[str(word) for word in each] for each in commands])]
    done = subprocess.run(words, cwd=home.root, env=home.environment(), capture_output=True, text=True)
    assert not done.returncode and "Traceback" not in done.stderr and "fault in Arc" not in done.stderr, (
        done.stderr
    )
    return json.loads(done.stdout)


def _main(commands):
    # Imported before the fork, so that the processes reach the store together.
    from arc.cli import root
    from arc.cli.commands import grants, ledger, tasks  # noqa: F401
    from arc.governance import review, work  # noqa: F401

    (wait, go), children = os.pipe(), []
    for words in commands:
        if (pid := os.fork()) == 0:
            os.close(go)
            os.dup2(2, 1)
            os.read(wait, 1)
            os._exit(root.run(words))
        children.append(pid)
    os.close(go)
    print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in children]))


if __name__ == "__main__":
    _main(json.loads(sys.argv[1]))
