"""What is cleared away in time, and what never is."""

import pytest

from arc.run.workspaces import upkeep
from tests.support.homes import wait_for, write_call
from tests.support.model_server import say
from tests.support.projects import run_script

pytestmark = pytest.mark.slow


@pytest.fixture
def later(home):
    """A function that lets a year pass, and ticks."""
    years = iter(range(2031, 2040))
    home.now = "2030-01-01T00:00:00Z"

    def tick():
        home.now = f"{next(years)}-01-01T00:00:00Z"
        home.arc("tick")

    return tick


def kept(home):
    return sorted(path.name for path in (home.root / ".workers/.kept").rglob("*.txt"))


def test_ignored_files_are_kept_until_the_change_is_decided_and_a_nested_clone_for_good(home, shop, later):
    shop.commit({".gitignore": "ignored.txt\n"})
    script = "echo x | tee page.txt ignored.txt; git init -q inner; echo x >inner/work.txt"
    run_script(home, script, "--repo", shop.root)
    later()
    assert kept(home) == ["ignored.txt", "work.txt"]
    home.arc("changes", "reject", 1)
    later()
    assert kept(home) == ["work.txt"]
    assert "has files that git could not store" in home.arc("doctor", code=None).stdout


def test_work_that_could_not_even_be_moved_aside_is_neither_reused_nor_cleared(home, shop, later):
    away, blocker = home.outside / "away", home.root / ".workers/.kept"
    script = f"echo work >a.txt; rm -rf {blocker}; touch {blocker}; mv {shop.root}/.git {away}"
    home.configure(dispatch={"workers": 2})
    home.add("Chore", "--workdir", shop.root, "--script", script)
    home.arc("run", "--drain", code=1)
    [work] = (home.root / ".workers").rglob("a.txt")
    assert str(work.parent) in home.task(1)["result_summary"]
    away.rename(shop.root / ".git")
    blocker.unlink()
    assert run_script(home, "ls", "--repo", shop.root)["result_summary"].split() == ["notes.txt", "page.txt"]
    later()
    assert work.read_text() == "work\n"
    assert f"{work.parent} has work that git could not store" in home.arc("doctor", code=None).stdout


def test_a_workspace_is_not_cleared_under_its_run(home, shop):
    began = home.outside / "began"
    script = f"echo new >page.txt; touch {began}; sleep 60"
    home.add("Chore", "--repo", shop.root, "--script", script)
    process = home.start("run")
    wait_for(began.exists)
    with home.app() as app:
        upkeep.clear_away(app)
        process.kill()
        process.wait()
        upkeep.clear_away(app)
        assert [each.why for each in upkeep.stored(app)] == ["workspaces of runs"]
    home.arc("tick")
    assert shop.git("show", "arc/1-chore:page.txt") == "new"


def test_a_decided_branch_stays_while_it_is_checked_out_or_its_thread_goes_on(home, shop, later):
    home.model([write_call("a.txt"), say("One"), write_call("b.txt"), say("Two")])
    home.arc("run", "Begin", "--repo", shop.root)
    branch = home.task(1)["branch"]
    home.arc("changes", "approve", 1)
    home.arc("tasks", "reply", 1, "More")
    home.arc("pause")
    later()
    assert branch in shop.branches()
    home.arc("resume")
    home.arc("run")
    later()
    assert branch in shop.branches()
    home.arc("changes", "approve", 2)
    shop.git("switch", branch)
    later()
    assert branch in shop.branches()
    shop.git("switch", "main")
    later()
    assert shop.branches() == ["main"]
    assert "+text" in home.json("changes", "show", 2)[-1]["diff"]
