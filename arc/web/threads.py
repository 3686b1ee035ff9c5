"""Replying to a task and publishing its branch, from the dashboard."""

from contextlib import suppress

from arc.app import App
from arc.errors import ArcError
from arc.governance import replies
from arc.publishing import commands as publishing
from arc.store.tasks import Task
from arc.tasks.ids import parse_id
from arc.web import versions
from arc.web.site import Given, Json, text


def reply(app: App, given: Given) -> Json:
    with versions.holding_task(app, given) as task_id:
        replied = replies.reply(app, task_id, text(given, "text"))
    return {**replied.task.to_json(), "effect": replied.effect, "message": replied.message}


def publish(app: App, given: Given) -> Json:
    return publishing.publish(app, parse_id(given["id"]), expected=text(given, "expected") or None)


def tip(app: App, task: Task) -> str | None:
    """The commit that Publish would push. None if there is none, or the repository is gone."""
    with suppress(ArcError):
        if task.repo and task.status != "pending":
            return publishing.tip(app, task)
    return None
