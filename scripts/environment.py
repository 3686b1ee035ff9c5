"""The checkout's own virtual environment, .venv, made with nothing but Python."""

import ctypes
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
OPENMP = "libgomp.so.1"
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
    """The embedded model's engine needs libgomp, which a slim Linux lacks. Put the system's own build in .venv."""
    target = VENV / "lib" / OPENMP
    if sys.platform != "linux" or target.exists():
        return
    try:
        ctypes.CDLL(OPENMP)
    except OSError:
        print("This system has no OpenMP library; fetching its package libgomp1 into .venv ...", flush=True)
        try:
            unpack_openmp(target)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"That failed: {error}\nInstall the package libgomp1 or libgomp, and run this again.")


def unpack_openmp(target: Path) -> None:
    """Apt gets lists of its own, so this needs no root and changes nothing in the system."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lists", "partial").mkdir(parents=True)
        places = [f"Dir::State::lists={folder}/lists", f"Dir::Cache={folder}"]
        apt = ["apt-get", "-qq", *(f"-o{place}" for place in places)]
        # It fails if any one source does, and the download may not need that one.
        subprocess.run([*apt, "update"])
        subprocess.run([*apt, "download", "libgomp1"], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", *Path(folder).glob("*.deb"), folder], check=True)
        shutil.move(next(Path(folder).rglob(OPENMP)).resolve(), target)
