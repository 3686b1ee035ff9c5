"""Undoing a task. Each step is recorded as it is done, so after a crash the same call does the rest."""

from typing import Any

from arc import lock
from arc.admin import undo_schedules
from arc.app import App
from arc.caller import DISPATCHER
from arc.changes import by_hand, commits, decisions, reverts
from arc.errors import ArcError
from arc.messages import telling
from arc.publishing import withdrawal
from arc.store import changesets, history, journal, notices, outbox
from arc.store.changesets import ON_BRANCH, Changeset
from arc.store.tasks import OPEN, Task
from arc.tasks import lifecycle, rights

_MAY_HAVE_HAPPENED = ("sent", "sending", "unknown")


def undo(app: App, task_id: int) -> dict[str, Any]:
    """Take back a task. In the report, `kept` are follow-ups' commits, and `effects` what can't be taken back."""
    app.caller.require_owner("undo a task")
    _require_at_rest(app, task_id)
    withdrawal.require_not_merged(app, lifecycle.get(app, task_id))
    by_hand.require_not_taken(app, lifecycle.get(app, task_id))
    with lock.acquire(app.home) as held, undo_schedules.as_committed(app, task_id):
        _require_at_rest(app, task_id)
        reverts.require_revertible(app, _commits(app, task_id))
        if any(_in_state(app, each.id, "owed") for each in _stopping(app, task_id)):
            if held is None:
                raise ArcError(
                    f"The dispatcher is busy, and has yet to commit changes of task #{task_id} or its follow-ups. "
                    "Nothing was undone. Run `arc pause`, wait for the run to end, and undo again."
                )
            # Once git has them, they leave the working files like any other change.
            commits.apply_owed(app.acting_as(DISPATCHER))
            reverts.require_revertible(app, _commits(app, task_id))
        left = [
            each for each in reversed(changesets.of_task(app.db, task_id)) if reverts.has_uncommitted(each)
        ]
        for each in [each for each in left if each.cycle_id == left[0].cycle_id]:
            reverts.restore(app, each, only_check=True)
        reverted = [{**_brief(each), "revert": reverts.revert(app, each)} for each in _commits(app, task_id)]
        back = [reverts.restore(app, each) for each in left]
        restored = [path for each in back for path in each.paths]
        with app.db.transaction():
            done: dict[str, list[Any]] = {"reverted": reverted, "restored": restored}
            done |= _withdraw(app, task_id)
            done["cancelled"] += undo_schedules.cancel_queued(app, task_id)
            withdrawal.withdraw(app, lifecycle.get(app, task_id))
            counts = ", ".join(f"{len(found)} {name}" for name, found in done.items() if found)
            if counts:
                app.record("task", task_id, "undo", counts)
    published = withdrawal.follow(app, lifecycle.get(app, task_id))
    stays = {"not_restored": [path for each in back for path in each.left], **_what_stays(app, task_id)}
    return {"task_id": task_id, "changed": bool(counts or published), "published": published, **done, **stays}


def _require_at_rest(app: App, task_id: int) -> None:
    task = lifecycle.get(app, task_id)
    if task.status == "active" or rights.is_running(app, task):
        raise ArcError(
            f"Task #{task.id} is running, so nothing was undone. Let it end, or `arc tasks cancel {task.id}`, "
            "and undo again. If its dispatcher has died, `arc run` winds it up."
        )
    if task.repo:
        decisions.require_no_run(app, task)


def _in_state(app: App, task_id: int, state: str) -> list[Changeset]:
    return [each for each in changesets.of_task(app.db, task_id) if each.state == state]


def _commits(app: App, task_id: int) -> list[Changeset]:
    """The task's commits, newest first by the journal, because a held change lands when it is approved."""

    def landed(changeset: Changeset) -> int:
        return max((entry.id for entry in journal.about(app.db, "changeset", changeset.id)), default=0)

    on_branch = [each for each in _in_state(app, task_id, "held") if each.hold == ON_BRANCH]
    return sorted([*_in_state(app, task_id, "committed"), *on_branch], key=landed, reverse=True)


def _stopping(app: App, task_id: int) -> list[Task]:
    """The task and its open follow-ups, the youngest first."""
    follow_ups = [each for each in history.descendants(app.db, task_id) if each.status in OPEN]
    return [*reversed(follow_ups), lifecycle.get(app, task_id)]


def _withdraw(app: App, task_id: int) -> dict[str, list[Any]]:
    done: dict[str, list[Any]] = {"rejected": [], "dropped": [], "cancelled": [], "reminders": []}
    done["reminders_restored"] = [each.to_json() for each in telling.bring_back(app, task_id)]
    reason = f"Task #{task_id} was undone"
    for task in _stopping(app, task_id):
        for changeset in _in_state(app, task.id, "held"):
            decisions.discard(app, changeset, reason)
            done["rejected"].append(_brief(changeset))
        for changeset in _in_state(app, task.id, "owed"):
            work = changeset.work if changeset.hold == ON_BRANCH else None
            commits.move(app, changeset, "skip", reason, work=work, note="dropped by undo")
            done["dropped"].append(_brief(changeset))
        done["reminders"] += [each.to_json() for each in telling.take_back(app, task.id)]
        # The task itself would do its work again. One that has not begun has nothing to undo.
        if task.status in OPEN and (task.id != task_id or task.started_at):
            lifecycle.move(app, task.id, "cancel", reason)
            done["cancelled"].insert(0, task.id)
    return done


def _what_stays(app: App, task_id: int) -> dict[str, list[Any]]:
    family = [each.id for each in history.descendants(app.db, task_id)]
    effects = (effect for each in (task_id, *family) for effect in outbox.of_task(app.db, each))
    messages = (message for each in (task_id, *family) for message in notices.of_task(app.db, each))
    return {
        "messages": [each.to_json() for each in messages if each.is_told and each.sent_at],
        "kept": [_brief(changeset) for each in family for changeset in _in_state(app, each, "committed")],
        "effects": [effect.to_json() for effect in effects if effect.state in _MAY_HAVE_HAPPENED],
    }


def _brief(changeset: Changeset) -> dict[str, Any]:
    return {name: getattr(changeset, name) for name in ("task_id", "repository", "sha", "branch", "paths")}
