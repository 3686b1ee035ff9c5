"""Naming a process for good, and finding and ending all the processes of one run."""

import os
import signal
import sys
import time
from contextlib import suppress
from functools import cache
from typing import NamedTuple

MARKER_VARIABLE = "ARC_RUN_ID"

_PROCFS = sys.platform == "linux"
_KERNEL_THREAD = 0x200000
# A process that outlasts SIGKILL for this long is stuck in the kernel, and runs no more code.
_KILL_SECONDS = 5.0
# A session that only its number ties to a run counts if it dates from this soon after the leader's start.
_SESSION_SECONDS = 600.0

# Start times by (PID, inode of /proc/PID). A recycled PID gets a new inode, so an entry never misleads.
_starts: dict[tuple[int, int], float] = {}


class _Process(NamedTuple):
    pid: int
    parent: int
    session: int
    # Seconds since boot on Linux, since 1970 elsewhere.
    started: float
    # Tells this process from every other that has had its PID, whatever the wall clock does.
    birth: str
    dead: bool
    memory: int


class _Identity(NamedTuple):
    host: str
    space: str
    pid: int
    started: float
    birth: str


def identity(pid: int | None = None) -> str:
    """A name for a process (by default this one) that no other will have. If it is gone, a dead name."""
    pid = os.getpid() if pid is None else pid
    found = _read(pid)
    started, birth = (found.started, found.birth) if found else (0.0, "gone")
    return f"{os.uname().nodename}:{_space()}:{pid}:{started:.2f}:{birth}"


def is_local(identity: str) -> bool:
    """Whether the process ran on this machine, now or before a reboot."""
    named = _parse(identity)
    return named is not None and (named.space == _space() or named.host == os.uname().nodename)


def is_visible(identity: str) -> bool:
    """Whether the process's number means something here: it is of this boot and this container."""
    named = _parse(identity)
    return named is not None and named.space == _space()


def is_alive(identity: str) -> bool:
    """Whether the process still runs. Another host's is assumed to; a zombie or a garbled name is not."""
    named = _parse(identity)
    if named is None:
        return False
    if named.space != _space():
        return not is_local(identity)
    found = _read(named.pid)
    return found is not None and found.birth == named.birth and not found.dead


class Family:
    """The processes of one run: its leader, those that carry its marker, their sessions and descendants.

    The leader is an identity, started in a new session with MARKER_VARIABLE set to `marker`.
    """

    def __init__(self, marker: str, leader: str | None = None) -> None:
        self._marker = marker
        named = _parse(leader or "")
        self._leader = named if named and named.space == _space() and named.birth != "gone" else None
        self._known = {(self._leader.pid, self._leader.birth)} if self._leader else set()
        found = _read(self._leader.pid) if self._leader else None
        self._saw_leader = found is not None and (found.pid, found.birth) in self._known

    def memory(self) -> int:
        """The resident bytes of all members."""
        return sum(member.memory for member in self._members())

    def end(self, grace: float = 2.0, *, leader_first: bool = False) -> int:
        """SIGTERM, and after `grace` seconds SIGKILL, until none is left. Returns how many were ended.

        With `leader_first`, the others are spared while the leader lives, for at most half of the grace.
        """
        deadline, pause = time.monotonic() + grace, 0.002
        signalled: set[tuple[int, str]] = set()
        refused: set[tuple[int, str]] = set()
        while members := [member for member in self._members() if (member.pid, member.birth) not in refused]:
            overdue = time.monotonic() - deadline
            if leader_first and self._leader and overdue < -grace / 2:
                members = [member for member in members if member.pid == self._leader.pid] or members
            for member in members:
                key = (member.pid, member.birth)
                if overdue >= 0 or key not in signalled:
                    signalled.add(key)
                    if not _send(member, signal.SIGKILL if overdue >= 0 else signal.SIGTERM):
                        refused.add(key)
            if overdue > _KILL_SECONDS:
                break
            time.sleep(pause)
            pause = min(pause * 2, 0.02)
        return len(signalled - refused)

    def _members(self) -> list[_Process]:
        table = _table(self._leader.started if self._leader else 0.0)
        table.pop(os.getpid(), None)
        found = [p for p in table.values() if (p.pid, p.birth) in self._known or self._is_marked(p)]
        members = {p.pid: p for p in found + self._left_in_session(table)}
        while joined := _relatives(members, table):
            members.update(joined)
        # Once its parent is gone, nothing else may tie a process to the run.
        self._known = {(p.pid, p.birth) for p in members.values()}
        return [member for member in members.values() if not member.dead]

    def _is_marked(self, process: _Process) -> bool:
        return bool(self._marker) and not process.dead and _carries(process.pid, self._marker)

    def _left_in_session(self, table: dict[int, _Process]) -> list[_Process]:
        """The leader's session, unless its number may have passed to a stranger."""
        if self._leader is None or self._leader.pid == os.getsid(0):
            return []
        holder = table.get(self._leader.pid)
        if holder is not None and holder.birth != self._leader.birth:
            return []
        session = [p for p in table.values() if p.session == self._leader.pid]
        early = any(p.started - self._leader.started < _SESSION_SECONDS for p in session)
        ours = self._saw_leader or early or any(map(self._is_marked, session))
        return session if ours else []


