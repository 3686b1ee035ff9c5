"""What the pages say of a task beside its status."""

from arc.app import App
from arc.store.tasks import TO_RUN, Task
from arc.tasks import last_run
from arc.web.site import Json


def marked(app: App, task: Task) -> Json:
    return {**task.to_json(), **of(app, task)}


def of(app: App, task: Task) -> Json:
    is_cut_short = task.status == "active" and task.id in [run.task_id for run in last_run.interrupted(app)]
    return {
        "undone": last_run.is_undone(app, task.id),
        "interrupted": is_cut_short,
        "result_is_earlier": bool(task.result_summary) and task.status in TO_RUN,
    }
