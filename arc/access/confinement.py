"""What a run may reach: its folders, its environment and its shell."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from arc import clock
from arc.access import marking, place, skill_links
from arc.app import MODEL_KEYS, PASSWORD_VARIABLE, App
from arc.errors import DeniedError
from arc.home import CODE_FOLDERS, IDENTITY_FILES, TREES
from arc.store.tasks import Task

# What a run writes below this folder is offered to the owner as a change to the same path in the home.
PROPOSALS = "proposed"
NOTES = marking.NOTES
OPEN_FOLDERS = marking.OPEN_FOLDERS
BROKER_VARIABLE = "ARC_BROKER"
TOKEN_VARIABLE = "ARC_RUN_TOKEN"

# Where the usual package managers download from. A --repo task's setup needs them.
REGISTRIES = (
    *("pypi.org", "files.pythonhosted.org", "registry.npmjs.org", "registry.yarnpkg.com", "index.crates.io"),
    *("static.crates.io", "proxy.golang.org", "sum.golang.org", "rubygems.org", "index.rubygems.org"),
    *("repo.maven.apache.org", "repo1.maven.org", "repo.packagist.org", "api.nuget.org"),
)

_PASSED = (
    *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
)


class Reach(NamedTuple):
    """The absolute paths that a run may reach. `hidden` and `read_only` win over the others."""

    readable: list[str]
    writable: list[str]
    read_only: list[str]
    hidden: list[str]
    redirects: dict[str, str]
    held: bool


def workspace(app: App, task: Task) -> Path:
    """The folder that the run works in."""
    if not (task.workdir or task.repo):
        return app.home.root
    return Path(place.of(app, task).folder or task.workdir or app.home.root)


def writable_folders(app: App, task: Task) -> list[str]:
    """The folders of the home that the run may write, relative to it."""
    return [*OPEN_FOLDERS, NOTES] if marking.is_marked(app, task) else app.settings.dispatch.commit


def hidden_paths(app: App) -> list[str]:
    """What no run may read: the store, the files that may hold keys, their history, and other runs' trees."""
    home = app.home
    paths = [home.db, home.env_file, home.settings_file, home.origin / ".git"]
    if home.root == home.origin:
        paths.append(home.origin / TREES)
    else:
        paths += [home.root / name for name in ("arc.toml", ".env", "db")]
    return list(map(str, paths))


def reach(app: App, task: Task) -> Reach:
    def paths(names: Iterable[str]) -> list[str]:
        return [str(app.home.root / name) for name in names]

    at = place.of(app, task)
    own = list(filter(None, [at.folder or task.workdir]))
    marked = marking.is_marked(app, task)
    proposed = [*IDENTITY_FILES, *(_owners_own(app, task) if marked else ())]
    redirects = dict(zip(paths(proposed), paths(f"{PROPOSALS}/{name}" for name in proposed), strict=True))
    read_only = [*paths([*proposed, ".git", ".gitignore"]), *(f"{folder}/.git" for folder in own)]
    if marked:
        redirects[str(app.home.root / "memory")] = str(app.home.root / NOTES / f"task-{task.id}")
        # A --workdir around the home would let its shell add files to the memory.
        is_around = any(map(app.home.root.is_relative_to, own))
        read_only.append(str(app.home.root / "memory" if is_around else app.home.memory_file))
    writable = [*own, *paths([*writable_folders(app, task), PROPOSALS])]
    readable, hidden = [*own, *at.readable, *skill_links.targets(app)], hidden_paths(app)
    if at.trees:
        # Its own trees lie beside those of other runs, so it is shown the rest of the home piece by piece.
        trees = str(app.home.origin / TREES)
        readable += [
            each.path for each in os.scandir(app.home.origin) if each.path != trees and not each.is_symlink()
        ]
        hidden = [path for path in hidden if path != trees]
        wide = [*readable, *(os.path.expanduser(path) for path in app.settings.sandbox.read)]
        if any(app.home.origin.is_relative_to(path) for path in wide):
            hidden += _others_in(Path(trees), [*at.trees, *at.writable, *at.git_data])
    if app.home.root != app.home.origin or not at.trees:
        readable.append(str(app.home.root))
    held = task.untrusted or task.review or bool(task.workdir and at.folder and at.guarded)
    return Reach(
        readable,
        [*writable, *at.writable],
        [*read_only, *at.read_only],
        [*hidden, *at.hidden],
        at.redirects | redirects,
        held and not task.repo,
    )


def _others_in(folder: Path, own: list[str]) -> list[str]:
    """All that is in `folder`, but for the paths in `own` and the way to them."""
    found = []
    for entry in folder.iterdir():
        if not any(Path(path).is_relative_to(entry) for path in own):
            found.append(str(entry))
        elif str(entry) not in own:
            found += _others_in(entry, own)
    return found


