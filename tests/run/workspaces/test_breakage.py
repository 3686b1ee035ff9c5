"""Changed code that compiles, and yet does not load."""

import pytest

from arc.run.workspaces import breakage

LOADS = "import click\ncli = click.Command('k')\n"


@pytest.mark.parametrize(
    ("code", "timeout", "fault"),
    [
        ("print('x' * 200_000)", "60s", None),
        ("import sys; print('x' * 200_000, file=sys.stderr); raise OSError('no key')", "60s", "no key"),
        ("import time; time.sleep(600)", "1s", "cli.py does not finish loading"),
    ],
    ids=["talks", "raises", "hangs"],
)
def test_a_skills_command_is_loaded(home, code, timeout, fault):
    home.configure(sensors={"timeout": timeout})
    home.write("skills/k/SKILL.md", "---\nname: k\ndescription: A test\n---\n")
    home.write("skills/k/cli.py", f"{code}\n{LOADS}")
    with home.app() as app:
        broken = breakage.find(app, ["skills/k/cli.py"])
    if fault:
        assert fault in broken["skills/k"]
    else:
        assert broken == {}
