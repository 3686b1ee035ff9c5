import shutil
import signal
import subprocess

import pytest

from tests.support.homes import ARC, SYSTEM_PATH, Home, Launcher

# A shell's background job ignores SIGINT, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def launcher():
    launcher = Launcher()
    yield launcher
    launcher.close()


@pytest.fixture(scope="session")
def pristine_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine")
    environment = {"PATH": SYSTEM_PATH, "HOME": str(folder)}
    subprocess.run([ARC, "init", folder / "home"], env=environment, check=True, capture_output=True)
    return folder / "home"


@pytest.fixture
def make_home(tmp_path_factory, pristine_home, launcher):
    homes = []

    def make(name="home"):
        root = tmp_path_factory.mktemp("arc") / name
        shutil.copytree(pristine_home, root, ignore=shutil.ignore_patterns("*.sample"))
        homes.append(Home(root, launcher))
        return homes[-1]

    yield make
    for home in homes:
        home.close()


@pytest.fixture
def home(make_home):
    return make_home()
