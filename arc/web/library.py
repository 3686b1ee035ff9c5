"""GET /api/...: sensors, skills, memory, search and the agent's name."""

import os
import re
import threading
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from arc import clock, skills
from arc.admin import installed_skills
from arc.app import App
from arc.errors import ArcError, NotFoundError
from arc.memory.files import is_outside
from arc.memory.search import left_out
from arc.memory.search import search as find
from arc.sensors import runner
from arc.store import activity, tasks
from arc.text import decode, one_line, read_text
from arc.web import marks
from arc.web.site import Given, Json, number, text

CELLS = 48
CELL = timedelta(minutes=30)
MAX_FILES = 1000
MAX_FILE_BYTES = 2_000_000

# The sensors that were loaded ahead of the tick, by one request at a time.
_loaded: dict[str, Any] = {}
_inspecting = threading.Lock()


def sensors(app: App, _: Given) -> list[Json]:
    """As `arc sensors list`, each with a strip of its last 24 hours."""
    now = clock.now()
    start = now.replace(minute=now.minute // 30 * 30, second=0, microsecond=0) - (CELLS - 1) * CELL
    times = [clock.stamp(start + index * CELL) for index in range(CELLS)]
    strips: dict[str, list[Json]] = defaultdict(
        lambda: [{"from": time, "runs": 0, "queued": 0, "failed": 0} for time in times]
    )
    for row in activity.sensor_runs(app.db, times[0]):
        index = (clock.from_stamp(f"{row['span']}0Z") - start) // CELL
        if index < CELLS and row["result"] in ("queued", "nothing new", "failed"):
            cell = strips[row["sensor"]][index]
            for name in {"runs", row["result"]} & set(cell):
                cell[name] += row["runs"]
    with _inspecting:
        listed = runner.listing(app, loaded=_loaded)
    return [{**each, "strip": strips[each["name"]]} for each in listed]


def skill_list(app: App, given: Given) -> list[Json]:
    found, broken = skills.catalog(app.home)
    if given.get("broken"):
        return [each.to_json() for each in broken]
    return [{**each.to_json(), "installed": installed_skills.origin_of(app, each)} for each in found]


def skill(app: App, given: Given) -> Json:
    found = skills.load(app.home, text(given, "name"))
    briefing = skills.skill_file(app.home, found.folder, "AGENT.md")
    return {**found.to_json(), "body": found.body, "agent": briefing and read_text(briefing, MAX_FILE_BYTES)}


def memory(app: App, _: Given) -> list[Json]:
    """MEMORY.md, then the others, last changed first."""
    found = []
    for folder, _folders, names in os.walk(app.home.memory_file.parent):
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            with suppress(OSError):
                if _is_memory(app, path):
                    found.append((path == app.home.memory_file, path.stat().st_mtime, path))
    return [
        {
            "path": str(path.relative_to(app.home.root)),
            "changed_at": clock.stamp(datetime.fromtimestamp(at, UTC)),
        }
        for _is_main, at, path in sorted(found, reverse=True)[:MAX_FILES]
    ]


def memory_file(app: App, given: Given) -> Json:
    name = text(given, "path")
    if not _is_memory(app, app.home.root / name):
        raise NotFoundError(f"There is no file {one_line(name)!r} in memory/.")
    with (app.home.root / name).open("rb") as file:
        content, is_cut = app.masker.mask(decode(file.read(MAX_FILE_BYTES))), bool(file.read(1))
    if is_cut:
        # The cut may have split a secret, so its last stretch goes too.
        content = f"{content[:-10_000]}\n\n[Only the start of this large file is shown.]"
    return {"path": name, "text": content, "untrusted": is_outside(name)}


def _is_memory(app: App, path: Path) -> bool:
    """A link may lead anywhere, so where it ends counts."""
    return Path(os.path.realpath(path)).is_relative_to(app.home.memory_file.parent) and os.path.isfile(path)


def search(app: App, given: Given) -> list[Json]:
    return find(app, text(given, "q"), number(given, "limit", 30, least=1, most=100))


def search_page(app: App, given: Given) -> Json:
    """The hits, then those that lack some of the words; and what could not be searched."""
    hits = find(app, text(given, "q"), 30, partly=True)
    for hit in hits:
        if task := tasks.get(app.db, hit["task_id"] or 0):
            hit |= marks.of(app, task)
    return {"hits": hits, "left_out": left_out(app)}


def identity(app: App, _: Given) -> Json:
    """The name is the first heading of SOUL.md, or else the home's."""
    soul = ""
    with suppress(ArcError):
        soul = read_text(app.home.root / "SOUL.md", MAX_FILE_BYTES)
    heading = re.search(r"^# +(\S.*)", soul, re.MULTILINE)
    name = one_line(heading[1], 60) if heading else ""
    generic = name.lower() in ("", "soul", "soul.md", "identity", "who i am", "who you are")
    return {"name": app.home.root.name if generic else name, "home": str(app.home.root), "soul": soul}
