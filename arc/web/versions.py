"""Binding a click to what the page showed. A page sends back the `version` that it was given."""

from collections.abc import Iterator
from contextlib import contextmanager

from arc.app import App
from arc.errors import ArcError
from arc.store.actors import Actor
from arc.store.tasks import Task
from arc.tasks import lifecycle
from arc.tasks.ids import parse_id
from arc.web.site import Given, text


def of_task(task: Task) -> str:
    """A task's version changes whenever its status does."""
    return f"{task.status}/{task.attempt_count}/{task.entered_at}"


def of_actor(actor: Actor) -> str:
    return f"{actor.id}/{actor.context.get('entries')}/{actor.changed_at}"


def require(given: Given, current: str, name: str) -> None:
    """Refuse if the request names a version, and that is not the current one."""
    if text(given, "version") not in ("", current):
        raise ArcError(f"{name} has changed since it was shown, so nothing was done. Look at it again.")


def shown_task(app: App, given: Given) -> int:
    """The id of the request's task, if that is still as it was shown."""
    task = lifecycle.get(app, parse_id(given["id"]))
    require(given, of_task(task), f"Task #{task.id}")
    return task.id


@contextmanager
def holding_task(app: App, given: Given) -> Iterator[int]:
    """As `shown_task`, in a transaction that keeps it so."""
    with app.db.transaction():
        yield shown_task(app, given)
