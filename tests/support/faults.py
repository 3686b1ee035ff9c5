"""Kill real `arc` processes at random moments, then check that nothing was lost or done twice."""

import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

from tests.support.homes import close_call, write_call
from tests.support.model_server import say

SCRIPT = 'echo "$ARC_TASK_ID" >> ran; echo done > "memory/$ARC_TASK_ID.md"'
SENSOR = f"""
from arc import NewTask, sensor

@sensor(every="1m")
def check(ctx):
    events = (ctx.home / "events").read_text().split()
    for event in events[ctx.state.get("cursor", 0):]:
        yield NewTask(event, source=event, script=None if event.endswith("0") else {SCRIPT!r})
    ctx.state["cursor"] = len(events)
"""


def fault_run(home, kills, seed):
    """Returns the figures of the run. Fails an assertion if a promise was broken."""
    chance, events, acknowledged, started = random.Random(seed), [], [], []

    def model(body):
        task_id = body["messages"][1]["content"].split()[2].rstrip(":")
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        if turn == 0:
            started.append(task_id)
        return [write_call(f"memory/{task_id}.md"), close_call(), say("Done")][turn]

    home.model(model)
    home.configure(limits={"sensor_tasks_per_run": 10**6, "sensor_tasks_per_day": 10**6})
    home.write("sensors/events.py", SENSOR)
    home.write("ran", "")
    killed = minute = 0
    # How long a command lasts here, learnt as we go, so that kills land all over it on any machine.
    spans = {"tick": 0.5, "add": 0.1}
    while killed < kills:
        minute += 1
        home.now = time.strftime("%Y-%m-%dT%H:%M:00Z", time.gmtime(1_900_000_000 + minute * 60))
        if home.sql("SELECT COUNT(*) FROM tasks WHERE status = 'pending'")[0][0] < 3:
            events += [f"event{len(events) + number}" for number in range(2)]
            home.write("events", " ".join(events))
        kind = chance.choice(["tick"] * 5 + ["add"])
        words = (
            ["tick"] if kind == "tick" else ["tasks", "add", "--subject", f"add{minute}", "--script", SCRIPT]
        )
        process = home.start(*words)
        with suppress(subprocess.TimeoutExpired):
            process.wait(chance.uniform(0, spans[kind]))
        hit = process.poll() is None
        process.send_signal(chance.choice([signal.SIGKILL] * 4 + [signal.SIGTERM]))
        said = process.communicate()[0]
        assert "Error" not in said, said
        killed += hit
        spans[kind] *= 1.04 if hit else 0.85
        if kind == "add" and "Created" in said:
            acknowledged.append(f"add{minute}")
    home.arc("tick", now="2031-01-01T00:00:00Z")
    return {"kills": killed, **_check(home, events + acknowledged, started + home.read("ran").split())}


def _check(home, expected, starts):
    tasks = home.tasks()
    subjects, runs = Counter(task["subject"] for task in tasks), Counter(map(int, starts))
    assert [subject for subject in expected if subjects[subject] != 1] == [], "lost or queued twice"
    assert [task_id for task_id, count in runs.items() if count > 1] == [], "run twice"
    committed = Counter(home.git("log", "--format=", "--name-only").split())
    for task in tasks:
        file = f"memory/{task['id']}.md"
        assert task["status"] in ("completed", "failed"), task
        assert task["status"] == "completed" or "not started again" in task["result_summary"], task
        assert task["status"] == "failed" or (runs[task["id"]], committed[file]) == (1, 1), task
    assert home.git("status", "--porcelain", "memory") == ""
    assert home.sql("PRAGMA integrity_check") == [("ok",)]
    assert home.sql("SELECT id FROM cycles WHERE ended_at IS NULL") == []
    home.git("fsck", "--no-dangling")
    return {"tasks": len(tasks), **Counter(task["status"] for task in tasks)}
