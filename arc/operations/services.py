"""The timers that keep a home running: systemd user units, launchd agents, or a crontab line."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any

from arc.errors import ArcError, UsageError
from arc.home import Home, bundle
from arc.text import one_line, write_atomically

# Each job's arguments, and its second of the minute: dispatch follows the sensors.
_JOBS = {"sensors": (["sensors"], "00"), "dispatch": (["run", "--drain"], "15")}
_PROGRAMS = ("claude", "node", "git", "gh", "bwrap")
_LOG = "services.log"


def install(home: Home, directory: Path | None = None) -> dict[str, Any]:
    """Write the timers and start them. With `directory`, only write the files there."""
    manager = _manager(home, directory)
    with _file_errors():
        files = manager.render()
        changed = [path for path, data in files.items() if not path.is_file() or path.read_bytes() != data]
        for path in changed:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, files[path])
        if directory is None:
            home.db.mkdir(exist_ok=True)
            manager.start(changed)
    return _report(manager, directory)


def uninstall(home: Home, directory: Path | None = None) -> dict[str, Any]:
    """Stop the timers and remove their files, which `files` then lists."""
    manager = _manager(home, directory)
    was_there, files = manager.present(), [path for path in manager.paths() if path.exists()]
    with _file_errors():
        if was_there and directory is None:
            manager.stop()
        for path in files:
            path.unlink()
        if was_there and directory is None:
            manager.reload()
    notes = [] if was_there else ["Nothing was installed for this home."]
    return _report(manager, directory) | {"files": [str(path) for path in files], "notes": notes}


def status(home: Home, directory: Path | None = None) -> dict[str, Any]:
    """`installed`: the files or the line are there. `active`: the system has them loaded."""
    return _report(_manager(home, directory), directory)


def _report(manager: "_Manager", directory: Path | None) -> dict[str, Any]:
    files = [str(path) for path in manager.paths() if path.is_file()]
    installed = manager.present() and len(files) == len(manager.paths())
    active = installed and directory is None and manager.active()
    notes = manager.advice() if installed else ["No timers are installed; run `arc services install`."]
    if installed and directory is not None:
        notes.insert(0, "The files are only written; `arc services install` without --dir starts them.")
    elif installed and not active:
        notes.insert(0, "The timers are not running; run `arc services install` again.")
    if installed and not manager.calls_this_python():
        notes.insert(0, "The timers call another installation of Arc; run `arc services install` again.")
    return {"kind": manager.kind, "installed": installed, "active": active, "files": files, "notes": notes}


def _manager(home: Home, directory: Path | None) -> "_Manager":
    folder = directory.expanduser().resolve() if directory else None
    if sys.platform == "darwin":
        return _Launchd(home, folder or Path.home() / "Library/LaunchAgents")
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    systemd, cron = _Systemd(home, folder or config / "systemd/user"), _Cron(home, config)
    # What is installed decides first, so that a shell with no user session adds no second set.
    if folder or systemd.present():
        return systemd
    has_line = cron.mark in _call("crontab", "-l").stdout
    return systemd if not has_line and _succeeds("systemctl", "--user", "show-environment") else cron


class _Manager:
    """What the three kinds share. Names hold a digest of the home's path, so two homes don't collide."""

    kind: str

    def __init__(self, home: Home, folder: Path) -> None:
        self.home, self.folder = home, folder
        slug = re.sub(r"[^a-z0-9]+", "-", home.root.name.lower())[:30].strip("-") or "home"
        self.name = f"arc-{slug}-{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"

    def command(self, arguments: list[str]) -> list[str]:
        # Not resolved: a virtual environment's Python is a link, and works only under that name.
        words = [sys.executable, "-P", "-m", "arc", "--home", str(self.home.root), *arguments]
        if found := next((word for word in words if not _fits_a_line(word)), None):
            raise UsageError(f"A timer can't name {found!r}; move it to a path without control characters.")
        return words

    def paths(self) -> list[Path]:
        return []

    def render(self) -> dict[Path, bytes]:
        return {}

    def present(self) -> bool:
        return any(path.exists() for path in self.paths())

    def reload(self) -> None:
        """Tell the system that files changed, where it needs telling."""

    def advice(self) -> list[str]:
        return [f"Timers don't see your shell's variables; put keys and passwords in {self.home.env_file}."]

    def calls_this_python(self) -> bool:
        raise NotImplementedError

    def start(self, changed: list[Path]) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def active(self) -> bool:
        raise NotImplementedError


class _Systemd(_Manager):
    kind = "systemd"

    def paths(self) -> list[Path]:
        return [self._path(job, kind) for job in _JOBS for kind in ("service", "timer")]

    def _path(self, job: str, kind: str) -> Path:
        return self.folder / f"{self.name}-{job}.{kind}"

    def _timers(self) -> list[str]:
        return [self._path(job, "timer").name for job in _JOBS]

    def render(self) -> dict[Path, bytes]:
        files = {}
        for job, (arguments, second) in _JOBS.items():
            command = self.command(arguments)
            if re.search(r"""["'\\$]""", command[0]):  # systemd takes these only in an argument.
                command.insert(0, "/usr/bin/env")
            values = {
                "job": job,
                "second": second,
                "home": str(self.home.root),
                "env_file": str(self.home.env_file),
                "path": _unit_word(f"PATH={_search_path()}"),
                "command": " ".join(_unit_word(word).replace("$", "$$") for word in command),
            }
            for kind in ("service", "timer"):
                template = Template((bundle() / "systemd" / f"arc.{kind}").read_text(encoding="utf-8"))
                text = template.substitute({key: value.replace("%", "%%") for key, value in values.items()})
                files[self._path(job, kind)] = os.fsencode(text)
        return files

    def calls_this_python(self) -> bool:
        word = _unit_word(sys.executable).replace("$", "$$").replace("%", "%%")
        return os.fsencode(word) in self.paths()[0].read_bytes()

    def reload(self) -> None:
        _must("systemctl", "--user", "daemon-reload")

    def start(self, changed: list[Path]) -> None:
        self.reload()
        _must("systemctl", "--user", "enable", "--now", *self._timers())

    def stop(self) -> None:
        """Only the timers: a task that is running may finish."""
        if timers := [timer for timer in self._timers() if (self.folder / timer).exists()]:
            _must("systemctl", "--user", "disable", "--now", *timers)

    def active(self) -> bool:
        return all(_succeeds("systemctl", "--user", "is-active", timer) for timer in self._timers())

    def advice(self) -> list[str]:
        return [
            "User timers stop when you log out, unless lingering is on: run `loginctl enable-linger` once.",
            *super().advice(),
            f"Logs: journalctl --user -u '{self.name}-*'",
        ]


