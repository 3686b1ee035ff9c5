"""scripts/cover.py sees what child processes run, however they end."""

import json
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

COVER = Path(__file__).parents[1] / "scripts" / "cover.py"
ENDINGS = """\
import os, signal, sys, threading

def work(how):
    if how == "return":
        return
    if how == "_exit":
        os._exit(0)
    if how == "exec":
        os.execv("/bin/sh", ["sh", "-c", "true"])
    if how == "term":
        os.kill(os.getpid(), signal.SIGTERM)
    if how == "killpg":
        os.killpg(0, signal.SIGKILL)
    if how == "never":
        print("untested")

def main(how):
    # A frame that outlives its thread, as one in a traceback does.
    frames = []
    thread = threading.Thread(target=lambda: frames.append(sys._getframe()))
    thread.start(), thread.join(), frames.clear()
    if how == "return":
        threading.Thread(target=work, args=[how]).start()
    elif how != "_exit" or not os.fork():
        work(how)
    else:
        os.wait()

main(sys.argv[1])
"""
STARTER = """\
import subprocess, sys
for how in ("return", "_exit", "exec", "term", "killpg", "nothing"):
    words = [sys.executable, sys.argv[1], how]
    print(subprocess.run(words, env={}, cwd="/", start_new_session=True).returncode)
sys.exit(3)
"""


@pytest.fixture
def python(tmp_path):
    """Runs the Python of a new environment, so that a measurement of this test is left alone."""
    venv.create(tmp_path / "venv", symlinks=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "tools.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "pyproject.toml").write_text('[tool.coverage.run]\nbranch = true\nsource_dirs = ["arc"]\n')
    (tmp_path / "arc" / "run").mkdir(parents=True)
    (tmp_path / "arc" / "run" / "endings.py").write_text(ENDINGS)

    def run(*words):
        return subprocess.run([run.path, *words], cwd=tmp_path, capture_output=True, text=True)

    run.path = tmp_path / "venv" / "bin" / Path(sys.executable).name
    return run


def test_only_what_no_child_ran_is_missing(python, tmp_path):
    done = python(COVER, python.path, "-c", STARTER, tmp_path / "arc" / "run" / "endings.py")
    assert done.returncode == 3, done.stderr
    assert list(map(int, done.stdout.split())) == [0, 0, 0, -signal.SIGTERM, -signal.SIGKILL, 0]
    (file,) = json.loads(python("-m", "coverage", "json", "-o", "-").stdout)["files"].values()
    assert (file["missing_lines"], file["missing_branches"]) == ([15], [[14, 15]])
    assert python(COVER).stdout.splitlines()[1].split() == ["arc/run", "24", "95.8%", "16", "93.8%"]


@pytest.mark.parametrize("command", ["true", "kill -KILL $PPID"])
def test_nothing_is_traced_afterwards(python, tmp_path, monkeypatch, command):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    python(COVER, "sh", "-c", command)
    assert python("-c", "import sys; print(sys.gettrace())").stdout == "None\n"
