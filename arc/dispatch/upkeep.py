"""What comes due by itself, apart from sensors and tasks. Each step is cheap when it has nothing to do."""

import os
from collections.abc import Callable
from contextlib import suppress

from arc import clock, idle
from arc.app import App
from arc.caller import DISPATCHER
from arc.dispatch import long_runs
from arc.governance import upkeep as governance
from arc.home import TREES
from arc.messages import delivery, notify
from arc.store import actor_work, attachments, changesets, cycles, notices, outbox, publications, tasks
from arc.store.database import StoreError
from arc.tasks import pauses, timeouts


def between_tasks(app: App) -> None:
    """Safe beside any other process: before each pick, and on every tick even while a long run is under way."""
    app = app.acting_as(DISPATCHER)
    # These two decide what may start, so nothing starts while they fail.
    timeouts.expire(app)
    governance.enforce(app)
    _apart(app, "advance the workflows", advance_actors)
    _apart(app, "watch the budget", _watch_budget)
    _apart(app, "publish", _publish)
    if notices.unsent(app.db):
        delivery.deliver(app)


def _apart(app: App, what: str, step: Callable[[App], None]) -> None:
    """A step that fails holds up neither the others nor the queue, and the owner hears of it once."""
    try:
        step(app)
    except StoreError:
        raise
    except Exception as error:
        text = f"Arc can't {what}: {type(error).__name__}: {error}\nTasks go on, and it tries again at each tick."
        notify.alert(app, f"upkeep:{what}", text)
    else:
        notify.clear(app, f"upkeep:{what}", f"Recovered: Arc can {what} again.")


def _publish(app: App) -> None:
    if publications.due(app.db, clock.stamp()):
        from arc.publishing.commands import publish_owed

        publish_owed(app)


def each_tick(app: App) -> None:
    app = app.acting_as(DISPATCHER)
    timeouts.mend_clock_jump(app)
    _apart(app, "check the outbox", _notice_lost_effects)
    _apart(app, "watch for long runs", long_runs.watch)
    _apart(app, "delete old transcripts", _prune_transcripts)
    _apart(app, "delete old attachments", _prune_attachments)
    _apart(app, "clear old workspaces", _clear_workspaces)
    between_tasks(app)


def _notice_lost_effects(app: App) -> None:
    if outbox.in_state(app.db, "sending"):
        from arc.messages.outbox import notice_lost

        notice_lost(app)


def _prune_transcripts(app: App) -> None:
    """Delete the transcripts older than dispatch.keep_transcripts, going by when their cycles ended."""
    cutoff = clock.stamp_in(-app.settings.dispatch.keep_transcripts)
    with suppress(FileNotFoundError):
        names = (name.removesuffix(".jsonl") for name in os.listdir(app.home.transcripts))
        for cycle_id in sorted(int(name) for name in names if name.isdecimal()):
            cycle = cycles.get(app.db, cycle_id)
            if cycle and (cycle.ended_at or cutoff) >= cutoff:
                return
            (app.home.transcripts / f"{cycle_id}.jsonl").unlink()


def _prune_attachments(app: App) -> None:
    """Delete those older than dispatch.keep_attachments, and say so in their tasks' histories."""
    cutoff = clock.stamp_in(-app.settings.dispatch.keep_attachments)
    for task_id in attachments.no_longer_needed(app.db, cutoff):
        with app.db.transaction():
            if names := ", ".join(each.name for each in attachments.of_task(app.db, task_id)):
                attachments.delete(app.db, task_id)
                app.record("task", task_id, "delete attachments", f"{names} (dispatch.keep_attachments)")


def _clear_workspaces(app: App) -> None:
    """Once an hour, or as often as the settings need. The time of the file db/cleared says when it was done."""
    note, now, keep = app.home.db / "cleared", clock.now().timestamp(), app.settings.dispatch
    with suppress(FileNotFoundError):
        if abs(now - note.stat().st_mtime) < min(3600, keep.keep_workspaces, keep.keep_branches):
            return
    with suppress(OSError):
        note.touch()
        os.utime(note, (now, now))
        if (app.home.root / TREES).exists() or changesets.to_clear(app.db):
            from arc.publishing import merges
            from arc.run.workspaces import upkeep

            merges.notice(app)
            upkeep.clear_away(app)


def advance_actors(app: App) -> None:
    """Deliver mail, due timers and the results of tasks, and queue the tasks that a limit held back."""
    for root in actor_work.due_roots(app.db, clock.stamp()):
        from arc.actors import invocations
        from arc.dispatch import actor_host

        if root["steps"]:
            actor_host.take_turn(app, root["id"], root["source"])
        else:
            invocations.release(app, root["id"])


def sign_of_life(app: App) -> None:
    """For `status` and `doctor`, and for the dead man's switch."""
    with suppress(OSError):
        idle.give_sign_of_life(str(app.home.root), clock.now().timestamp())
    app = app.acting_as(DISPATCHER)
    if failure := delivery.ping(app):
        notify.alert(app, "ping", f"{failure}; check the address and the network.")
    elif app.settings.notify.ping_url:
        notify.clear(app, "ping")


def _watch_budget(app: App) -> None:
    if not notices.is_open(app.db, "budget") and not tasks.in_status(app.db, "pending", 1):
        return
    if reason := pauses.day_over_budget(app):
        remedy = "They resume at midnight in the home's zone, or when you raise [budget]. Script tasks go on."
        notify.alert(app, "budget", f"Model runs have stopped, because {reason}.\n{remedy}")
    else:
        notify.clear(app, "budget", "Recovered: there is budget again, and the queue has resumed.")