class _Launchd(_Manager):
    kind = "launchd"

    def paths(self) -> list[Path]:
        return [self.folder / f"{self.name}-{job}.plist" for job in _JOBS]

    def render(self) -> dict[Path, bytes]:
        import plistlib

        return {
            path: plistlib.dumps(
                {
                    "Label": path.stem,
                    "ProgramArguments": self.command(arguments),
                    "EnvironmentVariables": {"PATH": _search_path()},
                    "StartInterval": 60,
                    "RunAtLoad": True,
                    "StandardErrorPath": str(self.home.db / _LOG),
                }
            )
            for path, (arguments, _) in zip(self.paths(), _JOBS.values(), strict=True)
        }

    def calls_this_python(self) -> bool:
        from html import escape

        return os.fsencode(escape(sys.executable, quote=False)) in self.paths()[0].read_bytes()

    def start(self, changed: list[Path]) -> None:
        for path in self.paths():
            if path in changed:  # Unloading ends a running task, so an unchanged agent is left alone.
                self._unload(path)
            if not self._loaded(path):
                _must("launchctl", "bootstrap", f"gui/{os.getuid()}", str(path))

    def stop(self) -> None:
        for path in self.paths():
            self._unload(path)

    def active(self) -> bool:
        return all(self._loaded(path) for path in self.paths())

    def _loaded(self, path: Path) -> bool:
        return _succeeds("launchctl", "print", f"gui/{os.getuid()}/{path.stem}")

    def _unload(self, path: Path) -> None:
        if self._loaded(path):
            _must("launchctl", "bootout", f"gui/{os.getuid()}/{path.stem}")

    def advice(self) -> list[str]:
        awake = "launchd runs these only while you are logged in and the Mac is awake."
        return [awake, *super().advice(), f"Errors go to {self.home.db / _LOG}."]


