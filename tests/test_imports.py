"""The commands that run all day import nothing heavy."""

import re

import pytest

HEAVY = {
    "anthropic",
    "httpx2",
    "requests",
    "urllib3",
    "http",
    "apscheduler",
    "cronsim",
    "yaml",
    "sqlite_utils",
}
HEAVY |= {"filelock", "psutil", "cryptography", "statemachine", "apprise", "asyncio", "starlette", "mcp"}


def imported(home, *words):
    done = home.arc(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True)
    return set(re.findall(r"(?m)^import time:.*\| +([\w.]+)$", done.stderr))


@pytest.mark.parametrize("words", ["status", "tasks add --subject x --skills k", "tick", "run", "sensors"])
def test_nothing_heavy_is_imported(home, words):
    home.configure(sensors={"disabled": []})
    home.write("skills/k/SKILL.md", "---\nname: k\n---\n")
    home.write("sensors/s.toml", 'kind = "schedule"\ncron = "@yearly"\n[task]\nsubject = "x"')
    home.now = "2030-06-01T12:00:00Z"
    home.arc("tick")
    modules = imported(home, *words.split())
    assert "arc.entry" in modules and not {name.partition(".")[0] for name in modules} & HEAVY
