import os
import signal
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from arc import processes
from arc.processes import MARKER_VARIABLE, Family, identity, is_alive, is_local

# Leaves a `sleep` behind and prints its PID. Words: setsid, bare (no marker), stay (the parent lives on).
PARENT = """
import subprocess, sys, time
child = subprocess.Popen(["/bin/sleep", "60"], start_new_session="setsid" in sys.argv,
                         env={} if "bare" in sys.argv else None, stdout=subprocess.DEVNULL)
print(child.pid, flush=True)
time.sleep(60 if "stay" in sys.argv else 0)
"""


@pytest.fixture(autouse=True, params=["procfs", "psutil"])
def reader(request, monkeypatch):
    if request.param == "psutil":
        monkeypatch.setattr(processes, "_PROCFS", False)
    elif sys.platform != "linux":
        pytest.skip("needs Linux's /proc")
    processes._space.cache_clear()
    yield
    processes._space.cache_clear()


@pytest.fixture
def marker():
    return uuid.uuid4().hex


@pytest.fixture
def start():
    started = []

    def start(marker, *words, session=True):
        environment = {**os.environ, MARKER_VARIABLE: marker}
        started.append(
            subprocess.Popen(words, env=environment, start_new_session=session, stdout=subprocess.PIPE)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


def start_parent(start, marker, *words):
    parent = start(marker, sys.executable, "-IS", "-c", PARENT, *words)
    return parent, identity(parent.pid), identity(int(parent.stdout.readline()))


def changed(name, **fields):
    return ":".join(map(str, processes._parse(name)._replace(**fields)))


def test_a_process_is_alive_until_it_is_a_zombie(start, marker):
    process = start(marker, "sleep", "60")
    name = identity(process.pid)
    assert is_alive(name) and is_local(name) and name == identity(process.pid) != identity()
    process.kill()
    while psutil.Process(process.pid).status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.005)
    assert not is_alive(name)
    process.wait()
    assert not is_alive(name) and not is_alive(identity(process.pid))


def test_a_recycled_pid_a_reboot_and_another_host():
    assert not is_alive(changed(identity(), birth="1"))
    before_reboot = changed(identity(), space="earlier")
    assert is_local(before_reboot) and not is_alive(before_reboot)
    elsewhere = changed(identity(), space="other", host="other.example")
    assert is_alive(elsewhere) and not is_local(elsewhere)
    renamed = changed(identity(), host="old-name")
    assert is_alive(renamed) and is_local(renamed)


@pytest.mark.parametrize("name", ["", "12", "a:b:c:d:e", "::::"])
def test_a_garbled_identity_is_dead(name, marker):
    assert not is_alive(name) and not is_local(name)
    assert Family(marker, name).end() == 0


@pytest.mark.parametrize("knows_leader", [True, False])
@pytest.mark.parametrize("words", ["", "setsid", "stay", "stay bare", "stay bare setsid"])
def test_end_finds_every_kind_of_descendant(start, marker, words, knows_leader):
    parent, leader, child = start_parent(start, marker, *words.split())
    if "stay" not in words:
        parent.wait()
    assert is_alive(child)
    assert Family(marker, leader if knows_leader else None).end() == 1 + ("stay" in words)
    assert not is_alive(child) and not is_alive(leader)


def test_the_session_is_ended_after_its_leader_is_gone(start, marker):
    parent, leader, child = start_parent(start, marker, "bare")
    parent.wait()
    assert Family(marker, leader).end() == 1
    assert not is_alive(child)


def test_a_member_once_seen_is_not_lost_with_its_parent(start, marker):
    parent, leader, child = start_parent(start, marker, "stay", "bare", "setsid")
    family = Family(marker, leader)
    assert family.memory() > 0
    parent.kill()
    parent.wait()
    assert family.end() == 1 and not is_alive(child)


def test_sigterm_comes_first_and_the_leader_is_left_to_its_parent(start, marker):
    polite = start(marker, "sleep", "60")
    polite.send_signal(signal.SIGSTOP)
    assert Family(marker, identity(polite.pid)).end(grace=30) == 1
    assert polite.wait() == -signal.SIGTERM


def test_sigkill_follows_for_a_family_that_keeps_forking(start, marker):
    stubborn = start(marker, "sh", "-c", "trap '' TERM; echo; while :; do sleep 60 & sleep 0.02; done")
    stubborn.stdout.readline()
    assert Family(marker, identity(stubborn.pid)).end(grace=0.1) >= 2
    assert stubborn.wait() == -signal.SIGKILL
    assert Family(marker).memory() == 0


def test_strangers_are_left_alone(start, marker):
    stranger = start(marker + "0", "sleep", "60")
    neighbour = start("", "sleep", "60", session=False)
    start(marker, "sleep", "60", session=False)
    recycled = changed(identity(stranger.pid), birth="1", started=0.0)
    assert Family(marker, recycled).end() == 1
    assert Family(marker, changed(identity(stranger.pid), space="earlier")).end() == 0
    assert Family("").end() == 0
    assert stranger.poll() is None and neighbour.poll() is None


def test_a_daemon_whose_session_has_the_old_leaders_number_is_left_alone(start, marker):
    parent, name, daemon = start_parent(start, marker + "0")
    parent.wait()
    long_ago = changed(name, birth="1", started=processes._parse(name).started - 86400)
    assert Family(marker, long_ago).end() == 0
    assert Family(marker + "0").end() == 1 and not is_alive(daemon)


def test_memory_adds_up_the_members(start, marker):
    hog = "import time; held = b'x' * 40_000_000; print(flush=True); time.sleep(60)"
    leader = start(marker, "sh", "-c", '"$0" -ISc "$1" & "$0" -ISc "$1"; wait', sys.executable, hog)
    leader.stdout.readline(), leader.stdout.readline()
    family = Family(marker, identity(leader.pid))
    assert 80_000_000 < family.memory() < 160_000_000
    assert family.end() == 3 and family.memory() == 0
