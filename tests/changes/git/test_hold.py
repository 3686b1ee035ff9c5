"""Changes held on a branch, merged and reverted."""

import pytest

from arc.changes.git import ConflictError, GitError


def state(home):
    return home.files(), home.git("ls-files", "--stage"), home.repo.head()


def test_hold_puts_the_home_back_and_merge_and_revert_keep_the_owners_edits(home):
    home.edit("memory/a", "line 1", "staged")
    home.git("add", "memory/a")
    home.edit("memory/a", "line 3", "unstaged")
    (home.root / "memory/a").chmod(0o600)
    before = state(home)
    edited = home.read("memory/a").replace("line 9", "run")
    changes = home.run({"memory/a": edited, "memory/b": None, "skills/x/new": "new\n"})
    after = home.files()
    tip = home.hold(changes, "arc/task-1", "Task")
    assert state(home) == before and not (home.root / "skills/x").exists()
    assert tip == home.repo.branch_head("arc/task-1") == home.hold(changes, "arc/task-1", "Task")
    assert home.git("show", f"{tip}:memory/a") == home.lines.replace("line 9", "run")
    assert home.changed("arc/task-1") == ["memory/a", "memory/b", "skills/x/new"]
    assert home.repo.diff("arc/task-1", 20).startswith("diff --git a/memory/a b/memory/a\n[")

    sha = home.repo.merge("arc/task-1", "Approve")
    assert (home.files(), home.status()) == (after, ["MM memory/a"])
    assert home.repo.diff(sha) == home.repo.diff("arc/task-1")
    undone = home.repo.revert(sha, "Undo")
    assert state(home)[:2] == before[:2]
    assert (home.root / "memory/a").stat().st_mode & 0o777 == 0o600
    assert (home.repo.merge("arc/task-1", "Approve"), home.repo.revert(sha, "Undo")) == (sha, undone)
    assert home.subjects() == ["Undo", "Approve", "By the owner"]


@pytest.mark.parametrize(
    ("path", "kept"),
    [("new", "working"), ("folder", "working"), ("memory/b", "staged"), ("new/inner", "committed")],
)
def test_a_conflict_touches_nothing(home, path, kept):
    files = {"SOUL.md": b"run\n", "memory/b": b"run\n", "new": b"run\n", "folder/inner": b"run\n"}
    home.repo.hold_files(files, "held", "Task")
    home.write(path, "owner\n")
    if kept == "staged":
        home.git("add", path)
        home.git("restore", "--source=HEAD", path)
    elif kept == "committed":
        home.save()
    before = state(home)
    with pytest.raises(ConflictError, match=path.split("/")[0]):
        home.repo.merge("held", "Approve")
    assert state(home) == before
    assert not (home.root / ".git/index.lock").exists()


def test_revert_conflicts_with_a_later_edit_and_skips_what_is_undone(home):
    sha = home.repo.commit(home.run({"memory/b": "run\n"}), "Task").sha
    home.write("memory/b", "owner\n")
    with pytest.raises(ConflictError, match="memory/b"):
        home.repo.revert(sha, "Undo")
    home.write("memory/b", "b\n")
    home.save()
    assert home.repo.revert(sha, "Undo") is None


def test_work_on_the_owners_draft_is_held_and_merges_once_the_draft_is_committed(home):
    home.write("draft", "owner\n")
    home.hold(home.run({"draft": "owner\nrun\n"}), "held", "Task")
    assert (home.read("draft"), home.git("show", "held:draft")) == ("owner\n", "owner\nrun\n")
    assert home.repo.diff("held").endswith(" owner\n+run\n")
    with pytest.raises(ConflictError, match=r"builds on .* not committed in draft.*`git add`"):
        home.repo.merge("held", "Approve")
    home.save()
    home.repo.merge("held", "Approve")
    assert (home.read("draft"), home.status()) == ("owner\nrun\n", [])


def test_a_run_that_wipes_the_owners_edit_is_held_once(home):
    home.write("memory/b", "owner\n")
    changes = home.run({"memory/b": "b\n"})
    tip = home.hold(changes, "held", "Task")
    assert home.hold(changes, "held", "Task") == tip
    assert home.read("memory/b") == "owner\n"
    assert home.repo.diff("held").endswith("-owner\n+b\n")


def test_what_is_merged_is_the_held_commit_and_the_owners_additions_wherever_head_is(home):
    home.write("dropped", "owner\n")
    home.save()
    tip = home.hold(home.run({"new": "run\n"}), "held", "Task")
    home.git("reset", "--hard", "HEAD^")
    assert home.changed("held") == ["new"]
    home.git("switch", "held")
    home.write("new", "mended\n")
    home.save()
    home.git("switch", "-")
    assert home.repo.held_diff(tip, 1000).endswith("+run\n") and home.repo.diff("held").endswith("+mended\n")
    home.repo.merge("held", "Approve")
    assert (home.read("new"), "dropped" in home.files(), home.status()) == ("mended\n", False, [])


def test_hold_leaves_alone_what_the_owner_did_meanwhile(home):
    start = home.repo.baseline(["."])
    home.write("SOUL.md", "committed during the run\n")
    home.save()
    home.edit("memory/a", "line 9", "run")
    changes = home.repo.changes_since(start)
    home.edit("memory/a", "line 1", "hunter2, after the run")
    home.hold(changes, "held", "Task")
    assert home.status() == [" M memory/a"]
    assert home.read("memory/a") == home.lines.replace("line 1", "hunter2, after the run")
    home.repo.merge("held", "Approve")
    assert "hunter2" not in home.objects()


def test_a_held_file_with_a_secret_stays_out_of_history(home):
    changes = home.run({"memory/b": "hunter2\n"}, lambda data: b"hunter2" in data)
    assert home.repo.park(changes, "held", "Task") is None
    assert "hunter2" not in home.objects() and home.repo.branch_head("held") is None


def test_holding_before_the_first_commit(unborn):
    unborn.hold(unborn.run({"new": "run\n"}), "held", "Task")
    assert (unborn.files(), unborn.repo.head()) == ({}, None)
    unborn.repo.revert(unborn.repo.merge("held", "Approve"), "Undo")
    assert (unborn.files(), unborn.subjects()) == ({}, ["Undo", "Approve"])


def test_proposals(home):
    repo = home.repo
    assert repo.hold_files({"SOUL.md": b"soul\n"}, "one", "No change") is None
    tip = repo.hold_files({"SOUL.md": b"bolder\n"}, "one", "Proposal")
    assert repo.hold_files({"SOUL.md": b"bolder\n"}, "one", "Proposal") == tip
    assert home.status() == []
    with pytest.raises(GitError, match="no branch"):
        repo.merge("three", "Approve")


def test_a_refusal_gives_each_files_own_reason(home):
    home.repo.hold_files({"new": b"run\n", "SOUL.md": b"run\n"}, "held", "Task")
    home.write("new/inner", "owner\n")
    home.save()
    home.write("SOUL.md", "owner\n")
    with pytest.raises(ConflictError, match=r"overlap this change in SOUL.md, new \(a file or folder"):
        home.repo.merge("held", "Approve")
