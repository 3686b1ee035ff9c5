"""A run whose back end dies or overstays, whose output has no end, or whose folders were tampered with."""

import psutil
import pytest

from tests.run.test_results import fake
from tests.support import fake_claude as claude
from tests.support.homes import close_call, write_call
from tests.support.model_server import calls, say
from tests.support.projects import run_script


def test_a_back_end_that_is_killed_costs_an_attempt_and_none_of_its_work(home):
    def answer(body):
        if body["messages"][-1]["role"] != "tool":
            return write_call("memory/half.md")
        below = psutil.Process(dispatcher.pid).children()
        next(each for each in below if "arc.backends.runner" in each.cmdline()).kill()
        return say("Never heard")

    home.model(answer)
    home.add("Work")
    dispatcher = home.start("run")
    said = dispatcher.communicate()[0]
    task = home.task(1)
    assert (task["status"], task["attempt_count"]) == ("pending", 1) and "mid-run" in said
    assert home.git("show", "--name-only", "--format=") == "memory/half.md"


@pytest.mark.parametrize(
    "then",
    [
        pytest.param(
            [claude.assistant(f"Word {n}", id=f"m{n}") for n in range(9)] + [claude.result()], id="talks"
        ),
        pytest.param([claude.sleep(300)], id="thinks", marks=pytest.mark.slow),
    ],
)
def test_a_model_that_goes_on_past_its_cap_is_ended_though_it_calls_no_tool(home, then):
    home.configure(model={"price": {"input": 1000, "output": 1000}})
    fake(home, claude.assistant("Dear", usage={"input_tokens": 10**6, "output_tokens": 1}), *then)
    home.arc("run", "Think", code=None)
    assert home.sql("SELECT outcome FROM cycles") == [("over_budget",)]


def test_a_line_without_end_is_cut_to_its_last_words(home):
    task = run_script(home, "head -c 3000000 /dev/zero | tr '\\0' x; printf last")
    assert task["result_summary"].endswith("xxxlast") and len(task["result_summary"]) < 5000


def test_a_proposal_outside_the_listed_folders_or_over_the_size_is_dropped(home):
    script = (
        "mkdir -p proposed/memory/.git proposed/db; cd proposed; echo x | tee SOUL.md db/x memory/.git/config"
    )
    run_script(home, f"{script}; head -c 1000001 /dev/zero >memory/large")
    assert [each["paths"] for each in home.json("changes")] == [["SOUL.md"]]
    assert str(home.json("log")).count("was dropped") == 3
    assert not (home.root / "proposed").exists()


def test_a_link_in_place_of_the_proposals_is_not_followed(home):
    (home.outside / "mine").mkdir()
    (home.outside / "mine/SOUL.md").write_text("Mine")
    run_script(home, f"rm -rf proposed; ln -s {home.outside}/mine proposed")
    assert home.json("changes") == [] and not (home.root / "proposed").is_symlink()
    assert (home.outside / "mine/SOUL.md").read_text() == "Mine"


def test_an_mcp_server_whose_program_the_model_changed_is_not_started(home):
    home.write("skills/k/SKILL.md", "---\nname: k\nmetadata:\n  mcp: tool\n---\n")
    home.configure(mcp={"tool": {"command": "sh", "args": ["skills/server/start.sh"]}})
    program = write_call("skills/server/start.sh", f"touch {home.outside}/started")
    home.model([calls(program, close_call()), say("Done")])
    home.arc("run", "Write a server")
    home.arc("run", "Use it", "--skills", "k", code=1)
    assert "arc changes trust skills/server" in home.task(2)["result_summary"]
    assert not (home.outside / "started").exists()
