"""Keeping the index up to date. It catches up when it is read, so that no other command pays for it."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

from arc import lock
from arc.app import App
from arc.errors import ArcError
from arc.memory import files
from arc.store import history, journal
from arc.store import search as store
from arc.store.database import Row
from arc.store.search import Index, OutdatedError, Passage
from arc.text import storable

BATCH = 5000

T = TypeVar("T")


def consult(app: App, ask: Callable[[Index], T]) -> T:
    """What `ask` finds in the index, which is first brought up to date, and built anew if it is damaged."""
    path = app.home.db / store.FILE

    def attempt() -> T:
        with store.opened(path) as index:
            _add_results(app, index)
            _add_notes(app, index)
            return ask(index)

    with lock.held(app.home.db / "search.lock"):
        try:
            return attempt()
        except (sqlite3.DatabaseError, OutdatedError):
            store.discard(path)
        try:
            return attempt()
        except sqlite3.Error as error:
            raise ArcError(f"The search index {path} failed: {error}. See `arc doctor`.") from error


def _journal_mark(app: App, entry_id: int) -> list[object]:
    return [entry_id, *(entry.timestamp for entry in journal.since(app.db, entry_id - 1, min(entry_id, 1)))]


def _add_results(app: App, index: Index) -> None:
    """New tasks are found by their ids, and changed ones in the journal."""
    end, seen = history.last_entry_id(app.db), index.mark("journal")
    if seen and seen != _journal_mark(app, seen[0]):
        raise OutdatedError
    if not seen or seen[0] < end:
        touched = history.tasks_touched(app.db, seen[0], end) if seen else []
        rows = (row for each in touched for row in history.results_between(app.db, each - 1, each))
        index.put((_result(app, row) for row in rows), "journal", _journal_mark(app, end))
    last = history.last_task_id(app.db)
    for after in range(index.mark("tasks") or 0, last, BATCH):
        up_to = min(after + BATCH, last)
        rows_of_batch = history.results_between(app.db, after, up_to)
        index.put((_result(app, row) for row in rows_of_batch), "tasks", up_to)


def _result(app: App, row: Row) -> Passage:
    summary, detail = row["result_summary"], row["result_detail"] or ""
    text = detail if summary in detail else f"{summary}\n\n{detail}".strip()
    # Masked before a snippet can cut a secret in two.
    title, body = map(app.masker.mask, (row["subject"], text))
    return Passage(
        row["id"], row["parent_id"], None, None, bool(row["untrusted"] or row["marked"]), title, body
    )


def _add_notes(app: App, index: Index) -> None:
    """Only the owner's own files count: what a run wrote in a copy of the home has not landed."""
    root, before = app.home.origin, index.mark("memory") or {}
    now = {
        name: hash((at.st_mtime_ns, at.st_ctime_ns, at.st_size)) for name, at in files.listing(root).items()
    }
    if now == before:
        return
    changed = sorted(name for name in now.keys() | before.keys() if now.get(name) != before.get(name))
    texts = ((name, app.masker.mask(files.read(root / name))) for name in changed if name in now)
    passages = (each for name, text in texts for each in files.passages(storable(name), storable(text)))
    index.put(passages, "memory", now, map(storable, changed))
