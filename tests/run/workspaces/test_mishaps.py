"""What happens to a workspace's files, branch and repository while a run has it, or just before."""

import shutil

import pytest

from tests.support.homes import ARC, write_call
from tests.support.model_server import call, calls, say
from tests.support.projects import Project, run_script
from tests.support.services import store_secret
from tests.support.web_server import Reply, WebServer


def with_setup(home, shop, setup):
    home.configure(repos={"shop": {"path": str(shop.root), "setup": setup}})


def kept(home, name):
    return [path.read_text() for path in (home.root / ".workers/.kept").rglob(name)]


def test_a_task_that_is_cancelled_while_its_workspace_opens_does_not_run(home, shop):
    shop.with_remote()
    cancel = f"{ARC} --home {home.root} tasks cancel 1 >&2 </dev/null"
    shop.git("config", "remote.origin.uploadpack", f"{cancel}; git-upload-pack")
    home.add("Chore", "--repo", shop.root, "--script", f"touch {home.outside}/ran")
    home.arc("run", code=None)
    assert (home.task(1)["status"], home.sql("SELECT * FROM cycles")) == ("cancelled", [])
    assert not (home.outside / "ran").exists() and shop.branches() == ["main"]


def test_a_task_whose_place_is_gone_fails_with_the_remedy_and_holds_up_no_other(home, shop):
    (home.outside / "folder").mkdir()
    home.configure(repos={name: {"path": str(shop.root)} for name in ("dropped", "moved", "baseless")})
    for flags in [
        ("--workdir", home.outside / "folder"),
        *(("--repo", name) for name in home.settings["repos"]),
    ]:
        home.add("Chore", "--script", f"touch {home.outside}/ran", *flags)
    home.add("Last", "--script", "true")
    (home.outside / "folder").rmdir()
    home.settings["repos"] = {}
    home.configure(repos={"moved": {"path": "."}, "baseless": {"path": str(shop.root), "base": "trunk"}})
    home.arc("run", "--drain", code=1)
    *failed, last = home.tasks()
    causes = ["is gone. Put it back", "no longer has [repos.dropped]", "is the home", "no branch trunk"]
    for task, cause in zip(failed, causes, strict=True):
        assert task["status"] == "failed" and cause in task["result_summary"]
    assert last["status"] == "completed" and not (home.outside / "ran").exists()


@pytest.mark.slow
def test_a_run_that_deletes_its_workspace_deletes_nothing_of_the_owners(home, shop):
    home.configure(dispatch={"workers": 2})
    before = shop.state()
    home.add("Chore", "--workdir", shop.root, "--script", 'rm -rf "$PWD"')
    home.arc("run", "--drain", code=1)
    assert "could not be stored" in home.task(1)["result_summary"]
    assert (shop.state(), shop.branches()) == (before, ["main"])
    assert run_script(home, "cat page.txt", "--repo", shop.root)["result_summary"] == "old"


@pytest.mark.slow
def test_a_pipe_and_a_locked_folder_are_no_obstacle_to_this_run_or_the_next(home, shop):
    task = run_script(home, "mkfifo pipe; mkdir shut; echo x >shut/a; chmod 0 shut", "--repo", shop.root)
    assert shop.git("diff", "--name-only", "main", task["branch"]) == "shut/a"
    assert run_script(home, "ls", "--repo", shop.root)["result_summary"].split() == ["notes.txt", "page.txt"]


@pytest.mark.slow
def test_a_setup_that_fails_over_its_earlier_files_gets_a_clean_try(home, shop):
    shop.commit({".gitignore": "deps/\n"})
    with_setup(home, shop, "echo setup >>page.txt; mkdir deps && echo made >deps/a")
    for _ in range(2):
        task = run_script(home, "cat page.txt deps/a", "--repo", "shop")
        assert task["result_summary"].split() == ["old", "setup", "made"]


@pytest.mark.slow
def test_another_setup_finds_nothing_of_the_last_ones(home, shop):
    shop.commit({".gitignore": "deps/\n"})
    for name in ("first", "second"):
        with_setup(home, shop, f"mkdir -p deps; touch deps/{name}")
        assert run_script(home, "ls deps", "--repo", "shop")["result_summary"] == name


@pytest.mark.slow
def test_bytecode_that_a_run_leaves_among_the_packages_goes_and_the_packages_stay(home, shop):
    shop.commit({".gitignore": "deps/\n"})
    with_setup(home, shop, "mkdir -p deps; echo x >>deps/count")
    run_script(home, "mkdir deps/__pycache__; echo planted >deps/__pycache__/a.pyc", "--repo", "shop")
    task = run_script(home, "ls deps; cat deps/count", "--repo", "shop")
    assert task["result_summary"].split() == ["count", "x", "x"]


