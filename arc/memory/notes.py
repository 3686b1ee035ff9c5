"""Adding, listing, forgetting and accepting notes, which are lines of Markdown under memory/.

Each task writes a file of its own, so two runs side by side never change the same one.
"""

import hashlib
import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from arc import lock
from arc.access import confinement, marking
from arc.app import App
from arc.changes import direct
from arc.errors import ArcError, DeniedError, NotFoundError, UsageError
from arc.memory import files, forgotten, origins, owners_words
from arc.memory.forgotten import Forgotten
from arc.store import tasks, terms
from arc.text import decode, fence, one_line, printable, storable, write_atomically

FOLDER = "memory/notes"
MAX_CHARACTERS = 2000
MAX_SHOWN_MATCHES = 10


class Note(NamedTuple):
    text: str
    path: str
    line: int
    # A list's item may go on over indented lines.
    lines: int = 1

    @property
    def id(self) -> str:
        """The same for the same words, wherever they stand."""
        return _id(terms.words(self.text))

    @property
    def untrusted(self) -> bool:
        return files.is_outside(self.path)


class Added(NamedTuple):
    note: Note
    is_new: bool


def _id(words: list[str]) -> str:
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:8]


def every(app: App) -> list[Note]:
    """The notes in the caller's view of the home, the files last changed first."""
    listed = files.listing(app.home.root)
    names = sorted(listed, key=lambda name: (listed[name].st_mtime_ns, name), reverse=True)
    return [note for name in names for note in reversed(_notes_in(name, files.read(app.home.root / name)))]


def _notes_in(name: str, text: str) -> list[Note]:
    found: list[Note] = []
    in_item = False
    for number, line in enumerate(text.split("\n"), 1):
        bullet = files.BULLET.match(line)
        if not any(map(str.isalnum, line)) or files.HEADING.match(line) or line.strip() in files.BOILERPLATE:
            in_item = False
        elif in_item and line[0].isspace() and not bullet:
            last = found[-1]
            found[-1] = last._replace(text=f"{last.text} {line.strip()}", lines=last.lines + 1)
        else:
            in_item = bullet is not None
            found.append(Note(line[bullet.end() if bullet else 0 :].strip(), name, number))
    return found


def add(app: App, text: str) -> Added:
    """Keep a note. A marked run's is marked too, unless its words are the owner's."""
    text = printable(" ".join(storable(app.masker.mask(text)).split()))
    if bullet := files.BULLET.match(text):
        text = text[bullet.end() :]
    if not any(map(str.isalnum, text)) or len(text) > MAX_CHARACTERS:
        raise UsageError(
            f'A note has 1 to {MAX_CHARACTERS:,} characters, like `arc memory add "Sam prefers mornings"`. '
            "Save anything longer as a file in memory/."
        )
    task = tasks.get(app.db, app.caller.task_id or 0)
    is_owners = owners_words.said(app, task, text) if task else app.caller.kind == "owner"
    if not task:
        name = f"{FOLDER}/{app.today()}.md"
    elif marking.is_marked(app, task) and not is_owners:
        name = f"{confinement.NOTES}/task-{task.id}/{app.today()}.md"
    else:
        _require_writable(app)
        name = f"{FOLDER}/{app.today()}-task-{task.id}.md"
    with _changing(app):
        traces = Forgotten(app.home.root).quoted_in(text)
        if traces and not is_owners:
            raise ArcError("That note was forgotten on purpose, and only the owner can bring it back.")
        for trace in traces:
            _place(app, trace.path).unlink()
        added = _append(app, name, text)
        changed = [*(trace.path for trace in traces), *([name] if added.is_new else [])]
        _keep(app, "add", added.note, changed)
    return added


def _append(app: App, name: str, text: str) -> Added:
    """A note that is there already is not stored again, so that what was recalled doesn't multiply."""
    new, writer = Note(text, name, 0), tasks.get(app.db, app.caller.task_id or 0)
    same = (note for note in every(app) if note.text.casefold().rstrip(".!") == text.casefold().rstrip(".!"))
    for note in same:
        origin = origins.of_file(app, note.path)
        if not origin.outside or (new.untrusted and writer and origins.is_for(writer, origin)):
            return Added(note, is_new=False)
    path = _place(app, name)
    before = decode(path.read_bytes()) if path.exists() else f"# {app.today()}\n\n"
    if not before.endswith("\n"):
        before += "\n"
    write_atomically(path, f"{before}- {text}\n".encode())
    return Added(new._replace(line=before.count("\n") + 1), is_new=True)