class _Cron(_Manager):
    kind = "cron"

    @property
    def mark(self) -> str:
        return f" # {self.name}"

    def _lines(self) -> list[str]:
        listed = _call("crontab", "-l")
        # Any other failure must not be taken for an empty table, which would then be overwritten.
        if listed.returncode and not re.search("no crontab|No such file", listed.stderr):
            raise _refusal(listed)
        return listed.stdout.removesuffix("\n").split("\n") if listed.stdout else []

    def _own(self) -> list[str]:
        lines = self._lines() if shutil.which("crontab") else []
        return [line for line in lines if line.rstrip().endswith(self.mark)]

    def _replace(self, own: list[str]) -> None:
        lines = self._lines()
        wanted = [line for line in lines if not line.rstrip().endswith(self.mark)] + own
        if sorted(wanted) != sorted(lines):
            _must("crontab", "-", stdin="".join(f"{line}\n" for line in wanted))

    def present(self) -> bool:
        return bool(self._own())

    def calls_this_python(self) -> bool:
        return any(_cron_word(sys.executable) in line for line in self._own())

    def start(self, changed: list[Path]) -> None:
        if not shutil.which("crontab"):
            raise ArcError("There is neither a systemd user session nor cron here; keep `arc serve` running.")
        command = " ".join(map(_cron_word, self.command(["tick"])))
        path, log = _cron_word(_search_path()), _cron_word(str(self.home.db / _LOG))
        self._replace([f"* * * * * PATH={path} {command} >/dev/null 2>>{log}{self.mark}"])

    def stop(self) -> None:
        self._replace([])

    def active(self) -> bool:
        return any(not line.lstrip().startswith("#") for line in self._own())

    def advice(self) -> list[str]:
        line = "Your crontab runs `arc tick` each minute, as long as the cron daemon runs."
        return [line, *super().advice(), f"Errors go to {self.home.db / _LOG}."]


def _search_path() -> str:
    """This Python's folder, those that hold the programs Arc calls, and the usual ones."""
    found = {os.path.dirname(path) for name in _PROGRAMS if (path := shutil.which(name))}
    kept = [folder for entry in os.get_exec_path() if (folder := entry.rstrip("/")) in found]
    usual = [str(Path.home() / ".local/bin"), "/usr/local/bin", "/usr/bin", "/bin"]
    folders = dict.fromkeys([os.path.dirname(sys.executable), *kept, *usual])
    return ":".join(folder for folder in folders if os.path.isabs(folder) and _fits_a_line(folder))


def _fits_a_line(word: str) -> bool:
    """Whether `word` can stand in a line of a unit or a crontab."""
    return not re.search(r"[\x00-\x1f\x7f]", word)


def _unit_word(word: str) -> str:
    if re.fullmatch(r"[\w/.:=+-]+", word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _cron_word(word: str) -> str:
    """Quoted for sh. cron ends the command at a bare %, and reads a backslash before another or a %."""
    if re.fullmatch(r"[\w/.:+-]+", word):
        return word
    escapes = {"'": "'\"'\"'", "\\": "\\''", "%": "\\%"}
    return "'" + "".join(escapes.get(character, character) for character in word) + "'"


def _call(*command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LC_ALL": "C"}
    try:
        # As bytes, so that other people's crontab lines come back exactly as they were.
        done = subprocess.run(
            command, input=os.fsencode(stdin), capture_output=True, env=environment, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 127, "", str(error))
    return subprocess.CompletedProcess(
        command, done.returncode, *map(os.fsdecode, (done.stdout, done.stderr))
    )


def _succeeds(*command: str) -> bool:
    return _call(*command).returncode == 0


def _must(*command: str, stdin: str = "") -> None:
    if (done := _call(*command, stdin=stdin)).returncode:
        raise _refusal(done)


def _refusal(done: subprocess.CompletedProcess[str]) -> ArcError:
    cause = one_line(done.stderr).rstrip(".") or f"exit {done.returncode}"
    return ArcError(f"`{' '.join(done.args)}` failed: {cause}. Try from a login shell, or use `arc serve`.")


@contextmanager
def _file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArcError(f"Can't change {error.filename or 'the timers'}: {error.strerror}.") from error