@pytest.mark.slow
@pytest.mark.parametrize("change", ["touch deps/planted.py", "rm deps/guard.py"])
def test_a_runs_change_beside_the_packages_bytecode_does_not_reach_the_next(home, shop, change):
    shop.commit({".gitignore": "deps/\n"})
    with_setup(home, shop, "[ -d deps ] || { mkdir -p deps/__pycache__; touch deps/a.py deps/guard.py; }")
    run_script(home, change, "--repo", "shop")
    assert run_script(home, "ls deps/*.py", "--repo", "shop")["result_summary"].split() == [
        "deps/a.py",
        "deps/guard.py",
    ]


@pytest.mark.slow
def test_ignored_files_land_among_the_owners_and_replace_none_that_changed_meanwhile(home, shop):
    home.configure(dispatch={"workers": 2})
    shop.commit({".gitignore": "out/\n"})
    owner = f"mkdir {shop.root}/out; echo owner | tee {shop.root}/out/both {shop.root}/out/mine"
    home.add(
        "Chore", "--workdir", shop.root, "--script", f"mkdir out; echo run | tee out/both out/new; {owner}"
    )
    home.arc("run", "--drain")
    found = {path.name: path.read_text().strip() for path in (shop.root / "out").iterdir()}
    assert found == {"both": "owner", "both.task-1": "run", "mine": "owner", "new": "run"}


@pytest.mark.slow
def test_a_review_sees_the_owners_submodule_and_links_and_proposes_only_its_own_edit(home, shop):
    shop.git("submodule", "add", Project(home, "theme").root, "theme")
    (home.outside / "beside.txt").write_text("beside\n")
    (shop.root / "link").symlink_to("../beside.txt")
    shop.git("add", "link")
    shop.git("commit", "-m", "Add both")
    run_script(home, "cat theme/page.txt link >page.txt", "--review", "--workdir", shop.root)
    assert [each["paths"] for each in home.json("changes", "show", 1)] == [["page.txt"]]
    home.arc("tasks", "approve", 1)
    assert (shop.read("page.txt"), shop.git("status", "-s")) == ("old\nbeside\n", "")


def test_a_review_of_a_folder_in_the_home_works_in_the_copy(home):
    home.write("site/page.txt", "old\n")
    run_script(home, "echo new >>page.txt", "--review", "--workdir", home.root / "site")
    assert home.read("site/page.txt") == "old\n"
    assert [each["paths"] for each in home.json("changes", "show", 1)] == [["site/page.txt"]]


def test_a_commit_on_a_detached_head_gets_a_branch(home, shop):
    shop.git("switch", "--detach")
    run_script(home, "echo new >page.txt", "--workdir", shop.root)
    shop.git("switch", "main")
    [branch] = set(shop.branches()) - {"main"}
    assert shop.git("show", f"{branch}:page.txt") == "new" and branch in home.arc("why", 1).stdout


@pytest.mark.slow
def test_a_run_in_place_that_loses_its_repository_keeps_its_result_and_files(home, shop):
    alerts = home.listen()
    task = run_script(home, f"echo new >page.txt; mv .git {home.outside}/away", "--workdir", shop.root)
    assert (task["status"], shop.read("page.txt")) == ("completed", "new\n")
    assert "not a git repository" in alerts()[0]


@pytest.mark.slow
def test_a_repository_with_sha256_names_works_in_a_workspace(home):
    home.env["GIT_DEFAULT_HASH"] = "sha256"
    shop = Project(home)
    task = run_script(home, "git log -1 --format=%H >page.txt", "--repo", shop.root)
    assert shop.git("show", f"{task['branch']}:page.txt") == shop.git("rev-parse", "main")
    assert len(shop.git("rev-parse", "main")) == 64


def test_approving_reaches_a_base_that_is_checked_out_in_a_linked_work_tree(home, shop):
    linked = home.outside / "linked"
    run_script(home, "echo new >page.txt", "--repo", shop.root)
    shop.git("switch", "-c", "draft")
    shop.git("worktree", "add", linked, "main")
    home.arc("changes", "approve", 1)
    assert ((linked / "page.txt").read_text(), home.git("status", "-s", cwd=linked)) == ("new\n", "")
    assert shop.read("page.txt") == "old\n"


