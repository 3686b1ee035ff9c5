"""The git command, bound to one repository and kept from prompting or running hooks."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arc import clock
from arc.errors import ArcError
from arc.text import one_line

TIMEOUT = 120.0
# For the commands whose time grows with the size of a repository.
LONG_TIMEOUT = 1800.0
_LONG = {"fetch", "read-tree", "pack-objects"}

_FALLBACK_IDENTITY = {"name": "Arc", "email": "arc@localhost"}
_INHERITED = {
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
    *("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO"),
}
_ENVIRONMENT = {
    "GIT_ASKPASS": "",
    "GIT_EDITOR": ":",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_SEQUENCE_EDITOR": ":",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
}
_SETTINGS = (
    "color.ui=false",
    "commit.gpgSign=false",
    "core.fsmonitor=",  # Before git 2.35, "false" would be the name of a program.
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "maintenance.auto=false",
    "tag.gpgSign=false",
)


class GitError(ArcError):
    """Git could not do it now. The same call can be made again once the cause is gone."""


class ConflictError(GitError):
    """The change overlaps other edits. Nothing was touched."""


def find_git_folder(root: Path) -> Path | None:
    """Where the repository of the work tree at `root` is kept, if `root` is the top of one."""
    folder = root / ".git"
    try:
        if folder.is_file():
            folder = root / os.fsdecode(folder.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
        return folder if (folder / "HEAD").is_file() else None
    except (OSError, ValueError):
        return None


@contextmanager
def file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GitError(
            f"Can't use {one_line(str(error.filename or 'the repository'))}: {error.strerror}. "
            "Check its permissions and the free disk space."
        ) from error


class Git:
    """Runs git on the work tree at `root`, never on one that encloses it."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @property
    def folder(self) -> Path:
        folder = find_git_folder(self.root)
        if folder is None and self.is_bare:
            return self.root
        if folder is None and not self.root.exists():
            raise GitError(f"There is no folder {self.root} on this machine; put it back.")
        if folder is None:
            raise GitError(f"{self.root} is not a git repository; restore its .git, or run `arc init` there.")
        return folder

    @property
    def is_bare(self) -> bool:
        return (self.root / "HEAD").is_file() and (self.root / "objects").is_dir()

    @property
    def shared_folder(self) -> Path:
        """Where the branches are: a linked work tree shares them with the main one."""
        pointer = self.folder / "commondir"
        return self.folder / os.fsdecode(pointer.read_bytes()).strip() if pointer.exists() else self.folder

    def attempt(
        self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None, keep: tuple[int, ...] = ()
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git, whatever its exit code. It inherits the file descriptors in `keep`."""
        place = {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(self.root)}
        return execute(self.root, args, stdin, place | (env or {}), keep)

    def output(
        self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None, keep: tuple[int, ...] = ()
    ) -> bytes:
        return checked(self.attempt(*args, stdin=stdin, env=env, keep=keep), args)

    def line(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
        return os.fsdecode(self.output(*args, stdin=stdin, env=env)).strip()

    def answer(self, *args: str) -> str | None:
        """The output of a question to which git says no with exit code 1."""
        done = self.attempt(*args)
        return None if done.returncode == 1 else os.fsdecode(checked(done, args)).strip()

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Output that is divided by NUL."""
        return [os.fsdecode(field) for field in self.output(*args, stdin=stdin).split(b"\0")[:-1]]

    def resolve(self, rev: str) -> str | None:
        if rev.startswith(("-", "^")) or "\0" in rev:
            return None
        return self.answer("rev-parse", "--quiet", "--verify", f"{rev}^{{commit}}")

    def settings(self, pattern: str) -> dict[str, str]:
        """Git's settings whose names match a regular expression."""
        listed = self.answer("config", "-z", "--get-regexp", pattern) or ""
        return dict(item.partition("\n")[::2] for item in listed.split("\0") if item)

    def identity(self) -> dict[str, str]:
        """Who commits, and when: the user as git knows them, else Arc."""
        known = self.settings(r"^(user|author|committer)\.(name|email)$")
        env = {}
        for role in ("author", "committer"):
            env[f"GIT_{role.upper()}_DATE"] = f"@{int(clock.now().timestamp())} +0000"
            for part, fallback in _FALLBACK_IDENTITY.items():
                name = f"GIT_{role}_{part}".upper()
                given = os.environ.get(name) or known.get(f"{role}.{part}") or known.get(f"user.{part}")
                env[name] = (given or "").strip() or fallback
        return env


def execute(
    folder: Path, args: tuple[str, ...], stdin: bytes, env: dict[str, str], keep: tuple[int, ...] = ()
) -> subprocess.CompletedProcess[bytes]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _INHERITED}
    command = ["git", "--no-pager", *(word for setting in _SETTINGS for word in ("-c", setting)), *args]
    try:
        # In its own session git has no terminal to prompt on, and can be ended along with its children.
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=inherited | _ENVIRONMENT | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            pass_fds=keep,
        )
    except (OSError, ValueError) as error:
        raise GitError(f"Can't run git ({error}); install git 2.30 or newer, and put it on PATH.") from error
    timeout = LONG_TIMEOUT if _name(args) in _LONG else TIMEOUT
    with process:
        try:
            out, err = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise GitError(
                f"`git {_name(args)}` did not finish in {clock.format_duration(timeout)}; "
                f"see whether `git status` works in {folder}."
            ) from None
        finally:
            if process.returncode is None:
                _end(process)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def _end(process: subprocess.Popen[bytes]) -> None:
    # SIGTERM first, on which git removes its lock files.
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(2)


def checked(done: subprocess.CompletedProcess[bytes], args: tuple[str, ...]) -> bytes:
    if done.returncode:
        said = one_line((done.stderr or done.stdout).decode(errors="replace"), 600).rstrip(".")
        why = said or f"exit code {done.returncode}"
        raise GitError(f"`git {_name(args)}` failed: {why}. Fix that and retry.")
    return done.stdout


def _name(args: tuple[str, ...]) -> str:
    """The command, which follows any settings."""
    return next((word for word in args[::2] if word != "-c"), "")
