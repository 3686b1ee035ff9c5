"""A real repository, on a machine with no git identity."""

import os
import shutil
import subprocess

import pytest

from arc.changes.git import Repo
from tests.support.programs import need

LINES = "".join(f"line {number}\n" for number in range(1, 10))


class Home:
    """A work tree, and plain git as its owner would use it."""

    lines = LINES

    def __init__(self, root):
        self.root = root
        self.repo = Repo(root)

    def git(self, *args, check=True):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "user.name=Owner", "-c", "user.email=owner@example.org", *args]
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True, check=check)
        return os.fsdecode(done.stdout)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(os.fsencode(text))

    def read(self, path):
        return os.fsdecode((self.root / path).read_bytes())

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def save(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "By the owner")

    def status(self):
        return self.git("status", "--porcelain", "-uall").splitlines()

    def subjects(self, rev="HEAD"):
        return self.git("log", "--format=%s", rev).splitlines()

    def files(self):
        found = (path for path in self.root.rglob("*") if ".git" not in path.parts and path.is_file())
        return {str(path.relative_to(self.root)): path.read_bytes() for path in found}

    def changed(self, rev):
        """The paths that a commit changed, or that a held branch would."""
        return [change.path for change in self.repo._changes(rev)]

    def objects(self):
        return self.git("cat-file", "--batch-all-objects", "--batch")

    def hold(self, changes, branch, message):
        """As for changes that a run made in place, and that may not stay."""
        tip = self.repo.park(changes, branch, message)
        back = [each.reversed for each in self.repo.not_committed_since(changes) if not each.refused]
        self.repo.edit_files(back, where_clear=True)
        return tip

    def run(self, files, refuse=None):
        """The changes of a run that writes these files, and deletes those that are None."""
        start = self.repo.baseline(["."], refuse)
        for path, text in files.items():
            if text is None:
                (self.root / path).unlink()
            else:
                self.write(path, text)
        return self.repo.changes_since(start, refuse)

    def copy(self, root):
        return Home(shutil.copytree(self.root, root, symlinks=True))


@pytest.fixture(autouse=True)
def no_identity(monkeypatch, tmp_path):
    need("git")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr("arc.changes.git.transaction.LOCK_WAIT", 0.02)


@pytest.fixture(scope="session")
def first_commit(tmp_path_factory):
    need("git")
    home = Home(tmp_path_factory.mktemp("first"))
    home.git("init", "-q", "-b", "main", "--template=")
    for path, text in {"memory/a": LINES, "memory/b": "b\n", "SOUL.md": "soul\n"}.items():
        home.write(path, text)
    home.write(".gitignore", "*.log\ncache/\n")
    home.save()
    return home


@pytest.fixture
def home(first_commit, tmp_path):
    return first_commit.copy(tmp_path / "home")


@pytest.fixture
def unborn(tmp_path):
    return Home(Repo.init(tmp_path / "new home").root)
