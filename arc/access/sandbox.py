"""Confining a program with bubblewrap: it sees the system, this Arc, and the paths that it is given."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from arc.home import bundle

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store")
# What name resolution may need from /run, and what only root could read in /etc.
_RESOLVER = ("/etc/resolv.conf", "/run/systemd/resolve/io.systemd.Resolve")
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private")
_BUNDLED = ("skills", "sensors", "systemd", "memory", "db/migrations")
_ISOLATION = (
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
    # Root needs no capability to change the kernel's settings.
    *("--ro-bind-try", "/proc/sys", "/proc/sys"),
    *("--ro-bind-try", "/proc/sysrq-trigger", "/proc/sysrq-trigger"),
)


@cache
def available() -> bool:
    """Whether bubblewrap is installed and this kernel or container lets it work."""
    import subprocess

    if shutil.which("bwrap") is None:
        return False
    words = [*command(workdir="/", readable=(), writable=()), "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def command(
    *,
    workdir: str,
    readable: Sequence[str],
    writable: Sequence[str],
    read_only: Sequence[str] = (),
    hidden: Sequence[str] = (),
    hosts: list[str] | None = None,
    stand_ins: Mapping[str, str] | None = None,
) -> list[str]:
    """The words to put before a program. Paths are absolute; those that don't exist now are left out.

    `hidden` wins over everything, and `read_only` over `writable`. With `hosts`, it has no network but a
    proxy that reaches those. At each key of `stand_ins` it sees the value instead, read-only.
    """
    granted = _real([workdir, *readable, *writable])
    masked = _real([*hidden, *_SYSTEM_SECRETS, *map(str, Path("/etc/ssh").glob("*_key"))])
    fixed = _real(read_only)
    changeable = [path for path in real_writable(writable, [workdir, *readable]) if os.path.exists(path)]
    changeable = [path for path in changeable if not _below(path, fixed)]
    shown = [*_SYSTEM, *(_RESOLVER if hosts is None else ()), *_own_paths(), *readable]

    binds = {path: "--ro-bind" for path in _real(shown) if not _below(path, changeable)}
    binds |= dict.fromkeys(changeable, "--bind")
    for path in fixed + masked:
        if _below(path, changeable):
            # A folder that is a mount can't be renamed, so what it guards can't be swapped for a copy.
            parents = [str(parent) for parent in Path(path).parents]
            binds |= {p: "--bind" for p in parents if _below(p, changeable) and not _below(p, fixed)}
            binds[path] = "--ro-bind"
    binds = {path: how for path, how in binds.items() if not _below(path, masked)}

    mounts = {path: [how + "-try", path, path] for path, how in binds.items()}
    home = os.path.realpath(os.path.expanduser("~"))
    if home != "/" and not _below(home, [*granted, *masked]) and os.path.isdir(home):
        mounts.setdefault(home, ["--tmpfs", home])
    for path in masked:
        if _below(path, binds) and not _below(os.path.dirname(path), masked):
            folder = ["--tmpfs", path, "--remount-ro", path]
            mounts[path] = folder if os.path.isdir(path) else ["--ro-bind", "/dev/null", path]
    mounts |= {path: ["--ro-bind", other, path] for path, other in (stand_ins or {}).items()}
    for link in _links([*shown, workdir, *writable]):
        if not _below(link, [*binds, *masked]):
            mounts[link] = ["--symlink", os.readlink(link), link]
    start = os.path.realpath(workdir)
    mounts.setdefault(start, [] if _below(start, binds) else ["--dir", start])

    # Outer folders come first, so that inner ones lie on top.
    words = [word for path in sorted(mounts) if path != "/" for word in mounts[path]]
    root = mounts["/"] if "/" in binds else []
    words = [shutil.which("bwrap") or "bwrap", *root, *_ISOLATION, *words, "--chdir", start]
    if hosts is None:
        return [*words, "--"]
    from arc.access import network

    return [*network.words("outside", hosts), *words, "--unshare-net", "--", *network.words("inside", hosts)]


def guard(workdir: str, read_only: Sequence[str], writable: Sequence[str]) -> list[str]:
    """The words to put before a program that is trusted with all but `read_only`. The innermost path decides."""
    binds = dict.fromkeys(_real(writable), "--bind") | dict.fromkeys(_real(read_only), "--ro-bind")
    mounts = [word for path in sorted(binds) for word in (binds[path], path, path)]
    return [shutil.which("bwrap") or "bwrap", "--dev-bind", "/", "/", *mounts, "--chdir", workdir, "--"]


def real_writable(writable: Sequence[str], readable: Sequence[str]) -> list[str]:
    """`writable` without symlinks. One that passes a link within the run's own folders is dropped.

    Such a link (memory -> ~/.ssh) may come from a run or a checkout, and would open its target.
    A link above those folders, like /home -> /var/home, is the owner's.
    """
    reach = [os.path.realpath(path) for path in (*writable, *readable)]
    return [
        os.path.realpath(path)
        for path in writable
        if not os.path.islink(path.rstrip("/"))
        and not any(_below(os.path.dirname(link), reach) for link in _links([path]))
    ]


def _own_paths() -> list[str]:
    """This Python and this Arc. Of a checkout only the code is shown: it may hold a live store."""
    python = [sys.executable, sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix]
    libraries = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    home = os.path.realpath(os.path.expanduser("~"))
    # A Python installed straight into ~ or ~/.local must not bring all that folder along.
    wide = [path for path in python if _below(home, _real([path])) or _real([path]) == [f"{home}/.local"]]
    narrow = [os.path.join(path, part) for path in wide for part in ("bin", "lib", "pyvenv.cfg")]
    arc = [str(Path(__file__).parents[1]), *(str(bundle() / part) for part in _BUNDLED)]
    return [*(path for path in python if path not in wide), *narrow, *libraries, *arc]


def _real(paths: Iterable[str]) -> list[str]:
    return [os.path.realpath(path) for path in paths if os.path.exists(path)]


def _below(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)


def _links(paths: Iterable[str]) -> set[str]:
    """Every symlink that is passed on the way to `paths`, each by its real place."""
    found: set[str] = set()
    pending = list(paths)
    while pending:
        path = Path(pending.pop())
        for step in (path, *path.parents):
            if os.path.islink(step):
                link = os.path.join(os.path.realpath(step.parent), step.name)
                if link not in found:
                    found.add(link)
                    pending.append(os.path.join(os.path.dirname(link), os.readlink(link)))
    return found
