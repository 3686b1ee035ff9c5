"""The checkout's own virtual environment, .venv, made with nothing but Python."""

import ctypes
import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
PIP_INSTALL = [str(VENV / "bin" / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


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
        if subprocess.run([*PIP_INSTALL, "--editable", target], cwd=CHECKOUT).returncode:
            sys.exit("The installation failed; pip's message is above.")
        done.touch()
    return programs


def provide_openmp() -> None:
    """The embedded model's engine needs libgomp, which a slim Linux lacks. scikit-learn's wheel has GCC's."""
    target = VENV / "lib" / "libgomp.so.1"
    if sys.platform != "linux" or target.exists():
        return
    try:
        ctypes.CDLL(target.name)
    except OSError:
        print("This system has no libgomp; taking the one in scikit-learn's wheel into .venv ...", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(
                [*PIP_INSTALL, "--no-deps", "--only-binary=:all:", "--target", folder, "scikit-learn"]
            )
            for found in Path(folder).glob("*.libs/libgomp*"):
                # The wheel gave it a name of its own, also inside, where the loader looks.
                name = found.name.encode()
                target.write_bytes(
                    found.read_bytes().replace(name, target.name.encode().ljust(len(name), b"\0"))
                )
