"""Landing changes when git hangs, has pruned, or finds something in the way."""

import errno
import os
from pathlib import Path

import pytest

from arc.changes.git import ConflictError, GitError
from tests.support.homes import is_running, wait_for


def test_a_git_that_hangs_is_ended_with_what_it_started(home, tmp_path, monkeypatch):
    child = tmp_path / "child"
    home.git("config", "alias.hang", f"!sleep 300 & echo $! >{child}; wait")
    monkeypatch.setattr("arc.changes.git.command.TIMEOUT", 0.3)

    def hung():
        with pytest.raises(GitError, match="`git hang` did not finish"):
            home.repo.run("hang")
        return child.exists() and child.read_text()

    pid = wait_for(hung)
    wait_for(lambda: not is_running(pid))


def test_without_git_the_error_says_to_install_it(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="install git"):
        home.repo.run("status")


def test_after_a_prune_an_owed_commit_takes_what_the_files_still_have(home):
    changes = home.run({"memory/same": "run\n", "memory/edited": "run too\n"})
    home.write("memory/edited", "owner\n")
    home.git("prune", "--expire=now")
    done = home.repo.commit(changes, "Task")
    assert done.left == {"memory/edited": "git has pruned its recorded content"}
    assert (home.git("show", "HEAD:memory/same"), home.status()) == ("run\n", ["?? memory/edited"])


def test_a_file_whose_filter_fails_keeps_no_other_out_of_the_commit(home):
    home.write(".git/info/attributes", "*.big filter=broken\n")
    home.git("config", "filter.broken.clean", "false")
    home.git("config", "filter.broken.required", "true")
    done = home.repo.commit(home.run(dict.fromkeys(["a", "b.big", "c", "d"], "run\n")), "Task")
    assert list(done.left) == ["b.big"] and home.changed(done.sha) == ["a", "c", "d"]


def test_an_owed_file_does_not_replace_a_folder_that_was_committed_meanwhile(home):
    changes = home.run({"plan": "run\n", "other": "run\n"})
    (home.root / "plan").unlink()
    home.write("plan/step", "owner\n")
    home.git("add", "plan")
    home.git("commit", "-m", "By the owner")
    done = home.repo.commit(changes, "Task")
    assert "in its way" in done.left["plan"] and home.changed(done.sha) == ["other"]
    assert (home.git("show", "HEAD:plan/step"), home.status()) == ("owner\n", [])


def test_a_merge_writes_nothing_through_the_owners_link(home, tmp_path):
    home.repo.hold_files({"site/page": b"run\n"}, "held", "Task")
    (tmp_path / "elsewhere").mkdir()
    (home.root / "site").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ConflictError):
        home.repo.merge("held", "Approve")
    assert not list((tmp_path / "elsewhere").iterdir()) and home.subjects() == ["By the owner"]


def test_a_binary_file_is_never_merged_by_lines(home):
    home.write("image", f"\0{home.lines}")
    home.save()
    home.hold(home.run({"image": home.read("image").replace("line 9", "run")}), "held", "Task")
    home.edit("image", "line 2", "owner")
    home.save()
    with pytest.raises(ConflictError, match="image"):
        home.repo.merge("held", "Approve")


def test_a_held_change_of_mode_lands_beside_the_owners_edit_and_stays_private(home):
    file = home.root / "memory/a"
    file.chmod(0o600)
    start = home.repo.baseline(["."], None)
    file.chmod(0o700)
    home.hold(home.repo.changes_since(start), "held", "Task")
    assert file.stat().st_mode & 0o777 == 0o600
    home.edit("memory/a", "line 2", "owner")
    home.save()
    home.repo.merge("held", "Approve")
    assert (file.stat().st_mode & 0o777, home.status()) == (0o700, []) and "owner" in file.read_text()


def test_a_change_that_is_brought_again_after_a_crash_makes_no_second_commit(home):
    changes = home.run({"new": "run\n"})
    (home.root / "new").unlink()
    assert home.repo.bring(changes, "Task") == home.repo.bring(changes, "Task")
    assert (home.subjects(), home.read("new")) == (["Task", "By the owner"], "run\n")


def test_a_merge_needs_neither_hard_links_nor_one_file_system(home, monkeypatch):
    def link(*_, **__):
        raise OSError(errno.EPERM, "no hard links")

    def replace(source, target):
        if (".git" in source.parts) != (".git" in Path(target).parts):
            raise OSError(errno.EXDEV, "another file system")
        os.rename(source, target)

    home.repo.hold_files({"memory/b": b"run\n"}, "held", "Task")
    monkeypatch.setattr(os, "link", link)
    monkeypatch.setattr(Path, "replace", replace)
    home.repo.merge("held", "Approve")
    assert (home.read("memory/b"), home.status(), home.subjects()[0]) == ("run\n", [], "Approve")
    assert not list(home.root.rglob("*.lock"))