def _relatives(members: dict[int, _Process], table: dict[int, _Process]) -> dict[int, _Process]:
    """Children of members, and those who came later into a member's session that no stranger leads."""
    since: dict[int, float] = {}
    for member in members.values():
        session = member.session
        if session not in (0, os.getsid(0)) and (session in members or _read(session) is None):
            since[session] = min(member.started, since.get(session, member.started))
    return {
        pid: p
        for pid, p in table.items()
        if pid not in members and (p.parent in members or p.started >= since.get(p.session, float("inf")))
    }


def _send(process: _Process, number: int) -> bool:
    """False if the process belongs to another user."""
    now = _read(process.pid)
    try:
        if now is not None and now.birth == process.birth:
            os.kill(process.pid, number)
            if number == signal.SIGTERM:
                os.kill(process.pid, signal.SIGCONT)
    except ProcessLookupError:
        pass
    except PermissionError:
        return False
    return True


def _parse(identity: str) -> _Identity | None:
    try:
        host, space, pid, started, birth = identity.rsplit(":", 4)
        return _Identity(host, space, int(pid), float(started), birth)
    except ValueError:
        return None


@cache
def _space() -> str:
    """Where PIDs and births mean something: one boot and PID namespace of Linux, or one Mac."""
    with suppress(OSError, AttributeError):
        if _PROCFS:
            boot = _slurp("/proc/sys/kernel/random/boot_id").decode().replace("-", "")
            return f"{boot[:16]}.{os.stat('/proc/self/ns/pid').st_ino}"
        import ctypes

        # A Mac's name changes with its network.
        uuid, timeout = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(5, 0)
        if ctypes.CDLL(None).gethostuuid(uuid, timeout) == 0:
            return uuid.raw.hex()
    return os.uname().nodename.replace(":", "")


def _table(since: float) -> dict[int, _Process]:
    """The processes that started at `since` or later."""
    global _starts
    if not _PROCFS:
        import psutil

        # Start times follow the wall clock here, so they rule nothing out.
        return {p.pid: p for p in map(_read, psutil.pids()) if p is not None}
    table: dict[int, _Process] = {}
    starts: dict[tuple[int, int], float] = {}
    for _ in range(5):
        missed = False
        for key in [(int(e.name), e.inode()) for e in os.scandir("/proc") if e.name.isdigit()]:
            # The kernel reports inode 1 where it could not make one.
            if key[1] > 1 and _starts.get(key, since) < since:
                starts[key] = _starts[key]
            elif key not in starts:
                found = _read(key[0])
                # One that ended after the listing may have left a child that the listing lacks.
                missed = missed or found is None or (found.dead and key not in _starts)
                starts[key] = found.started if found else since
                if found and found.started >= since:
                    table[found.pid] = found
        if not missed:
            break
    _starts = starts
    return table


def _read(pid: int) -> _Process | None:
    if not _PROCFS:
        return _read_with_psutil(pid)
    try:
        fields = _slurp(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        ticks, pages = int(fields[19]), int(fields[21])
    except (OSError, IndexError):
        return None
    # A process whose first thread has ended shows as a zombie while its others run.
    dead = (fields[0] in b"ZX" and int(fields[17]) <= 1) or bool(int(fields[6]) & _KERNEL_THREAD)
    started, memory = round(ticks / os.sysconf("SC_CLK_TCK"), 2), pages * os.sysconf("SC_PAGE_SIZE")
    return _Process(pid, int(fields[1]), int(fields[3]), started, str(ticks), dead, memory)


def _read_with_psutil(pid: int) -> _Process | None:
    import psutil

    try:
        process = psutil.Process(pid)
        with process.oneshot():
            dead, memory = process.status() == psutil.STATUS_ZOMBIE, 0
            with suppress(psutil.Error):
                memory = process.memory_info().rss
            # psutil hashes the PID with the kernel's own start time, which no change of the clock moves.
            birth = f"{hash(process) % 2**64:x}"
            return _Process(pid, process.ppid(), os.getsid(pid), process.create_time(), birth, dead, memory)
    except (psutil.Error, OSError, ValueError):
        return None


def _carries(pid: int, marker: str) -> bool:
    if not _PROCFS:
        import psutil

        with suppress(psutil.Error, OSError):
            return psutil.Process(pid).environ().get(MARKER_VARIABLE) == marker
        return False
    with suppress(OSError):
        for _ in range(20):
            if environment := _slurp(f"/proc/{pid}/environ"):
                return os.fsencode(f"{MARKER_VARIABLE}={marker}") in environment.split(b"\0")
            # In the middle of an exec the environment reads as empty, and its end (field 51) as 0.
            end = _slurp(f"/proc/{pid}/stat").rpartition(b")")[2].split()[47:49]
            if len(end) < 2 or end[0] == end[1] != b"0":
                break
            time.sleep(0.0005)
    return False


def _slurp(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
