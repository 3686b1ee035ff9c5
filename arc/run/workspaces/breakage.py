"""Whether the skills, sensors and workflow types that a run changed still load."""

import subprocess
import time

from arc import pipes, skills
from arc.access import provenance
from arc.app import App
from arc.sensors import discovery, results
from arc.sensors.runner import try_out
from arc.skill_commands import launcher
from arc.skills import job
from arc.skills.job import Job
from arc.store import actors
from arc.text import decode, one_line

_KEPT_ERROR_BYTES = 4000


def find(app: App, paths: list[str]) -> dict[str, str]:
    """The units among `paths` that are broken, each with the reason."""
    units = {
        provenance.unit_of(path) for path in paths if path.startswith(("skills/", "sensors/", "workflows/"))
    }
    if not units:
        return {}
    broken = {unit: why for unit in sorted(units) if (why := _static_fault(app, unit, paths))}
    sensors = [sensor for sensor in discovery.discover(app) if set(sensor.units) & units]
    for attempt in try_out(app, sensors, "inspect") if sensors else ():
        result = results.judge(app, attempt)[0]
        if result.result == "failed":
            broken = dict.fromkeys(set(attempt.sensor.units) & units, result.error or "") | broken
    for unit in units - set(broken):
        if unit.startswith("skills/") and (why := _command_fault(app, unit.removeprefix("skills/"))):
            broken[unit] = why
        if unit.startswith("workflows/") and (why := _type_fault(app, unit)):
            broken[unit] = why
    return broken


def _static_fault(app: App, unit: str, paths: list[str]) -> str | None:
    """A fault that shows without running the code. Code that waits for the owner is checked no further."""
    place = app.home.root / unit
    if unit.startswith(("sensors/", "workflows/")) and unit.endswith(".py") and place.is_file():
        try:
            compile(decode(place.read_bytes()), unit, "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return f"{type(error).__name__}: {error}"
    own = (path for path in paths if provenance.unit_of(path) == unit)
    if not unit.startswith("skills/") or not any(path.lower().endswith((".py", "/skill.md")) for path in own):
        return None
    if place.name not in skills.folders(app.home) or not any(place.glob("*")):
        return None
    return next((each.message for each in skills.check(app.home, place.name) if each.level == "error"), None)


def _command_fault(app: App, skill: str) -> str | None:
    if not (app.home.root / "skills" / skill).is_dir() or not skills.skill_file(app.home, skill, "cli.py"):
        return None
    return _load_fault(app, f"skills/{skill}", launcher.HOST, "cli.py")


def _type_fault(app: App, unit: str) -> str | None:
    file = app.home.root / unit
    if file.suffix != ".py" or file.name.startswith(("_", ".")):
        return None
    if file.is_file():
        return _load_fault(app, unit, "arc.workflows.host", file.name)
    source = f"workflow:{file.stem}"
    in_use = any(
        each.status == "active" and each.source == source for each in actors.roots(app.db, source, 100)
    )
    return "it was deleted, and a workflow of this type is running" if in_use else None


def _load_fault(app: App, unit: str, host: str, file: str) -> str | None:
    how = provenance.handling(app, [unit])
    if how == "waiting":
        return None
    order = Job.of(app, unit.partition("/")[2], how, {}, unit=unit)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with job.spawn(app, order, host, how, job.environment(app, how), **streams) as process:
        assert process.stderr
        errors = pipes.Pipe(process.stderr.fileno(), _KEPT_ERROR_BYTES)
        deadline = time.monotonic() + app.settings.sensors.timeout
        for _ in pipes.output(process, errors):
            if process.returncode is None and time.monotonic() > deadline:
                process.kill()
                return f"{file} does not finish loading"
    if not process.returncode:
        return None
    return one_line(errors.text[-500:], 500) or f"{file} exits"
