"""What becomes of a run when one of its steps raises, and what a script's run does without."""

import errno

import pytest

from arc.dispatch import tick
from arc.run import attachments
from arc.run.workspaces import Workspace
from arc.store.database import StoreError


def test_a_task_whose_workspace_raises_is_failed_and_the_next_runs(home, monkeypatch):
    told, opening = home.listen(), Workspace.open

    def open_or_raise(workspace, task):
        if task.id == 1:
            raise PermissionError(13, "Permission denied")
        return opening(workspace, task)

    monkeypatch.setattr(Workspace, "open", open_or_raise)
    home.add("First", "--script", "true"), home.add("Second", "--script", "true")
    with home.app() as app:
        tick.dispatch(app, drain=True)
    assert [task["status"] for task in home.tasks()] == ["failed", "completed"]
    assert "Permission denied" in told()[0]
    assert "failed today: 1" in home.arc("status").stdout


def run_failing(home, monkeypatch, owner, step, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(owner, step, fail)
    home.add("Chore", "--script", f"touch {home.outside}/ran")
    with home.app() as app:
        tick.dispatch(app, drain=True)


def test_a_full_disk_costs_no_task(home, monkeypatch):
    with pytest.raises(OSError, match="No space"):
        run_failing(home, monkeypatch, Workspace, "open", OSError(errno.ENOSPC, "No space"))
    assert home.sql("SELECT status, attempt_count FROM tasks") == [("pending", 0)]


def test_a_run_that_cannot_be_prepared_fails_without_starting(home, monkeypatch):
    run_failing(home, monkeypatch, attachments, "lay_out", OSError("no room"))
    assert home.sql("SELECT outcome, reason FROM cycles") == [("error", "It could not be started: no room")]
    assert not (home.outside / "ran").exists()


def test_a_failing_store_leaves_the_run_to_recovery(home, monkeypatch):
    with pytest.raises(StoreError):
        run_failing(home, monkeypatch, attachments, "lay_out", StoreError("gone"))
    assert home.sql("SELECT ended_at FROM cycles") == [(None,)]


def test_a_scripts_run_in_place_imports_no_prompt_no_loop_watch_and_no_tree(home):
    home.add("Chore", "--script", "true")
    imports = home.arc("run", env={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True).stderr
    assert " arc.run.script" in imports
    for module in ("arc.run.prompt", "arc.run.supervisor", "arc.watch", "arc.run.workspaces.tree"):
        assert f" {module}" not in imports
