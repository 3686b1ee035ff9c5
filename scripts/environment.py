"""The checkout's own virtual environment, .venv, made with nothing but Python."""

import hashlib
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"


def install(*extras: str) -> Path:
    """Install Arc there with these extras, unless that has been done, and return its folder of programs."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Arc needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    programs = VENV / "bin"
    if not (programs / "pip").exists() and subprocess.run([sys.executable, "-m", "venv", VENV]).returncode:
        sys.exit("Python's venv module does not work here. On Debian and Ubuntu: apt install python3-venv")
    version = hashlib.sha256((CHECKOUT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    done = VENV / "-".join(["installed", version, *extras])
    if not done.exists():
        target = f".[{','.join(extras)}]" if extras else "."
        print(f"Installing {target} into .venv ...", flush=True)
        words = [str(programs / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        if subprocess.run([*words, "--editable", target], cwd=CHECKOUT).returncode:
            sys.exit("The installation failed; pip's message is above.")
        done.touch()
    return programs