def _owners_own(app: App, task: Task) -> list[str]:
    """What a marked run can change only by a proposal. What else it writes in memory/ is a note."""
    guarded = [*CODE_FOLDERS, "templates", "src"]
    if task.untrusted:
        return guarded
    open_to_it = (*OPEN_FOLDERS, "memory")
    folders = [name for name in app.settings.dispatch.commit if name.split("/")[0] not in open_to_it]
    memory = [f"memory/{path.name}" for path in (app.home.root / "memory").glob("*")]
    return list(dict.fromkeys([*guarded, *folders, *(name for name in memory if name != NOTES)]))


def hosts_for(app: App, task: Task) -> list[str] | None:
    """All that the run's shell and check may reach now. None: any host."""
    hosts, table = app.settings.sandbox.hosts, app.settings.repos.get(task.repo or "")
    if table and table.hosts is not None:
        return list(table.hosts)
    if task.repo:
        return None if hosts is None else [*hosts, *REGISTRIES]
    return hosts if marking.is_marked(app, task) else None


def select(environment: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """The variables with these names; a trailing * matches any ending. Never one of Arc's passwords."""
    exact = set(names)
    starts = tuple(name[:-1] for name in exact if name.endswith("*"))
    chosen = {name: value for name, value in environment.items() if name in exact or name.startswith(starts)}
    for name in (PASSWORD_VARIABLE, "ARC_STORE_URL", "PGPASSWORD"):
        chosen.pop(name, None)
    return chosen


def base_environment(app: App, environment: Mapping[str, str]) -> dict[str, str]:
    """All that confined code gets of the owner's environment."""
    passed = select(environment, [*_PASSED, *app.settings.dispatch.pass_env])
    # What is meant for a back end reaches the tools only if it is named for them too, and not by a wildcard.
    for table in app.settings.model_tables.values():
        for name in select(passed, [*MODEL_KEYS, table.key_env, *table.pass_env]):
            if name not in app.settings.dispatch.pass_env and not select({name: ""}, _PASSED):
                del passed[name]
    return {"PATH": os.defpath, **passed, **clock.child_environment(), "ARC_HOME": str(app.home.root)}


def task_environment(app: App, task: Task, environment: Mapping[str, str]) -> dict[str, str]:
    """`environment` names the broker and the run's token, which lead the run's `arc` to the dispatcher."""
    passed = base_environment(app, environment) | select(environment, [BROKER_VARIABLE, TOKEN_VARIABLE])
    programs = Path(passed[BROKER_VARIABLE]).with_name("bin")
    return {**passed, "PATH": f"{programs}{os.pathsep}{passed['PATH']}", "ARC_TASK_ID": str(task.id)}


def sandbox_words(app: App, task: Task, environment: Mapping[str, str]) -> list[str]:
    """What goes before a command of the model's. On a machine without bubblewrap it confines nothing."""
    from arc.access import sandbox

    hosts, at = hosts_for(app, task), place.of(app, task)
    if not sandbox.available():
        if hosts is not None and marking.is_marked(app, task):
            raise DeniedError(
                "This run may reach only certain hosts (sandbox.hosts), and there is no working bubblewrap to "
                "hold a command to them, so none runs. The owner can install bubblewrap; see `arc doctor`."
            )
        return _setting(at.environment)
    allowed, broker = reach(app, task), os.path.dirname(environment.get(BROKER_VARIABLE, ""))
    words = sandbox.command(
        workdir=str(workspace(app, task)),
        readable=[*allowed.readable, broker, *at.git_data, *_tools(app, task, environment)],
        writable=allowed.writable,
        read_only=allowed.read_only,
        hidden=allowed.hidden,
        hosts=hosts,
        stand_ins=at.stand_ins,
    )
    return [*words, *_setting(at.environment | at.in_sandbox)]


def guard_words(app: App, task: Task) -> list[str]:
    """What goes before a script or check of the owner's. It keeps their rights, but not to the files of a tree."""
    at = place.of(app, task)
    if not at.guarded:
        return _setting(at.environment)
    from arc.access import sandbox

    open_to_it = [*at.trees, *at.writable]
    if str(app.home.origin) not in at.guarded:
        open_to_it.append(str(app.home.origin))
    words = sandbox.guard(str(workspace(app, task)), at.guarded, open_to_it) if sandbox.available() else []
    return [*words, *_setting(at.environment)]


def _setting(variables: Mapping[str, str]) -> list[str]:
    return ["/usr/bin/env", *(f"{name}={value}" for name, value in variables.items())] if variables else []


def _tools(app: App, task: Task, environment: Mapping[str, str]) -> list[str]:
    """sandbox.read, and for work on a project the owner's toolchain."""
    listed = [str(app.home.origin / os.path.expanduser(path)) for path in app.settings.sandbox.read]
    if not (task.workdir or task.repo):
        return listed
    from arc.access import toolchain

    table = app.settings.repos.get(task.repo or "")
    owners = [table.setup, table.check] if table else []
    if task.check_command and not task.sandboxed:
        owners.append(task.check_command)
    return [*listed, *toolchain.paths(environment.get("PATH", ""), owners, task.workdir)]