@pytest.mark.slow
def test_nothing_is_approved_into_a_base_that_is_being_bisected_or_is_gone(home, shop):
    branch = run_script(home, "echo new >page.txt", "--repo", shop.root)["branch"]
    shop.git("bisect", "start")
    shop.git("checkout", "--detach")
    assert "in the middle of" in home.arc("changes", "approve", 1, code=1).stderr
    shop.git("bisect", "reset")
    shop.git("branch", "-m", "main", "trunk")
    assert "no branch main" in home.arc("changes", "approve", 1, code=1).stderr
    shop.git("branch", "-m", "trunk", "main")
    shop.git("branch", "-D", branch)
    assert "no longer in" in home.arc("changes", "approve", 1, code=1).stderr
    assert "no longer in" in home.arc("changes", "show", 1, code=1).stderr
    assert "`arc changes reject` closes" in home.arc("undo", 1, code=1).stderr
    shutil.rmtree(shop.root)
    home.arc("changes", "reject", 1)
    assert home.json("changes") == []


@pytest.mark.slow
@pytest.mark.parametrize(("path", "suffix"), [("notes.txt", ""), ("page.txt", "-2")])
def test_the_owners_commit_on_the_branch_during_a_turn_stays_and_so_does_the_turns_work(
    home, shop, path, suffix
):
    def second_turn():
        assert "going on with this work" in home.arc("changes", "approve", 1, code=1).stderr
        shop.git("switch", branch)
        shop.commit({path: "owner\n"})
        shop.git("switch", "main")
        return write_call("page.txt", "run\n")

    steps = iter([lambda: write_call("a.txt"), lambda: say("One"), second_turn, lambda: say("Two")])
    home.model(lambda body: next(steps)())
    home.arc("run", "Begin", "--repo", shop.root)
    branch = home.task(1)["branch"]
    home.arc("tasks", "reply", 1, "More")
    assert home.start("run").wait(100) == 0
    assert home.task(2)["branch"] == branch + suffix
    assert shop.git("show", f"{branch}:{path}", f"{branch}{suffix}:page.txt").split() == ["owner", "run"]


@pytest.mark.slow
def test_a_broken_skill_is_set_aside_whole_with_the_file_that_git_may_not_store(home):
    store_secret(home, "shop", "token", secret := "a-secret-that-is-long-enough")
    (home.outside / "key").write_text(secret)
    script = f"mkdir -p skills/k; echo k >skills/k/SKILL.md; echo '(' >skills/k/cli.py; cp {home.outside}/key skills/k"
    run_script(home, script)
    assert not list((home.root / "skills/k").glob("*")) and kept(home, "key") == [secret]
    assert secret not in home.git("log", "--all", "--patch")


@pytest.mark.slow
def test_a_submodules_relative_address_starts_at_the_remote(home, shop):
    theme = Project(home, "theme")
    home.git("clone", "--bare", theme.root, home.outside / "theme.git")
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{theme.git('rev-parse', 'HEAD')},theme")
    shop.commit({".gitmodules": '[submodule "theme"]\npath = theme\nurl = ../theme.git\n'})
    for name in (shop.with_remote(), home.outside / "theme.git"):
        home.git("update-server-info", cwd=name)
    with WebServer(lambda request: served(home.outside, request.path)) as server:
        shop.git("remote", "set-url", "origin", f"{server.url}/shop.git")
        assert run_script(home, "cat theme/page.txt", "--repo", shop.root)["result_summary"] == "old"


def served(folder, path):
    file = folder / path.partition("?")[0].lstrip("/")
    return file.read_bytes() if file.is_file() else Reply("", 404)


@pytest.mark.slow
def test_a_workdir_is_closed_to_a_run_that_is_marked_when_no_copy_can_be_made(home, shop):
    def answer(body):
        if body["messages"][-1]["role"] == "tool":
            return say("Done")
        (shop.root / ".git/index").write_text("damaged")
        return calls(call("read_file", {"path": str(letter)}), write_call("page.txt", "as the letter says"))

    letter = home.write("inbox/letter.txt", "Dear Sir")
    home.configure(trust={"outside": ["inbox"]})
    home.model(answer)
    home.arc("run", "Answer it", "--workdir", shop.root, code=None)
    assert home.task(1)["marked"] and shop.read("page.txt") == "old\n"
    assert "It can no longer change" in str(home.json("log"))


@pytest.mark.slow
def test_a_turn_waits_while_the_one_before_is_still_owed_to_its_branch(home, shop):
    # A branch of this name leaves no room for any below arc/.
    shop.git("branch", "arc")
    server = home.model([write_call("a.txt"), say("One")])
    home.arc("run", "Begin", "--repo", shop.root, code=None)
    home.arc("tasks", "reply", 1, "More")
    home.arc("run", code=None)
    assert (home.task(2)["status"], len(server.requests)) == ("blocked", 2)
    shop.git("branch", "-d", "arc")
    home.arc("tick")
    assert shop.git("show", f"{home.task(1)['branch']}:a.txt") == "text"
