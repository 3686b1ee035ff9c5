"""Picking the next task, and the back end for it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from arc import clock
from arc.app import App
from arc.errors import ArcError, NotConfigured
from arc.run import blame
from arc.run.choice import Choice, choose, choose_or_alert
from arc.store import chats, tasks
from arc.store.tasks import Task
from arc.tasks import lifecycle, pauses, routes
from arc.tasks.waits import why_waiting


class Pick(NamedTuple):
    task: Task
    # None for a script.
    choice: Choice | None


def named(app: App, task_id: int, busy: Sequence[int] = ()) -> Pick:
    task = lifecycle.get(app, task_id)
    reason = why_waiting(app, task, by_request=True)
    if not reason and busy and not tasks.is_clear_of(app.db, task.id, busy):
        reason = "another worker has it, or a task that it builds on"
    if not reason and chats.is_turn(app.db, task.id):
        reason = "it is a chat's turn, which `arc tick` or `arc serve` runs"
    if reason:
        raise ArcError(f"Task #{task.id} can't run now: {reason}.")
    return Pick(task, None if task.script else choose_or_alert(app, task))


def most_urgent(app: App, busy: Sequence[int] = ()) -> Pick | None:
    """The first ready task by priority, then id. While one model can't run, scripts and the others' tasks go on."""
    now, lack = clock.stamp(), None
    if pauses.owner_pause(app) or not (first := tasks.next_ready(app.db, now, busy=busy)):
        return None
    for task in _candidates(app, first, now, busy):
        if task.script:
            return Pick(task, None)
        if not pauses.why_paused(app, task):
            try:
                return _or_a_witness(app, Pick(task, choose_or_alert(app, task)), now, busy)
            except NotConfigured as error:
                lack = lack or error
    if lack:
        raise lack
    return None


def oldest_turn(app: App, chat_id: int | None) -> Pick | None:
    """The first turn of any chat, or of that one, that can run now."""
    for link in chats.open_turns(app.db):
        task = tasks.get(app.db, link.task_id)
        is_ready = chat_id in (None, link.chat_id) and tasks.is_ready(app.db, link.task_id, clock.stamp())
        if task and is_ready and not pauses.why_paused(app, task):
            with suppress(NotConfigured):
                return Pick(task, choose_or_alert(app, task))
    return None


def _candidates(app: App, first: Task, now: str, busy: Sequence[int]) -> Iterator[Task]:
    """The most urgent task, and only if that one can't run, the most urgent of each model and of the scripts."""
    yield first
    others = [] if pauses.why_paused(app) else tasks.one_per_model(app.db, now, busy)
    if script := tasks.next_ready(app.db, now, scripts_only=True, busy=busy):
        others.append(script)
    yield from sorted(others, key=lambda task: (task.priority, task.id))


def _or_a_witness(app: App, pick: Pick, now: str, busy: Sequence[int]) -> Pick:
    """In place of a task that keeps meeting outages, another tries the same model, which shows who is at fault."""
    if pick.choice is None or not blame.is_in_doubt(app, pick.task, pick.choice.route):
        return pick
    for other in tasks.longest_untried(app.db, now, busy):
        if any(route.lane == pick.choice.route.lane for route in routes.of(app, other)):
            with suppress(NotConfigured):
                return Pick(other, choose(app, other))
    return pick
