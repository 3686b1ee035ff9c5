"""Driving the bundled skills in a test home."""

import json

from arc.home import bundle
from tests.support.homes import arc_call

SKILLS = bundle() / "skills"


def turn_on(home, *names):
    """Let these bundled sensors run, and no others."""
    others = [file.parent.name for file in SKILLS.glob("*/sensor.py") if file.parent.name not in names]
    home.configure(sensors={"disabled": others})


def skill(home, name, *args, **options):
    return home.arc("skills", "run", "--name", name, "--", *args, **options)


def skill_json(home, name, *args, **options):
    return json.loads(skill(home, name, *args, **options).stdout)


def skill_call(name, *args):
    return arc_call("skills", "run", "--name", name, "--", *args)


def sense(home, now):
    """Run the sensors that are due at `now`, none of which may fail, and stay at that time."""
    home.now = now
    home.arc("sensors")
    assert home.sql("SELECT name, last_error FROM sensors WHERE last_result = 'failed'") == []


def finish(home, subject="Work", status="completed", summary="Done", *flags, **options):
    task_id = home.add(subject, *flags, **options)
    home.arc("tasks", "close", task_id, "--status", status, "--summary", summary, **options)
    return task_id


def subjects(home):
    return [subject for (subject,) in home.sql("SELECT subject FROM tasks ORDER BY id")]


def tool_results(server):
    """What the tools answered in the model's last conversation."""
    return [str(each["content"]) for each in server.requests[-1]["messages"] if each["role"] == "tool"]
