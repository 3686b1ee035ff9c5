"""Install Arc, make a home, let a sensor queue a task, run it, and show the result and its commit.

python3 scripts/try.py [DIR]
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from environment import CHECKOUT, install, provide_openmp

EXAMPLE = CHECKOUT / "examples" / "first-task"
HAS_BACKEND = """
import os
from arc import backends
from arc.app import App
backends.resolve(App.open().settings.model, os.environ)
"""


def show(*words: str) -> None:
    print(f"\n$ {shlex.join(words)}", flush=True)
    if subprocess.run(words).returncode:
        sys.exit("That failed; `arc doctor` in the home says more.")


def main() -> None:
    home = Path(sys.argv[1] if len(sys.argv) > 1 else CHECKOUT / "my-agent").resolve()
    programs = install()
    os.environ |= {
        "PATH": f"{programs}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "ARC_HOME": str(home),
    }
    show("arc", "init", os.path.relpath(home))
    for file in EXAMPLE.glob("*/*"):
        if not (target := home / file.relative_to(EXAMPLE)).exists():
            target.parent.mkdir(exist_ok=True)
            shutil.copyfile(file, target)
    print("\nAdded a note, inbox/notes.txt, and a sensor that watches for such notes, sensors/inbox.toml.")
    if subprocess.run([programs / "python", "-P", "-c", HAS_BACKEND], capture_output=True).returncode:
        print("There is no `claude` and no model key, so the embedded model will do the task.")
        install("local")
        provide_openmp()
    os.chdir(home)
    show("arc", "tick")
    task = json.loads(
        subprocess.run(["arc", "tasks", "show", "1", "--json"], capture_output=True).stdout or "{}"
    )
    if task.get("status") != "completed":
        sys.exit(f"The task is {task.get('status', 'missing')}; `arc why 1` in {home} says why.")
    show("git", "--no-pager", "show", "--format=%h %s")
    print(
        f"\nTo go on: . {shlex.quote(str(programs / 'activate'))} && cd {shlex.quote(str(home))} && arc status"
    )


if __name__ == "__main__":
    main()
