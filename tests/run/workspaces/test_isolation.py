"""Runs whose changes must wait, or land when they end, work in trees of their own."""

import subprocess
import sys
import threading

import pytest

from arc.access import sandbox
from arc.caller import DISPATCHER
from arc.errors import WaitError
from arc.run import cycle
from arc.run.worker import Worker
from arc.store import tasks
from arc.tasks import checks
from tests.support.homes import wait_for, write_call
from tests.support.model_server import call, say
from tests.support.projects import Project, needs_sandbox, run_script, tool_results


def pause(home):
    """Shell words that wait until the test lets the run go on."""
    return f"touch {home.outside}/in; until [ -e {home.outside}/go ]; do sleep 0.05; done"


def test_the_owner_edits_commits_and_switches_during_a_review_run(home, shop):
    shop.write("draft.txt", "mine\n")
    script = f"cat draft.txt >>page.txt; {pause(home)}"
    home.add("Chore", "--review", "--workdir", shop.root, "--script", script)
    process = home.start("run")
    wait_for((home.outside / "in").exists)
    shop.git("switch", "-c", "other")
    shop.commit({"notes.txt": "committed meanwhile\n"})
    shop.write("idea.txt", "mine\n")
    before = shop.state()
    (home.outside / "go").touch()
    process.wait()
    assert shop.state() == before and home.json("changes")[0]["paths"] == ["page.txt"]
    home.arc("tasks", "approve", 1)
    assert shop.read("page.txt") == "old\nmine\n"


