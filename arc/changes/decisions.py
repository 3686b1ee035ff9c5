"""The owner's decision on changes that are held on a branch."""

from typing import Any

from arc.app import App
from arc.changes import branches, reverts
from arc.changes.commits import move, repository
from arc.changes.git import objects
from arc.changes.git.command import file_errors
from arc.errors import ArcError, NotFoundError
from arc.home import CODE_FOLDERS
from arc.messages import notify
from arc.store import changesets, cycles, tasks
from arc.store.changesets import ON_BRANCH, UNFINISHED, Changeset
from arc.store.tasks import Task
from arc.text import storable

MOST_DIFF_BYTES = 200_000
SHORTEST_SHA = 7


def _held(app: App, task: Task) -> list[Changeset]:
    """The task's held changesets. A --repo task's branch is decided as a whole, so its other turns' count too."""
    own = [each for each in changesets.of_task(app.db, task.id) if each.hold != ON_BRANCH]
    line = branches.line_of(app, task) if task.repo else []
    return [each for each in (*own, *line) if each.state == "held"]


def waiting(app: App, task_id: int) -> list[Changeset]:
    """What a task has held for the owner. While it is open, a review's changes go with its own approval."""
    task = tasks.get(app.db, task_id)
    held = _held(app, task) if task else []
    if task and task.status in tasks.OPEN:
        reviewed = ("review", ON_BRANCH) if task.review else ("review",)
        if task.status == "review" and all(each.hold in reviewed for each in held):
            raise NotFoundError(
                f"Task #{task_id} is in review; use `arc tasks approve` or `arc tasks reject`."
            )
        held = [each for each in held if each.hold not in reviewed]
    if not held:
        raise NotFoundError(
            f"Task #{task_id} has no changes that wait for you; `arc changes` lists those that do."
        )
    if task and any(each.hold in (ON_BRANCH, UNFINISHED) for each in held):
        require_no_run(app, task)
    return held


def require_no_run(app: App, task: Task) -> None:
    """Work that a run is building on can't be decided, or undone, under its hands."""
    running = {cycle.task_id for cycle in cycles.unfinished(app.db)}
    for other in filter(None, (tasks.get(app.db, each) for each in running)):
        if other.thread_id == task.thread_id:
            raise ArcError(f"Task #{other.id} is going on with this work; let it end, or cancel it.")


def approve(app: App, task_id: int, expected: str | None = None) -> list[Changeset]:
    """Merge what waits. `expected` is the `sha` of the diff that the owner saw; several are joined by commas."""
    app.caller.require_owner("approve a change")
    held = waiting(app, task_id)
    # What broke a skill or sensor is merged only by an approval of its own.
    merged = [each for each in held if each.hold != "broken"] or held
    land_all(app, merged, require_shown(app, task_id, held, expected))
    return merged


def require_shown(app: App, task_id: int, held: list[Changeset], expected: str | None) -> dict[int, str]:
    """The tip of each held branch, by changeset. Refuses if `expected` is not what waits now."""
    tips = {each.id: tip for each in held if (tip := _tip(app, each))}
    seen = [sha.strip().lower() for sha in (expected or "").split(",") if sha.strip()]

    def is_seen(changeset: Changeset) -> bool:
        return any(len(sha) >= SHORTEST_SHA and tips.get(changeset.id, "").startswith(sha) for sha in seen)

    latest = [each for each in held if each.cycle_id == max(other.cycle_id for other in held)]
    moved = [each for each in latest if tips.get(each.id) != each.sha]
    if seen and not (any(map(is_seen, latest)) and all(map(is_seen, moved))):
        raise ArcError(
            f"The changes of task #{task_id} are not the ones that you saw, so nothing was merged. "
            f"See `arc changes show {task_id}` again."
        )
    return tips


def _tip(app: App, changeset: Changeset) -> str | None:
    return repository(app, changeset.repository).branch_head(changeset.branch or "")


def under_review(app: App, task_id: int) -> list[Changeset]:
    """What the task's latest run changed; for a --repo task, all that is on its branch."""
    outdated = {each.id for each in changesets.outdated_reviews(app.db)}
    task = tasks.get(app.db, task_id)
    held = _held(app, task) if task else []
    return [each for each in held if each.hold in ("review", ON_BRANCH) and each.id not in outdated]


def land_all(app: App, held: list[Changeset], tips: dict[int, str]) -> None:
    """Merge what is held. A failure goes into its task's history."""
    try:
        _land_in_order(app, held, tips)
    except ArcError as error:
        task_id = max(each.task_id for each in held)
        app.record("task", task_id, "merge failed", str(error))
        raise