def forget(app: App, wanted: str, *, several: bool = False) -> list[Note]:
    """Remove every copy of the note with this id or these words, and keep old results from repeating it."""
    task = tasks.get(app.db, app.caller.task_id or 0)
    with _changing(app):
        notes = every(app)
        if task and marking.is_marked(app, task):
            if not owners_words.asked_to_forget(app, task, wanted):
                raise DeniedError(
                    "This run has read outside text, so it forgets a note only by words of the owner's own "
                    "request. Otherwise tell the owner to run `arc memory forget`."
                )
            several = False
        if task:
            _require_writable(app)
        found = _matching(app, notes, wanted, several)
        changed = _remove(app, found)
        for note in {note.id: note for note in found}.values():
            changed.append(f"{forgotten.FOLDER}/{note.id}")
            write_atomically(_place(app, changed[-1]), forgotten.trace_text(note.text).encode())
        _keep(app, "forget", found[0], changed)
    return found


def accept(app: App, wanted: str | Note) -> Note:
    """Make a marked note the owner's own: the one with this id or these words, or just this one."""
    app.caller.require_owner("accept a note")
    with _changing(app):
        marked = [note for note in every(app) if note.untrusted]
        if isinstance(wanted, Note):
            marked, wanted = [note for note in marked if note.text == wanted.text], wanted.id
        found = _matching(app, marked, wanted, False, "marked note")
        note = _append(app, f"{FOLDER}/{app.today()}.md", printable(found[0].text)).note
        _keep(app, "accept", note, [note.path, *_remove(app, found)])
    return note


def _matching(app: App, notes: list[Note], wanted: str, several: bool, noun: str = "note") -> list[Note]:
    """By id or whole text, else those with the words in a row, else those with all the words."""
    words, key = terms.words(wanted), wanted.strip().lower()
    spelled = {note: terms.words(note.text) for note in notes} if words else {}
    in_a_row = f" {' '.join(words)} "
    found = (
        [note for note, has in spelled.items() if has == words or _id(has) == key]
        or [note for note, has in spelled.items() if in_a_row in f" {' '.join(has)} "]
        or [note for note, has in spelled.items() if set(words) <= set(has)]
    )
    if not found:
        raise NotFoundError(f"No {noun} has the id or the words {one_line(wanted)!r}; see `arc memory list`.")
    distinct = {note.id: note for note in found}
    if len(distinct) > 1 and not several:
        shown = [f"  {key}  {one_line(text_for(app, note))}" for key, note in distinct.items()]
        lines = "\n".join(shown[:MAX_SHOWN_MATCHES])
        raise UsageError(f"{len(distinct)} notes have those words; name one by its id:\n{lines}")
    return found


def text_for(app: App, note: Note) -> str:
    """A note's text as the caller may see it."""
    reader = tasks.get(app.db, app.caller.task_id or 0)
    text = app.masker.mask(note.text)
    if reader is None or not (origin := origins.of_file(app, note.path)).outside:
        return text
    return fence(text) if origins.is_for(reader, origin) else origins.WITHHELD


def _remove(app: App, notes: list[Note]) -> list[str]:
    """Take the notes' lines out of their files, whose other bytes stay. Returns the files."""
    names = list(dict.fromkeys(note.path for note in notes))
    for name in names:
        path = _place(app, name)
        data = path.read_bytes()
        if b"\0" in data:
            # UTF-16 can't be split into lines as bytes.
            data = decode(data).encode()
        gone = {note.line + step for note in notes if note.path == name for step in range(note.lines)}
        rest = b"".join(line for n, line in enumerate(data.splitlines(True), 1) if n not in gone)
        left = [line for line in decode(rest).split("\n") if line.strip() and line not in files.BOILERPLATE]
        if left == [f"# {path.stem[:10]}"]:
            # Only the date that `add` wrote is left.
            path.unlink()
        else:
            write_atomically(path, rest, path.stat().st_mode & 0o777)
    return names


def _require_writable(app: App) -> None:
    if not any(map(Path(FOLDER).is_relative_to, app.settings.dispatch.commit)):
        raise DeniedError("Runs may not change the memory: dispatch.commit doesn't list it.")


def _place(app: App, name: str) -> Path:
    """A run's command writes from outside the sandbox, so it follows no link."""
    path = app.home.root / name
    if os.path.realpath(path) != str(path):
        raise ArcError(f"{name} is reached through a link, and notes are not kept behind links; replace it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _changing(app: App) -> AbstractContextManager[None]:
    return lock.held(app.home.db / "notes.lock")


def _keep(app: App, action: str, note: Note, paths: list[str]) -> None:
    """Journal the change by the note's id, and commit it. A run's is committed when the run ends."""
    if not paths:
        return
    app.record("note", note.id, action, data={"paths": paths[:100]})
    if app.caller.kind != "run":
        direct.commit(app, paths, f"{action.capitalize()} the note {note.id}")
