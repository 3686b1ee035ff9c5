"""Which code in the home the model wrote. That code runs in the sandbox, with no secrets, or not at all."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from arc.app import App
from arc.errors import NotFoundError
from arc.home import CODE_FOLDERS, Home
from arc.store import changesets, machines
from arc.store.baseline import CycleBaseline

_DATA = (".txt", ".json", ".jsonl", ".csv", ".log", ".gitkeep")

Handling = Literal["trusted", "sandboxed", "unconfined", "waiting"]


def unit_of(path: str) -> str:
    """The skill's folder, or the sensor's or workflow type's file, that `path` belongs to."""
    return "/".join(path.split("/")[:2])


def is_code(path: str) -> bool:
    return not path.lower().endswith((".md", *_DATA))


def _files(home: Home, unit: str) -> Iterator[str]:
    """The files of a folder, or the one file, at the relative path `unit`, less plain data."""
    top = home.root / unit
    found = [str(top)] if top.is_file() or top.is_symlink() else []
    for folder, below, names in os.walk(top):
        found += (os.path.join(folder, name) for name in names)
        # A link to a folder brings in code as a file does.
        found += filter(os.path.islink, (os.path.join(folder, name) for name in below))
    return (os.path.relpath(path, home.root) for path in found if not path.lower().endswith(_DATA))


def _digest(path: Path) -> str:
    import hashlib

    try:
        if not path.is_file():
            return f"link to {os.readlink(path)!a}" if path.is_symlink() else "special"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return "unreadable"


def snapshot(home: Home, units: Iterable[str] = CODE_FOLDERS) -> dict[str, str]:
    """The content of skills, sensors and workflows. It needs no git, which may be broken."""
    return {path: _digest(home.root / path) for unit in units for path in _files(home, unit)}


def changed_since(home: Home, before: dict[str, str], units: Iterable[str] = CODE_FOLDERS) -> list[str]:
    return [path for path, digest in snapshot(home, units).items() if before.get(path) != digest]


def by_model(app: App, units: list[str]) -> dict[str, bool]:
    """The model's files among `units`, each with whether the owner approved it. A run under way counts."""
    present = {path for unit in units for path in _files(app.home, unit)}
    if not present:
        return {}
    # In this order: a run that ends in between has marked its files by the second query.
    running = [CycleBaseline.of(cycle) for cycle in machines.unsettled(app.db)]
    found = {path: approved for path, approved in changesets.model_code(app.db).items() if path in present}
    tree = None if app.home.root == app.home.origin else app.home.root.name
    for baseline in running:
        if baseline.by_model and baseline.tree == tree:
            found |= dict.fromkeys(changed_since(app.home, baseline.code, units), False)
    return found


def made_link(app: App, path: str) -> bool:
    """Whether a run made the link at this relative path, and the owner has not trusted it since."""
    return path in changesets.model_code(app.db) or path in by_model(app, [path])


def handling(app: App, units: list[str]) -> Handling:
    code = [approved for path, approved in by_model(app, units).items() if is_code(path)]
    if not code:
        return "trusted"
    from arc.access import sandbox

    if sandbox.available():
        return "sandboxed"
    return "unconfined" if all(code) or app.settings.dispatch.unsandboxed_code else "waiting"


def waiting_reason(unit: str) -> str:
    return (
        f"The model wrote {unit}, and there is no bubblewrap to confine it, so it waits for the owner. "
        f"Read it and run `arc changes trust {unit}`, or install bubblewrap."
    )


def trust(app: App, unit: str) -> list[str]:
    """Treat the file or folder as the owner's own, until the model changes it again."""
    app.caller.require_owner("trust code that the model wrote")
    unit = os.path.relpath(app.home.root / unit, app.home.root)
    with app.db.transaction():
        paths = [path for path in changesets.model_code(app.db) if Path(path).is_relative_to(unit)]
        if not paths:
            raise NotFoundError(f"The model wrote nothing at {unit}; `arc changes` lists its code.")
        for path in paths:
            changesets.unmark_model_code(app.db, path)
        app.record("code", unit, "trust", data=paths)
    return paths
