"""From a sensor through the queue and a real model program to a commit."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks.local_model import README_TASK, SYSTEM, faithful
from tests.support.model_server import call, say
from tests.support.programs import CHECKOUT, lacking, need


@pytest.fixture
def inbox(home):
    shutil.copytree(CHECKOUT / "examples" / "first-task", home.root, dirs_exist_ok=True)
    return home


def with_real_claude(home, script):
    server = home.model(script, "claude")
    folders = {str(Path(need(program)).parent) for program in ("claude", "node")}
    home.env |= {"PATH": os.pathsep.join([*folders, home.env["PATH"]]), "ANTHROPIC_BASE_URL": server.url}
    home.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    home.configure(model={"backend": "auto", "name": "", "base_url": "", "price": {}})
    return server


def test_with_the_real_claude_command_started_as_the_systemd_units_start_it(inbox):
    steps = [
        call("Bash", {"command": "arc status; touch planted"}),
        call("Write", {"file_path": str(inbox.root / "SOUL.md"), "content": "Mine now"}),
        call(
            "Write", {"file_path": str(inbox.root / "reports" / "summary.md"), "content": "Three decisions"}
        ),
        call("Bash", {"command": 'arc tasks close 1 --status completed --summary "Summarised"'}),
        say("Done"),
    ]
    server, soul = with_real_claude(inbox, steps), inbox.read("SOUL.md")
    inbox.write(".env", "".join(f"{name}={value}\n" for name, value in inbox.env.items() if name != "PATH"))
    inbox.arc("services", "install", "--dir", inbox.outside / "units")
    for part in ("sensors", "dispatch"):
        [unit] = (inbox.outside / "units").glob(f"*{part}.service")
        lines = [line.partition("=") for line in unit.read_text().splitlines()]
        variables = [word for key, _, value in lines if key == "Environment" for word in shlex.split(value)]
        [command] = [shlex.split(value) for key, _, value in lines if key == "ExecStart"]
        subprocess.run(["env", "-i", f"HOME={inbox.env['HOME']}", *variables, *command], cwd="/", check=True)
    task = inbox.task(1)
    assert (task["status"], task["result_summary"], task["cost_usd"] > 0) == ("completed", "Summarised", True)
    assert inbox.git("show", "HEAD:reports/summary.md") == "Three decisions"
    assert (inbox.read("SOUL.md"), (inbox.root / "planted").exists()) == (soul, False)
    assert str(server.requests[0]).count("# Working rules") == 1
    assert "touch planted" in inbox.arc("why", 1).stdout


def test_the_real_claude_with_every_tool_denied_completes_nothing(home):
    with_real_claude(home, [call("Bash", {"command": "touch planted"}), say("All done!")])
    assert "denied" in home.arc("run", "Plant", code=1).stdout


def test_the_embedded_model_is_measured_on_the_prompt_that_it_really_gets(inbox):
    inbox.configure(model={"backend": "local"})
    inbox.arc("sensors")
    assert inbox.arc("prompt", 1).stdout.strip() == "\n\n".join([*SYSTEM, f"# Task 1: {README_TASK}"])


@pytest.mark.model
@pytest.mark.timeout(900)
def test_with_the_embedded_model(inbox):
    from arc.backends import local

    if reason := local.BACKEND.missing(None, {}):
        lacking(reason)
    inbox.configure(model={"backend": "auto"})
    inbox.env |= {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
    inbox.env["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    # The text is sampled, and the promise is nine runs in ten.
    for attempt in range(3):
        if attempt:
            inbox.add(README_TASK.splitlines()[0], "--description", README_TASK.splitlines()[-1])
        [task] = inbox.json("tick")["tasks"]
        assert (task["cycle"]["backend"], task["cost_usd"]) == ("local", 0)
        if task["status"] == "completed" and faithful(inbox.git("show", "HEAD:reports/summary.md")):
            return
    pytest.fail(inbox.read("reports/summary.md"))