def _land_in_order(app: App, held: list[Changeset], tips: dict[int, str]) -> None:
    """Merge the project's changes before the home's, since a conflict is likelier there."""
    if line := [each for each in held if each.hold == ON_BRANCH]:
        last = line[-1]
        merged = branches.merge(app, last, tips.get(last.id) or branches.tip_of(last))
        note_merged(app, line, merged, f"merged {last.branch} into {last.work['base']}")
    for changeset in sorted(held, key=lambda each: not each.repository):
        if changeset.hold != ON_BRANCH:
            land(app, changeset, tips.get(changeset.id))


def note_merged(app: App, line: list[Changeset], merged: str | None, how: str) -> None:
    """Record that the changesets of a branch are merged. Each keeps the sha of its own commit, by which it is undone."""
    with app.db.transaction():
        for each in line:
            move(app, each, "approve", f"Task #{each.task_id}: {how}", work={**each.work, "merged": merged})


def reject(app: App, task_id: int, reason: str = "") -> list[Changeset]:
    app.caller.require_owner("reject a change")
    held = waiting(app, task_id)
    for changeset in held:
        if changeset.uncommitted:
            reverts.restore(app, changeset)
        discard(app, changeset, reason)
    return held


def land(app: App, changeset: Changeset, tip: str | None = None) -> None:
    """Merge a held branch. After a conflict nothing has changed."""
    # Marked first: a crash must not leave the model's code in place as the owner's.
    before = changesets.model_code(app.db)
    code = [
        path for path in changeset.paths if not changeset.repository and path.split("/")[0] in CODE_FOLDERS
    ]
    for path in code:
        changesets.mark_model_code(app.db, path, changeset.task_id, app.caller.kind == "owner")
    try:
        repo, branch = repository(app, changeset.repository), changeset.branch or ""
        drafts = [change.to_json() for change in repo.drafts_deleted_by(branch, tip)]
        sha = repo.merge(branch, changeset.message, tip)
    except Exception:
        for path in code:
            changesets.unmark_model_code(app.db, path)
            if path in before:
                changesets.mark_model_code(app.db, path, changeset.task_id, before[path])
        raise
    with app.db.transaction():
        move(
            app,
            changeset,
            "approve",
            f"Task #{changeset.task_id}: merged {changeset.branch}",
            sha=sha,
            work={"uncommitted": drafts} if drafts else None,
        )
        notify.clear(app, f"held:{changeset.id}")


def discard(app: App, changeset: Changeset, reason: str = "") -> None:
    """Reject a held changeset. Its branch stays, so nothing is lost."""
    with app.db.transaction():
        move(app, changeset, "reject", reason)
        notify.clear(app, f"held:{changeset.id}")


def diff(app: App, changeset: Changeset) -> str:
    """The patch of this changeset, without the others on its branch."""
    repo = repository(app, changeset.repository)
    on_own_branch = changeset.state in ("held", "rejected") and changeset.hold != ON_BRANCH
    revision = changeset.branch if on_own_branch else changeset.sha
    if (changeset.work or {}).get("cleared") and changeset.state != "committed":
        revision = changeset.sha if repo.has_commit(changeset.sha) else None
    return repo.diff(revision, MOST_DIFF_BYTES) if revision else ""


def shown(app: App, task: Task) -> list[dict[str, Any]]:
    """The task's changes, each with its `diff` or an `error`. Of one that waits, `sha` names just that diff."""
    line = [each for each in branches.line_of(app, task) if each.state == "held"] if task.repo else []
    own = [each for each in changesets.of_task(app.db, task.id) if each not in line]
    found = []
    for each in (*(each for each in own if each.sha or each.note or each.hold != ON_BRANCH), *line[-1:]):
        entry = {**each.to_json(), "diff": ""}
        try:
            if each in line:
                entry |= _whole_branch(each)
            elif each.state == "held" and (tip := _tip(app, each)):
                entry |= {
                    "sha": tip,
                    "diff": repository(app, each.repository).held_diff(tip, MOST_DIFF_BYTES),
                }
            else:
                entry["diff"] = diff(app, each)
        except ArcError as error:
            entry["error"] = str(error)
        found.append(entry)
    return found


def _whole_branch(last: Changeset) -> dict[str, Any]:
    tip = branches.tip_of(last)
    changes = branches.changes_up_to(last, tip)
    with file_errors():
        patch = objects.patch(branches.git_of(last), changes, MOST_DIFF_BYTES)
    return {"sha": tip, "paths": [storable(change.path) for change in changes], "diff": patch}
