"""The owner's decision on changes that are held on a branch."""

from arc import notify
from arc.app import App
from arc.changes.applying import move, repository
from arc.errors import NotFoundError
from arc.home import CODE_FOLDERS
from arc.store import changesets
from arc.store.changesets import Changeset


def waiting(app: App, task_id: int) -> list[Changeset]:
    """What a task has held for the owner. A review's changes go with the task's own approval."""
    held = [
        each for each in changesets.of_task(app.db, task_id) if each.state == "held" and each.hold != "review"
    ]
    if not held:
        raise NotFoundError(
            f"Task #{task_id} has no changes that wait for you; `arc changes` lists those that do."
        )
    return held


def approve(app: App, task_id: int) -> list[Changeset]:
    app.caller.require_owner("approve a change")
    held = waiting(app, task_id)
    for changeset in held:
        land(app, changeset)
    return held


def reject(app: App, task_id: int, reason: str = "") -> list[Changeset]:
    app.caller.require_owner("reject a change")
    held = waiting(app, task_id)
    for changeset in held:
        discard(app, changeset, reason)
    return held


def land(app: App, changeset: Changeset) -> None:
    """Merge a held branch. After a conflict nothing has changed."""
    # Marked first: a crash must not leave the model's code in place as the owner's.
    before = changesets.model_code(app.db)
    code = [
        path for path in changeset.paths if not changeset.repository and path.split("/")[0] in CODE_FOLDERS
    ]
    for path in code:
        changesets.mark_model_code(app.db, path, changeset.task_id, app.caller.kind == "owner")
    try:
        sha = repository(app, changeset.repository).merge(changeset.branch or "", changeset.message)
    except Exception:
        for path in code:
            changesets.unmark_model_code(app.db, path)
            if path in before:
                changesets.mark_model_code(app.db, path, changeset.task_id, before[path])
        raise
    with app.db.transaction():
        move(app, changeset, "approve", f"Task #{changeset.task_id}: merged {changeset.branch}", sha=sha)
        notify.clear(app, f"held:{changeset.id}")


def discard(app: App, changeset: Changeset, reason: str = "") -> None:
    """The branch stays, so nothing is lost."""
    with app.db.transaction():
        move(app, changeset, "reject", reason)
        notify.clear(app, f"held:{changeset.id}")


def diff(app: App, changeset: Changeset) -> str:
    revision = changeset.branch if changeset.state in ("held", "rejected") else changeset.sha
    return repository(app, changeset.repository).diff(revision) if revision else ""
