"""Publishing at the owner's word, and what is owed by a setting or from a try that failed or was killed."""

from typing import Any, NamedTuple

from arc import clock, lock
from arc.app import App
from arc.changes import repositories
from arc.errors import ArcError, NotConfigured, UsageError
from arc.messages import notify
from arc.messages.outbox import SWITCH
from arc.publishing.delivery import MAX_TURNS, Delivery
from arc.publishing.remote import NothingNew, Refused
from arc.store import changesets, pauses, publications, tasks
from arc.store.publications import Publication
from arc.store.tasks import Task
from arc.tasks import lifecycle, rights

MAX_TRIES = 12
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 60, 6 * 3600
# Held by the one process that talks to the remotes.
LOCK = "publish"
_LOCK_SECONDS = 300


class _Published(NamedTuple):
    note: str
    # Whether it opened a pull request, which is always news.
    has_opened: bool


def publish(app: App, task_id: int, *, expected: str | None = None) -> dict[str, Any]:
    """Push the task's branch, and open or update its pull request. `expected` is the commit that was shown."""
    app.caller.require_owner("publish a task")
    task = lifecycle.get(app, task_id)
    if not (task.repo and task.branch):
        raise ArcError(f"Task #{task.id} has no branch to publish; only one that was added with --repo has.")
    if not _is_at_rest(app, task):
        raise ArcError(
            f"Task #{task.id} is running, or its changes are not on its branch yet; try again later."
        )
    if stop := pauses.every(app.db).get(SWITCH):
        raise ArcError(f"Outside effects are stopped ({stop.reason}); `arc outbox start` allows them again.")
    source = tip(app, task)
    if source is None:
        raise ArcError(
            f"There is no branch {task.branch}: task #{task.id} has not run, or it was cleared away."
        )
    if expected not in (None, source):
        raise ArcError(f"{task.branch} has changed since it was shown; look at it again.")
    with lock.attempt(app.home, LOCK, _LOCK_SECONDS) as has_turn:
        if not has_turn:
            raise ArcError("Another process is still publishing; try again later.")
        with app.db.transaction():
            publications.owe(app.db, task.id, source)
            app.record("task", task.id, "publish", f"{task.branch} at {source[:12]}")
        owed = publications.get(app.db, task.id)
        assert owed
        note = _carry_out(app, task, owed).note
    return {"task_id": task.id, **(account(app, task) or {}), "message": note}


def publish_owed(app: App) -> None:
    """One step of upkeep. A failure is recorded, and the owner hears of it."""
    with lock.attempt(app.home, LOCK) as has_turn:
        for owed in publications.due(app.db, clock.stamp()) if has_turn else ():
            task = lifecycle.get(app, owed.task_id)
            if SWITCH in pauses.every(app.db) or not _is_at_rest(app, task):
                continue
            try:
                note, has_opened = _carry_out(app, task, owed)
            except ArcError as error:
                _tell_of_failure(app, task, error)
                continue
            if has_opened or task.notify:
                notify.tell(
                    app, f"Task #{task.id} ({task.subject}): {note}", kind="publication", task_id=task.id
                )


def tip(app: App, task: Task) -> str | None:
    return repositories.resolve(app, task.repo or "").git.resolve(f"refs/heads/{task.branch}")


def _is_at_rest(app: App, task: Task) -> bool:
    is_running = rights.is_running(app, task)
    is_owed = any(each.state == "owed" for each in changesets.of_task(app.db, task.id))
    return not (is_running or is_owed)


def _checked_commit(app: App, task: Task) -> str | None:
    """Where the branch was when the task ended. A later turn may have put unchecked work on it since."""
    if not tasks.later_turn_begun(app.db, task):
        return tip(app, task)
    for turn in reversed(tasks.turns(app.db, task.thread_id, MAX_TURNS, before=task.id + 1)):
        for changeset in reversed(changesets.of_task(app.db, turn.id)):
            if changeset.repository and changeset.sha and turn.branch == task.branch:
                return str(changeset.sha)
    return None


def _carry_out(app: App, task: Task, owed: Publication) -> _Published:
    has_opened = False
    try:
        source = owed.asked or _checked_commit(app, task)
        last = changesets.of_task(app.db, task.id)[-1:]
        if source is None:
            note = "Nothing to publish: the task changed nothing."
        elif not owed.asked and any(each.state == "rejected" for each in last):
            note = "Not published, because its changes were rejected."
        else:
            delivery = Delivery(app, task, source, by_owner=owed.asked is not None)
            note = delivery.run()
            has_opened = delivery.has_opened
    except (ArcError, OSError, ValueError) as error:
        raise ArcError(_record_failure(app, owed, error)) from error
    with app.db.transaction():
        publications.update(app.db, task.id, state="done", next_try=None, note=note)
        app.record("task", task.id, "published", note)
        notify.clear(app, f"publish:{task.id}")
    return _Published(note, has_opened)


def _record_failure(app: App, owed: Publication, error: Exception) -> str:
    """Returns the cause, and what comes next."""
    note, tries, next_try = app.masker.mask(str(error)), owed.tries + 1, None
    if not isinstance(error, Refused | NotConfigured | UsageError) and tries < MAX_TRIES:
        wait = clock.back_off(owed.tries, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
        wait = max(wait, getattr(error, "retry_after", None) or 0)
        note, next_try = f"{note} Arc tries again in {clock.format_duration(wait)}.", clock.stamp_in(wait)
    with app.db.transaction():
        state = "owed" if next_try else "held"
        if isinstance(error, NothingNew):
            state = "done"
        publications.update(app.db, owed.task_id, state=state, tries=tries, next_try=next_try, note=note)
        app.record("task", owed.task_id, "unpublished", note)
    return note


def _tell_of_failure(app: App, task: Task, error: ArcError) -> None:
    """A single failure of the network is not worth a message."""
    failed = publications.get(app.db, task.id)
    if failed is None or (failed.state == "owed" and failed.tries < 3):
        return
    if failed.state == "held":
        notify.clear(app, f"publish:{task.id}")
    text = f"Task #{task.id} ({task.subject}) is not published. {error}"
    notify.alert(
        app, f"publish:{task.id}", f"{text}\nTo publish it: arc tasks publish {task.id}", task_id=task.id
    )


def account(app: App, task: Task) -> dict[str, Any] | None:
    """How a task's publishing stands, from the store alone. None if neither it nor its thread was published."""
    own = publications.get(app.db, task.id)
    branches = [each for each in publications.branches(app.db, task.thread_id) if each.sha]
    if own is None and not branches:
        return None
    return {
        "state": own and own.state,
        "note": own and own.note,
        "remote_branch": branches[-1].name if branches else None,
        "url": branches[-1].url if branches else None,
        "pull_requests": [
            {"number": each.number, "url": each.url, "state": each.state, "branch": each.name}
            for each in branches
            if each.number
        ],
    }
