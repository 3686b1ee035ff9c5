"""The sandbox around the whole process of another agent, and the guard on its own folders."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from arc.access import confinement, marking, place, sandbox
from arc.app import App
from arc.backends.acp import agents, program
from arc.errors import DeniedError
from arc.messages import notify
from arc.run.state import Run
from arc.settings.schema import Model

# What agents load from their folders as code, settings or orders. The owner's next use would run or obey it.
LOADED = (
    *("*config*.toml", "*config*.json*", "*config*.y*ml", "*settings*", "opencode.json*", "*mcp*.json"),
    *(".env", "trusted*.json", "hooks*", "*.md", "*.sh", "*.py", "*.js", "*.mjs", "*.ts", "package.json"),
    *("node_modules", "agent", "agents", "command", "commands", "plugin", "plugins", "extensions"),
    *("skills", "tools", "prompts", "rules", "policies", "memories", "automations", "acknowledgments"),
    *("bin", "packages", ".tmp"),
)
_NO_SANDBOX = (
    "Outside text has reached this task, and without a working bubblewrap nothing holds the agent's own tools. "
    "Install bubblewrap, or give the task another model; then retry it."
)


class _Needs(NamedTuple):
    """What the agent itself must reach, whatever its task."""

    readable: list[str]
    writable: list[str]
    read_only: list[str]
    is_known: bool


def folders(table: Model, environment: Mapping[str, str]) -> agents.Folders:
    """The agent's own folders: those that Arc knows of, and those in `state`."""
    agent = agents.recognise(table.command)
    known = agent.folders(environment) if agent else agents.Folders([], [])
    listed = [Path(os.path.expanduser(path)) for path in table.state]
    return known._replace(writable=list(dict.fromkeys([*known.writable, *listed])))


@contextmanager
def around(run: Run, table: Model, environment: Mapping[str, str]) -> Iterator[None]:
    """While the block lasts, the run's gate can say how to start the agent."""
    own = folders(table, environment)
    _make(own)
    before = _loaded(own.writable)
    fixed = list(map(str, [*own.read_only, *before]))
    listed = [str(run.app.home.origin / os.path.expanduser(path)) for path in run.app.settings.sandbox.read]
    sockets = os.path.dirname(run.environment[confinement.BROKER_VARIABLE])
    programs = program.files(table.command, environment)
    needs = _Needs(
        readable=[*programs, *listed, sockets, *map(str, own.writable), *fixed],
        writable=[os.path.realpath(folder) for folder in own.writable],
        read_only=fixed,
        is_known=agents.recognise(table.command) is not None,
    )
    run.gate.agent_words = lambda app: _words(app, run, needs)
    try:
        yield
    finally:
        _set_aside(run, own.writable, before)


def _make(own: agents.Folders) -> None:
    """Make the agent's folders and files, so that they can be mounted. It says itself if it misses one."""
    for folder in (*own.writable, *own.read_only):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True)
    for path, text in own.files.items():
        with suppress(OSError), path.open("x") as file:
            file.write(text)


def _words(app: App, run: Run, needs: _Needs) -> list[str]:
    """What goes before the agent's command now. Its network stays open, for its provider."""
    if not sandbox.available():
        if run.task.untrusted or (marking.is_marked(app, run.task) and not needs.is_known):
            raise DeniedError(_NO_SANDBOX)
        return []
    if needs.is_known:
        # Its own tools are off. It needs none of the run's files, and so loads no settings that lie among them.
        return sandbox.command(
            workdir=agents.bare_folder(run.environment),
            readable=needs.readable,
            writable=needs.writable,
            read_only=needs.read_only,
            hidden=confinement.hidden_paths(app),
        )
    allowed, at = confinement.reach(app, run.task), place.of(app, run.task)
    words = sandbox.command(
        workdir=str(confinement.workspace(app, run.task)),
        readable=[*allowed.readable, *at.git_data, *needs.readable],
        writable=[*allowed.writable, *needs.writable],
        read_only=[*allowed.read_only, *needs.read_only],
        hidden=allowed.hidden,
        stand_ins=at.stand_ins,
    )
    return [*words, "/usr/bin/env", *(f"{name}={value}" for name, value in at.environment.items())]


def _loaded(state: list[Path]) -> dict[Path, str | None]:
    """What the agent would load from these folders now, each with its target if it is a link."""
    found = [path for folder in state for pattern in LOADED for path in folder.glob(pattern)]
    return {path: os.readlink(path) if path.is_symlink() else None for path in found}


def _set_aside(run: Run, state: list[Path], before: dict[Path, str | None]) -> None:
    """A mount can't guard a link, or a name that is not yet taken. What came under one is moved out of the way."""
    moved = []
    for path, target in _loaded(state).items():
        if path not in before or before[path] != target:
            with suppress(OSError):
                aside = path.with_name(f"set-aside-{run.cycle.id}-{os.urandom(4).hex()}")
                aside.mkdir()
                moved.append(path.rename(aside / path.name))
    for path, target in before.items():
        if target and not os.path.lexists(path):
            with suppress(OSError):
                path.symlink_to(target)
    if moved:
        text = (
            f"During task #{run.task.id}, files appeared in the agent's own folder that its next start would load. "
            f"They were set aside; move back those that are yours: {', '.join(map(str, moved))}"
        )
        run.app.record("task", run.task.id, "set_aside", text)
        notify.tell(run.app, text, task_id=run.task.id)
