"""Git for files that lie outside a repository's own work tree, and that a run may have written."""

import shlex
import subprocess
from functools import cached_property
from pathlib import Path

from arc.changes.git.command import Git

_SETTINGS = (
    *("core.sparseCheckout=false", "index.sparse=false", "submodule.recurse=false"),
    *("core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default", "core.untrackedCache=false"),
)
_KEYS = r"^(filter\..*|core\.(autocrlf|eol|filemode|symlinks)|user\.(name|email))$"


class Elsewhere(Git):
    """The objects and settings of `source`, with the files at `root` and a private index.

    Nothing of the owner's is written but objects, and no git data below `root` is ever read.
    """

    def __init__(self, source: Git, root: Path, index: Path) -> None:
        super().__init__(root)
        self.source, self.index = source, index

    @property
    def folder(self) -> Path:
        return self.source.folder

    @cached_property
    def config(self) -> dict[str, str]:
        """The owner's settings that decide how files are converted, and who the owner is."""
        return self.source.settings(_KEYS)

    def attempt(
        self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None, keep: tuple[int, ...] = ()
    ) -> subprocess.CompletedProcess[bytes]:
        settings = [word for setting in (*_SETTINGS, *self._filters()) for word in ("-c", setting)]
        variables = {"GIT_INDEX_FILE": str(self.index), **(env or {})}
        return super().attempt(*settings, *args, stdin=stdin, env=variables, keep=keep)

    def _filters(self) -> list[str]:
        """A filter like ./clean.sh runs outside the sandbox, so it must be the owner's file and not the run's."""
        go_home = f"cd {shlex.quote(str(self.source.root))} && unset GIT_WORK_TREE GIT_INDEX_FILE && "
        found = []
        for key, command in self.config.items():
            if command and key.endswith(".process"):
                found.append(f"{key}={go_home}{command}")
            elif command and key.endswith((".clean", ".smudge")):
                found.append(f"{key}={go_home.replace('%', '%%')}{command}")
        return found
