"""Calling a skill's commands as the owner or from a task's run, and running its sensor."""

import json
import os
import signal
from datetime import datetime, timedelta

from tests.support.homes import arc_call, close_call

START = "2026-03-02T10:00:00+00:00"
NO_LIMITS = {"sensor_tasks_per_run": 1000, "sensor_tasks_per_day": 1000}


def later(home, minutes=20):
    home.now = (datetime.fromisoformat(home.now) + timedelta(minutes=minutes)).isoformat()


def sense(home, name, code=0):
    """Run the sensor, 20 minutes on, and return the tasks that it added."""
    later(home)
    before = home.sql("SELECT count(*) FROM tasks")[0][0]
    home.arc("sensors", "run", name, code=code)
    return home.tasks()[before:] if home.sql("SELECT count(*) FROM tasks")[0][0] > before else []


def sensor_row(home, name):
    return next(each for each in home.json("sensors", "list") if each["name"] == name)


def command(home, skill, *args, code=0):
    """Its JSON, or with another `code` its error."""
    done = home.arc("skills", "run", "--name", skill, "--", *args, code=code)
    return done.stderr if code else json.loads(done.stdout)


def in_run(home, task_id, skill, *calls):
    """What a model that makes these calls in that task is told, one text a call."""
    model = home.model(
        [*(arc_call("skills", "run", "--name", skill, "--", *call) for call in calls), close_call()]
    )
    home.arc("run", "--id", task_id, code=None)
    messages = model.requests[len(calls)]["messages"]
    return [each["content"] for each in messages if each["role"] == "tool"]


def crash(home, server, name, when):
    """Kill `arc sensors run` as it makes the first request that `when` accepts."""

    def fault(request):
        if when(request) and process.poll() is None:
            os.kill(process.pid, signal.SIGKILL)

    later(home)
    server.fault = fault
    process = home.start("sensors", "run", name)
    assert process.wait() == -signal.SIGKILL
    server.fault = lambda request: None