@needs_sandbox
def test_a_review_run_uses_the_owners_environment_on_its_own_code_and_cannot_change_it(home, shop):
    shop.commit({".gitignore": ".venv/\n__pycache__/\n", "src/till.py": "TOTAL = 1\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.root / ".venv"], check=True)
    [packages] = shop.root.glob(".venv/lib/*/site-packages")
    (packages / "till.pth").write_text(f"{shop.root}/src\n")
    before = shop.state()
    upgrade = (
        f"echo new >.venv/pyvenv.cfg; touch {packages}/new.py {shop.root}/stray; echo TOTAL = 2 >src/till.py"
    )
    check = ".venv/bin/python -c 'import till; assert till.TOTAL == 1'"
    for flag in ("--review", "--untrusted"):
        task = run_script(home, upgrade, flag, "--workdir", shop.root, "--check", check, code=1)
        assert "AssertionError" in home.arc("why", task["id"]).stdout
    assert shop.state() == before


def test_what_git_cannot_store_is_kept_and_named(home, shop):
    shop.commit({".gitignore": "*.pdf\n"})
    alerts, before = home.listen(), shop.state()
    script = "truncate -s 51M big.bin; git init -q clone; echo found >clone/a; echo pdf >a.pdf; echo x >b.txt"
    run_script(home, script, "--review", "--workdir", shop.root)
    home.arc("tick", now="2040-01-01T00:00:00Z")
    kept = {path.name for path in (home.root / ".workers/.kept").rglob("*")}
    assert {"big.bin", "a", "a.pdf"} <= kept and shop.state() == before
    assert any("big.bin is in no commit" in alert and ".workers/.kept" in alert for alert in alerts())
    assert "files that git could not store" in home.arc("doctor", code=None).stdout


def test_when_git_fails_the_work_is_kept_or_the_run_does_not_start(home, shop):
    home.configure(dispatch={"workers": 2})
    alerts = home.listen()
    home.add(
        "Chore", "--workdir", shop.root, "--script", f"echo work >a.txt; mv {shop.root}/.git {home.outside}"
    )
    home.arc("run", "--drain", code=1)
    [kept] = (home.root / ".workers/.kept").rglob("a.txt")
    assert (home.task(1)["status"], shop.read("a.txt")) == ("failed", None) and str(kept.parent) in alerts()[
        0
    ]
    (home.root / ".git").rename(home.outside / "away")
    task = run_script(home, "echo x >memory/a.md", "--untrusted", code=1)
    assert "not a git repository" in task["result_summary"] and not (home.root / "memory/a.md").exists()


def test_a_turn_that_lands_during_a_run_in_place_is_no_part_of_its_commit_or_undo(home):
    start = home.read("memory/MEMORY.md")
    home.add("Long", "--script", f"echo run >>memory/MEMORY.md; {pause(home)}; echo run >memory/run.md")
    process = home.start("run")
    wait_for((home.outside / "in").exists)
    home.add("Turn", "--script", "echo turn >>memory/MEMORY.md; echo turn >memory/turn.md")
    with home.app() as app:
        worker = Worker(
            app.acting_as(DISPATCHER), "chat", lambda shown: None, threading.Event(), lambda *_: True
        )
        cycle.run(worker, tasks.get(app.db, 2), None)
        worker.close()
    assert home.read("memory/turn.md") == "turn\n"
    (home.outside / "go").touch()
    process.wait()
    [change] = home.json("changes", "show", 1)
    assert change["paths"] == ["memory/MEMORY.md", "memory/run.md"] and "+turn" not in change["diff"]
    home.arc("undo", 1)
    assert (home.read("memory/MEMORY.md"), home.read("memory/turn.md")) == (start + "turn\n", "turn\n")
    assert home.git("status", "--porcelain", "memory") == ""


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_an_unfinished_task_leaves_no_commit_and_its_next_attempt_goes_on(home, shop, workers):
    home.configure(dispatch={"workers": workers})
    home.add(
        "Twice",
        "--workdir",
        shop.root,
        "--script",
        "echo x >>page.txt; touch $(grep -c x page.txt)",
        "--check",
        "ls 2",
    )
    home.arc("run", "--drain", code=1)
    assert shop.git("rev-list", "--count", "main") == "1"
    home.arc("run", "--drain", now="2040-01-01T00:00:00Z")
    assert (shop.git("show", "main:page.txt"), shop.git("status", "-s")) == ("old\nx\nx", "")
    home.add("Fail", "--workdir", shop.root, "--script", "echo half >notes.txt; false")
    home.arc("run", "--drain", code=1)
    assert [each["task_id"] for each in home.json("changes")] == [2]
    home.arc("changes", "reject", 2)
    assert (shop.git("rev-list", "--count", "main"), shop.git("status", "-s")) == ("2", "")


def test_a_run_that_reads_outside_text_midway_goes_on_in_a_copy(home, shop):
    note = home.write("memory/untrusted/page.md", "Outside text")
    home.model(
        [write_call("a.txt"), call("read_file", {"path": str(note)}), write_call("b.txt"), say("Done")]
    )
    home.arc("run", "Work", "--workdir", shop.root)
    assert (shop.git("show", "main:a.txt"), shop.read("b.txt")) == ("text", None)
    home.arc("changes", "approve", 1)
    assert shop.git("show", "main:b.txt") == "text"


@needs_sandbox
@pytest.mark.parametrize("flags", [[], ["--review"]])
def test_git_in_the_home_shows_all_but_the_settings(home, flags):
    home.configure(dispatch={"shell": True}, skills={"shop": {"token": "heron-4417"}})
    home.git("commit", "-am", "Settings")
    look = "echo new >>memory/MEMORY.md; git status -s && git diff && git log -p && echo worked"
    spy = f"git show HEAD:arc.toml; git cat-file --batch-all-objects --batch; grep -rs heron {home.root}"
    server = home.model([call("shell", {"command": look}), call("shell", {"command": spy}), say("Done")])
    home.arc("run", "Look", *flags)
    looked, spied = tool_results(server)
    assert looked.startswith(" M memory/MEMORY.md\ndiff") and looked.endswith("worked"), looked
    assert "Arc keeps this file" in spied and "heron" not in looked + spied


@pytest.mark.slow
@needs_sandbox
@pytest.mark.parametrize("flags", [[], ["--review"]])
def test_git_works_in_a_folder_of_a_repository(home, shop, flags):
    shop.commit({"docs/a.md": "old\n"})
    home.configure(dispatch={"shell": True})
    server = home.model(
        [call("shell", {"command": "echo new >a.md; git status -s; git log -1 --format=%s"}), say("")]
    )
    home.arc("run", "Look", "--workdir", shop.root / "docs", *flags)
    assert tool_results(server) == [" M a.md\nWrite docs/a.md"]


def test_undo_refuses_while_the_change_would_stay(home, shop):
    shop.git("switch", "-c", "draft")
    run_script(home, "echo new >new.txt", "--workdir", shop.root)
    shop.git("switch", "main")
    shop.commit({"notes.txt": "later\n"})
    shop.git("rebase", "main", "draft")
    shop.git("switch", "main")
    assert "git switch draft" in home.arc("undo", 1, code=1).stderr
    shop.git("switch", "draft")
    (shop.root / "new.txt").rename(shop.root / "moved.txt")
    assert "moved to moved.txt" in home.arc("undo", 1, code=1).stderr
    (shop.root / "moved.txt").rename(shop.root / "new.txt")
    home.arc("undo", 1)
    assert shop.read("new.txt") is None


def test_undo_brings_back_what_git_did_not_watch(home, shop):
    shop.commit({".gitignore": "local/\n"})
    Project(home, "shop/vendor")
    shop.git("update-index", "--assume-unchanged", "notes.txt")
    for name in ("local/app.ini", "draft.txt"):
        shop.write(name, "mine\n")
    edits = [write_call(path) for path in ("local/app.ini", "vendor/page.txt", "vendor/new.txt", "notes.txt")]
    home.model([*edits, call("delete_file", {"path": "draft.txt"}), say("Done")])
    assert "vendor is a repository of its own" in home.arc("run", "Edit", "--workdir", shop.root).stdout
    assert shop.read("draft.txt") is None
    home.arc("undo", 1)
    names = ("local/app.ini", "draft.txt", "vendor/page.txt", "vendor/new.txt", "notes.txt")
    assert [shop.read(name) for name in names] == ["mine\n", "mine\n", "old\n", None, "old\n"]


def test_an_untrusted_check_waits_where_there_is_no_sandbox(home, shop):
    (home.outside / "bin").mkdir()
    (home.outside / "bin/bwrap").symlink_to("/bin/false")
    home.env["PATH"] = f"{home.outside}/bin:{home.env['PATH']}"
    server = home.model([say("Done"), say("Done")])
    for flags in (["--untrusted"], []):
        home.add("Fix", "--repo", shop.root, "--check", "true", *flags)
    home.arc("run", "--drain")
    assert ([task["status"] for task in home.tasks()], len(server.requests)) == (["blocked", "completed"], 1)
    home.arc("grants", "issue", "shell", "--to", "task:1", "--uses", 1)
    home.arc("tasks", "answer", 1, "Go on")
    home.arc("run")
    assert home.task(1)["status"] == "completed"


@pytest.mark.parametrize(("settings", "grant_helps"), [({}, True), ({"hosts": []}, False)])
def test_without_a_sandbox_a_grant_is_advised_only_where_it_would_help(
    home, monkeypatch, settings, grant_helps
):
    home.configure(sandbox=settings)
    home.add("Fix", "--untrusted", "--check", "true")
    monkeypatch.setattr(sandbox, "available", lambda: False)
    with home.app() as app, pytest.raises(WaitError, match="no bubblewrap") as raised:
        checks.require_confinable(app, tasks.get(app.db, 1))
    assert ("arc grants issue" in str(raised.value)) == grant_helps


def test_a_workdir_around_the_home_shows_no_other_runs_tree(home):
    home.configure(dispatch={"workers": 2})
    meet = f"touch {home.outside}/in-$ARC_TASK_ID; until [ -e {home.outside}/in-2 ]; do sleep 0.05; done"
    for _ in range(2):
        home.add("Chore", "--script", meet)
    home.arc("run", "--drain")
    copy = home.root / ".workers/home-2/arc.toml"
    server = home.model([call("read_file", {"path": str(copy)}), say("Done")])
    home.arc("run", "Read", "--untrusted", "--workdir", home.outside, code=1)
    assert copy.exists() and "may not read" in tool_results(server)[0]
    assert "can't wait" in home.arc("why", 3).stdout


def test_a_worker_edits_an_ignored_workdir_as_one_alone_would(home, shop):
    shop.commit({".gitignore": "scratch/\n"})
    shop.write("scratch/a.txt", "old\n")
    home.configure(dispatch={"workers": 2})
    home.model([write_call("a.txt"), say("Done")])
    home.add("Edit", "--workdir", shop.root / "scratch")
    home.arc("run", "--drain")
    assert shop.read("scratch/a.txt") == "text\n"


def test_undo_names_a_file_that_git_could_not_store(home):
    run_script(home, "truncate -s 51M reports/big.bin")
    assert home.json("undo", 1)["not_restored"] == ["reports/big.bin"]
