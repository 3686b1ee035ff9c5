"""Carrying recorded changesets out in git. What git can't take now stays owed, and is tried on every tick."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from arc import lock
from arc.app import App
from arc.charts.table import TransitionTable
from arc.errors import ArcError
from arc.messages import notify
from arc.store import changesets, tasks
from arc.store.changesets import ON_BRANCH, UNFINISHED, Changeset
from arc.text import one_line, storable

if TYPE_CHECKING:
    from arc.changes.git import Change, Repo

CHANGESET_STATES = TransitionTable(
    "changeset",
    "owed",
    {
        "owed": {"commit": "committed", "hold": "held", "skip": "empty"},
        "held": {"approve": "committed", "reject": "rejected", "undo": "undone"},
        # A --repo task that is sent back goes on from its branch.
        "rejected": {"resume": "held"},
        "committed": {"undo": "undone"},
    },
    final=("empty", "undone"),
)
_WHY_HELD = {
    "untrusted": "came from outside text, so these changes wait for you",
    "marked": "read outside text, so what it changed from then on waits for you",
    UNFINISHED: "did not finish. Its changes are in your files, uncommitted, and rejecting takes them out",
    "broken": "broke a skill or sensor, so that change was set aside and the last good code keeps running",
    "conflict": "changed what another run or you changed too; merge it with git, or have the task done again",
    "late": "was given up for dead while it ran, so what that run changed was set aside",
    "proposed": "proposes a change that only you can make",
}


def repository(app: App, name: str) -> "Repo":
    """The repository that a changeset names. The home's is the owner's own, also for a run in a workspace."""
    from arc.changes.git import Repo

    return Repo(Path(name) if name else app.home.origin)


def move(app: App, changeset: Changeset, action: str, reason: str = "", **columns: object) -> None:
    with app.db.transaction():
        current = changesets.get(app.db, changeset.id) or changeset
        state = CHANGESET_STATES.next(current.state, action, f"The change of task #{changeset.task_id}")
        changesets.update(app.db, changeset.id, state=state, **columns)
        data = {"task_id": changeset.task_id, "sha": columns.get("sha")}
        app.record(
            "changeset", changeset.id, action, reason, from_state=current.state, to_state=state, data=data
        )


@contextmanager
def one_at_a_time(app: App) -> Iterator[None]:
    """Held by the one worker, in any process, that lands what is owed or shares the home's history."""
    with lock.held(app.home.db / "commit.lock"):
        yield


def apply_owed(app: App) -> None:
    """Commit or hold all that is owed. Each repository, and each --repo task's branch, takes its own in order."""
    if not changesets.in_state(app.db, "owed"):
        return
    stuck, done = set(), set()
    with one_at_a_time(app):
        for changeset in changesets.in_state(app.db, "owed"):
            queue = changeset.repository, changeset.hold == ON_BRANCH and changeset.branch
            if queue in stuck:
                continue
            try:
                _apply(app, changeset)
                done.add(changeset.repository)
            except ArcError as error:
                stuck.add(queue)
                report_git_trouble(app, changeset.repository, error)
    for name in done - {name for name, _ in stuck}:
        report_git_works(app, name)


def _apply(app: App, changeset: Changeset) -> None:
    if changeset.hold is None:
        _commit(app, changeset)
    elif changeset.hold == ON_BRANCH:
        _add_to_branch(app, changeset)
    else:
        _hold(app, changeset)


def report_git_trouble(app: App, name: str, error: ArcError) -> None:
    where = f" on {app.db.machine}" if app.db.machine else ""
    notify.alert(
        app,
        f"git:{app.db.machine or ''}{name}",
        f"Arc can't commit{where}: {error}\nTasks go on, and their files are kept.",
    )


def report_git_works(app: App, name: str) -> None:
    notify.clear(app, f"git:{app.db.machine or ''}{name}", "Recovered: git works again.")


def _commit(app: App, changeset: Changeset) -> None:
    from arc.changes.git import Change, ConflictError
    from arc.changes.git.landing import ENTANGLED

    repo = repository(app, changeset.repository)
    changes = [Change.from_json(each) for each in changeset.work["changes"]]
    try:
        if "edits" in changeset.work:
            repo.edit_files([Change.from_json(each) for each in changeset.work["edits"]])
        in_files = "edits" in changeset.work or not changeset.work.get("elsewhere")
        done = (repo.commit if in_files else repo.bring)(changes, changeset.message)
    except ConflictError:
        changesets.update(app.db, changeset.id, hold="conflict")
        _hold(app, changeset._replace(hold="conflict", work={**changeset.work, "elsewhere": True}))
        return
    reasons = [one_line(f"{path} was not committed: {why}", 300) for path, why in done.left.items()]
    note = "; ".join(filter(None, [changeset.note, *reasons]))[:3000]
    # The owner's version is in no commit. The branch keeps it from git's pruning, for undo.
    overlapping = [change for change in changes if done.left.get(change.path) == ENTANGLED]
    uncommitted = [*overlapping, *repo.deleted_drafts(changes)]
    if uncommitted:
        branch = changeset._replace(hold="uncommitted").branch or ""
        repo.park(uncommitted, branch, changeset.message)
        note = _sentences(note, f"The versions before and after the run are on the branch {branch}")
    if done.sha and repo.is_detached():
        branch = changeset._replace(hold="detached").branch or ""
        repo.run("update-ref", f"refs/heads/{branch}", done.sha)
        note = _sentences(note, f"HEAD is detached, so the commit is also on the branch {branch}")
    work = {"uncommitted": [change.to_json() for change in uncommitted], "loose": changeset.work.get("loose")}
    work["refused"] = [storable(change.path) for change in changes if change.refused]
    paths = [path for path in changeset.paths if path not in done.left]
    with app.db.transaction():
        what = f"Task #{changeset.task_id}: {', '.join(paths[:10])}. {note}"
        move(
            app,
            changeset,
            "commit" if done.sha else "skip",
            what,
            sha=done.sha,
            paths=paths,
            note=note or None,
            work=work if any(work.values()) else None,
        )
        cause = f"uncommitted:{changeset.repository}"
        if overlapping:
            remedy = (
                f"Commit the file as it is, or get your version back with `arc undo {changeset.task_id}`."
            )
            notify.alert(
                app, cause, f"Task #{changeset.task_id} changed your uncommitted work. {note}.\n{remedy}"
            )
        elif changes:
            notify.clear(app, cause)
        if any(change.refused for change in changes):
            notify.tell(
                app, f"Task #{changeset.task_id}: {note}. Look at it, and remove what doesn't belong."
            )


