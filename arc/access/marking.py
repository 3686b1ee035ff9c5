"""Marks: which tasks and files outside text has reached. docs/security.md says what a marked run loses."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from arc.app import App
from arc.errors import DeniedError
from arc.store import marks, tasks
from arc.store.cycles import Cycle
from arc.store.tasks import Task
from arc.text import one_line, storable

# What a marked run wants remembered. All below it is outside text.
NOTES = "memory/untrusted"
ATTACHMENTS = ".attachments"
# Where its other files land without the owner.
OPEN_FOLDERS = ("reports", "research")
# How the reason begins if only its prompt marked a run.
IN_PROMPT = "its prompt"
_PASSED_ON = "the words of task"
_MOST_ANCESTORS = 100


def reason(app: App, task: Task) -> str | None:
    """What outside text has reached the task, if any has."""
    return "its own text" if task.untrusted else marks.reason(app.db, task.id)


def is_marked(app: App, task: Task) -> bool:
    return reason(app, task) is not None


def mark(app: App, task: Task, what: str) -> None:
    """From now on the task is marked, because `what` has reached it: "a page from example.org"."""
    if is_marked(app, task) and (what.startswith(IN_PROMPT) or not is_handed_on(app, task)):
        return
    what = one_line(app.clean(what))
    with app.db.transaction():
        if not marks.mark_task(app.db, task.id, what):
            marks.change_reason(app.db, task.id, what)
        app.record("task", task.id, "mark", f"Outside text reached it: {what}")
        for child in tasks.children(app.db, task.id):
            if child.status == "pending" and child.created_by == f"run:{task.id}":
                mark(app, child, f"{IN_PROMPT}, as a follow-up of task #{task.id}")


def is_handed_on(app: App, task: Task) -> bool:
    """Whether the task has read no outside text but what earlier tasks left in its prompt."""
    return (reason(app, task) or "").startswith(IN_PROMPT)


def is_made_up(app: App, task: Task) -> bool:
    """Whether a marked run wrote the task's own text, which then says nothing of what the owner wants."""
    author = tasks.get(app.db, task.parent_id or 0) if task.created_by.startswith("run:") else None
    if author is not None and author.untrusted:
        return True
    return (marks.reason(app.db, task.id) or "").startswith(_PASSED_ON)


def lineage(app: App, task: Task) -> list[Task]:
    """The task, those that led to it, and the earlier turns of its thread."""
    found = [task]
    while len(found) < _MOST_ANCESTORS and (parent := tasks.get(app.db, found[-1].parent_id or 0)):
        found.append(parent)
    if task.thread_id != task.id:
        found += tasks.turns(app.db, task.thread_id, _MOST_ANCESTORS, before=task.id)
    return found


def caller_is_marked(app: App) -> bool:
    task = tasks.get(app.db, app.caller.task_id or 0)
    return task is not None and is_marked(app, task)


def mark_caller(app: App, what: str) -> None:
    """For a command that is about to show outside text. It does nothing unless a run is calling."""
    if task := tasks.get(app.db, app.caller.task_id or 0):
        mark(app, task, what)


def pass_on(app: App, task: Task) -> None:
    """A task that a marked run wrote or changed is marked too."""
    if caller_is_marked(app):
        hand_over(app, task, app.caller.task_id or 0)


def hand_over(app: App, task: Task, author: int) -> None:
    """Mark a task whose text comes, at least in part, from the marked task `author`."""
    what = f"{_PASSED_ON} #{author}, whose run had read some"
    if not task.untrusted:
        mark(app, task, what)
        marks.change_reason(app.db, task.id, what)


def refuse_marked(app: App, action: str) -> None:
    if caller_is_marked(app):
        raise DeniedError(
            f"A run that has read outside text may not {action}. Say in your summary what the owner should do."
        )


def holds_fence(text: str) -> bool:
    """Whether `text` has some that `fence` wrapped. Only the closing tag counts: Arc's rules name the other."""
    return "</untrusted>" in text


def unfenced(text: str) -> str:
    """`text` without what is fenced in it."""
    return re.sub(r"<untrusted>.*?</untrusted>", "\n", text, flags=re.DOTALL)


def key_of(app: App, path: str | Path) -> str:
    """How a file is stored: relative to the home, whichever copy of the home it is in."""
    real = Path(os.path.realpath(app.home.root / path))
    for home in (app.home.root, app.home.origin):
        if real.is_relative_to(home):
            return storable(str(real.relative_to(home)))
    return storable(str(real))


def outside_folders(app: App) -> list[str]:
    """The folders in which every file is outside text, in the form of `key_of`."""
    return [
        NOTES,
        ATTACHMENTS,
        *(key_of(app, os.path.expanduser(each)) for each in app.settings.trust.outside),
    ]


def is_outside(app: App, path: str | Path) -> bool:
    """Whether the file holds outside text. A relative path begins at the home."""
    key = key_of(app, path)
    if any(Path(key.lower()).is_relative_to(folder.lower()) for folder in outside_folders(app)):
        return True
    return marks.author(app.db, key) is not None or _is_from_running_task(app, key)


def running_in_place(app: App) -> list[Cycle]:
    """The runs that write the home's own files at this moment, where a chat's turn or a sensor can see them."""
    from arc.store import machines
    from arc.store.baseline import CycleBaseline

    return [each for each in machines.unsettled(app.db) if each.baseline and not CycleBaseline.of(each).tree]


def _is_from_running_task(app: App, key: str) -> bool:
    """A marked run's files are stored as marked only when it ends."""
    if key.partition("/")[0] not in OPEN_FOLDERS:
        return False
    from arc.store.baseline import CycleBaseline

    for cycle in running_in_place(app):
        task = tasks.get(app.db, cycle.task_id)
        with suppress(OSError):
            is_new = (app.home.origin / key).stat().st_ctime_ns >= CycleBaseline.of(cycle).began_ns
            if is_new and task and is_marked(app, task):
                return True
    return False


def marked_files(app: App) -> list[Path]:
    """The files that marked runs wrote, beside their notes."""
    return [app.home.root / key for key in marks.files(app.db)]


def mark_files(app: App, task: Task | None, paths: Iterable[str | Path]) -> None:
    for path in paths:
        marks.mark_file(app.db, key_of(app, path), task.id if task else 0)


def move(app: App, path: str | Path, to: str | Path) -> None:
    """Call before a file or a folder gets another name, so that each file keeps its mark."""
    source = app.home.root / path
    for file in (source, *source.rglob("*")):
        if file.is_file() and is_outside(app, file):
            renamed = key_of(app, to / file.relative_to(source))
            marks.mark_file(app.db, renamed, marks.author(app.db, key_of(app, file)) or 0)


def accept(app: App, path: str | Path) -> list[str]:
    """Take a marked file, or those in a folder, as the owner's own. Returns the ones that were marked."""
    app.caller.require_owner("accept outside text as their own")
    key = key_of(app, path)
    with app.db.transaction():
        found = [each for each in marks.files(app.db) if Path(each).is_relative_to(key)]
        for each in found:
            marks.unmark_file(app.db, each)
        if found:
            app.record("file", key, "accept", data=found)
    return found
