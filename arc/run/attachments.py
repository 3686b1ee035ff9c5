"""A task's attachments, laid out as files for as long as it runs."""

import shutil
from contextlib import suppress

from arc.app import App
from arc.store import attachments as store
from arc.store import cycles
from arc.store.tasks import Task
from arc.tasks.attachments import for_run


def lay_out(app: App, task: Task) -> None:
    root = app.home.attachments
    _clear_leftovers(app, task)
    if files := for_run(app, task):
        root.mkdir(mode=0o700, exist_ok=True)
        (root / ".gitignore").write_text("*\n")
        (root / str(task.id)).mkdir()
    for path, stored in files.items():
        path.write_bytes(store.content(app.db, stored.id))


def clear(app: App, task: Task) -> None:
    shutil.rmtree(app.home.attachments / str(task.id), ignore_errors=True)


def _clear_leftovers(app: App, task: Task) -> None:
    """Remove what a crash left. The folders are listed first, so that a run that starts meanwhile keeps its own."""
    with suppress(FileNotFoundError):
        folders = [path for path in app.home.attachments.iterdir() if path.is_dir()]
        running = {str(cycle.task_id) for cycle in cycles.unfinished(app.db) if cycle.task_id != task.id}
        for folder in folders:
            if folder.name not in running:
                shutil.rmtree(folder, ignore_errors=True)