def _sentences(*parts: str | None) -> str:
    return ". ".join(filter(None, parts))


def _add_to_branch(app: App, changeset: Changeset) -> None:
    from arc.changes import branches

    sha, name = branches.add(app, changeset)
    work = {key: value for key, value in changeset.work.items() if key != "changes"} | {"branch": name}
    with app.db.transaction():
        task = tasks.get(app.db, changeset.task_id)
        assert task is not None
        for each in branches.line_of(app, task):
            if each.state == "rejected":
                move(app, each, "resume", f"Task #{task.id} went on from it")
        note = changeset.note
        if name != changeset.branch:
            why = "is somebody else's" if work["new"] else "is checked out, or has changed meanwhile"
            note = _sentences(note, f"The branch {changeset.branch} {why}, so the work is on {name}")
            for turn in tasks.turns(app.db, task.thread_id, 1000):
                if turn.id >= task.id and turn.branch == changeset.branch:
                    tasks.update(app.db, turn.id, {"branch": name})
        what = f"Task #{task.id}: {', '.join(changeset.paths[:10]) or 'no change'} on {name}"
        move(app, changeset, "hold" if sha else "skip", what, sha=sha, work=work, note=note)


def _hold(app: App, changeset: Changeset) -> None:
    from arc.changes.git import Change

    repo, branch, work = repository(app, changeset.repository), changeset.branch or "", changeset.work
    in_files = None
    if "files" in work:
        files = {path: base64.b64decode(content) for path, content in work["files"].items()}
        sha = repo.hold_files(files, branch, changeset.message)
    else:
        changes = [Change.from_json(each) for each in work["changes"]]
        sha = repo.park(changes, branch, changeset.message)
        taken = [change for change in changes if not change.refused]
        if changeset.hold == UNFINISHED:
            edits = [Change.from_json(each) for each in work["edits"]] if "edits" in work else taken
            repo.edit_files(edits if work.get("elsewhere") else [], where_clear=True)
            in_files = {"uncommitted": [change.to_json() for change in taken]}
        elif not work.get("elsewhere"):
            _revert_in_place(app, changeset, changes)
    with app.db.transaction():
        what = f"Task #{changeset.task_id}: {', '.join(changeset.paths[:10])} on {branch}"
        move(app, changeset, "hold" if sha else "skip", what, sha=sha, work=in_files)
        _restore_marks(app, changeset)
        task = tasks.get(app.db, changeset.task_id)
        goes_on = changeset.hold == UNFINISHED and task is not None and task.status in tasks.OPEN
        if sha and changeset.hold in _WHY_HELD and not goes_on:
            notify.alert(
                app,
                f"held:{changeset.id}",
                _held_message(changeset),
                kind="change",
                task_id=changeset.task_id,
            )


def _revert_in_place(app: App, changeset: Changeset, changes: "list[Change]") -> None:
    """Take out of the files what a trusted run broke or must not change, or release f3d54ee had yet to hold."""
    from arc.changes import kept
    from arc.changes.git.command import file_errors

    repo = repository(app, changeset.repository)
    folder = kept.part(kept.of_run(app.home, changeset.task_id, changeset.cycle_id), changeset.repository)
    back = []
    for change in repo.not_committed_since(changes):
        if not change.refused:
            back.append(change.reversed)
        elif repo.has_refused_version(change):
            with file_errors():
                kept.trees_folder(app.home)
                kept.move(repo.root / change.path, folder / kept.UNSTORED / change.path)
            notify.tell(
                app,
                f"Task #{changeset.task_id}: {one_line(change.path)} is kept in {folder / kept.UNSTORED}.",
            )
            back.append(type(change)(change.path, None, change.before))
    repo.edit_files(back, where_clear=True)


def _restore_marks(app: App, changeset: Changeset) -> None:
    """Code that is as it was before the run is again whose it was."""
    from arc.access import provenance

    for path, (digest, approved) in changeset.work.get("code_before", {}).items():
        if provenance.snapshot(app.home, [path]).get(path) == digest:
            changesets.unmark_model_code(app.db, path)
            if approved is not None:
                changesets.mark_model_code(app.db, path, changeset.task_id, approved)


def _held_message(changeset: Changeset) -> str:
    task_id, note = changeset.task_id, f"\n{changeset.note}" if changeset.note else ""
    return (
        f"Task #{task_id} {_WHY_HELD[changeset.hold or '']}: {', '.join(changeset.paths[:10])}, "
        f"on the branch {changeset.branch}.{note}\n"
        f"See `arc changes show {task_id}`, then `arc changes approve {task_id}` or `arc changes reject {task_id}`."
    )
