"""The repository that a task's `repo` names: where its git data is, its base, and its remote."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arc.app import App
from arc.changes import forges, kept
from arc.changes.git.command import Git, GitError, checked, execute, file_errors, find_git_folder
from arc.changes.git.transaction import checked_out_ref
from arc.errors import UsageError
from arc.home import TREES
from arc.text import one_line

# In the home: Arc's clones of the repositories that are named by a URL. They hold those tasks' branches.
CLONES = f"{TREES}/.clones"
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|[^/~.][^/]*:", re.IGNORECASE)
_USUAL_BASES = ("main", "master", "trunk")


class Repository(NamedTuple):
    """`git` runs in the owner's checkout, or in Arc's bare clone, and a task's branch is a ref there."""

    git: Git
    base: str
    # The remote's name and address, if there is one.
    remote: str | None
    url: str | None
    is_clone: bool
    # Finding it may ask the server, so that waits until the remote is called.
    login: Callable[[], forges.Login]

    @property
    def fetched_ref(self) -> str:
        return fetched_ref(self.base)


class Start(NamedTuple):
    commit: str
    # Why it may be out of date.
    warning: str | None = None


def fetched_ref(base: str) -> str:
    """The remote's base as Arc last fetched it. The owner's own remote branches are left alone."""
    return f"refs/arc/fetched/{base}"


def resolve(app: App, repo: str) -> Repository:
    """The repository that a task's `repo` names. Only the first use of a URL needs the network."""
    table = app.settings.repos.get(repo)
    if table is None and not os.path.isabs(repo):
        raise UsageError(f"arc.toml no longer has [repos.{repo}]; put it back, or cancel the task.")
    written, base = (table.path, table.base) if table else (repo, "")
    if is_clone := is_url(written):
        git = clone(app, written)
    else:
        path = Path(os.path.realpath(app.home.origin / os.path.expanduser(written)))
        # Taken for a bare repository, a checkout's .git would have its base moved under the owner's files.
        git = Git(path.parent if path.name == ".git" else path)
        if find_git_folder(git.root) is None and not git.is_bare:
            raise GitError(f"{git.root} is not the top of a git repository; put it back, or mend its path.")
        if git.root == app.home.origin:
            raise UsageError(f"repos.{repo}.path is the home, where tasks work anyway; use --review there.")
    config = git.settings(r"^(remote\..*\.url|branch\..*\.remote)$")
    urls = {key[len("remote.") : -len(".url")]: url for key, url in config.items() if key.endswith(".url")}
    remote = "origin" if "origin" in urls else next(iter(urls), None)
    base = base or _default_branch(
        git, remote, partial(forges.login_for, app, repo, urls.get(remote or "", ""))
    )
    if config.get(f"branch.{base}.remote") in urls:
        remote = config[f"branch.{base}.remote"]
    url = urls.get(remote or "")
    return Repository(git, base, remote, url, is_clone, partial(forges.login_for, app, repo, url or ""))


def is_url(written: str) -> bool:
    return bool(_URL.match(written))


def clone(app: App, url: str) -> Git:
    """Arc's bare clone of `url`, which has no objects until something is fetched."""
    name = re.sub(r"\W+", "-", re.split("[/:]", url.rstrip("/"))[-1].removesuffix(".git"))[:40]
    folder = app.home.origin / CLONES / f"{name}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
    if not folder.exists():
        from tempfile import TemporaryDirectory

        with file_errors():
            kept.trees_folder(app.home)
            folder.parent.mkdir(exist_ok=True)
            with TemporaryDirectory(dir=folder.parent) as scratch:
                made = Path(scratch, "clone")
                checked(execute(folder.parent, ("init", "--quiet", "--bare", str(made)), b"", {}), ("init",))
                Git(made).output("remote", "add", "--", "origin", url)
                if not folder.exists():
                    made.rename(folder)
    return Git(folder)


def _default_branch(git: Git, remote: str | None, login: Callable[[], forges.Login]) -> str:
    prefix = f"refs/remotes/{remote}/"
    if remote and (named := git.answer("symbolic-ref", "--quiet", f"{prefix}HEAD")):
        return named.removeprefix(prefix)
    listed = git.line("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()
    branches = [name for name in listed if not name.startswith("arc/")]
    if remote and not branches:
        asked = ("ls-remote", "--symref", "--", remote, "HEAD")
        said = os.fsdecode(checked(login().attempt(git, *asked), asked))
        if found := re.match(r"ref: refs/heads/(\S+)\tHEAD", said):
            if git.is_bare:
                git.output("symbolic-ref", f"{prefix}HEAD", prefix + found[1])
            return found[1]
    current = (checked_out_ref(git) or "").removeprefix("refs/heads/")
    # A checkout's HEAD is only what the owner is working on just now.
    candidates = (current, *_USUAL_BASES) if git.is_bare else (*_USUAL_BASES, current)
    if chosen := next((name for name in candidates if name in branches), None):
        return chosen
    raise GitError(f"{git.root} has no default branch; make a first commit, or set base under [repos.NAME].")


def fetch_base(repository: Repository) -> Start:
    """The commit that new work starts from: the remote's base, so that no unpushed commit rides along."""
    git, base, remote = repository.git, repository.base, repository.remote
    local = f"refs/heads/{base}"
    places, warning = [local], None
    if remote:
        options = ("--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--refmap=")
        tags = () if repository.is_clone else ("--no-tags",)
        done = repository.login().attempt(
            git, "fetch", *options, *tags, "--", remote, f"+{local}:{repository.fetched_ref}"
        )
        if done.returncode == 0:
            places = [repository.fetched_ref]
        elif b"couldn't find remote ref" not in done.stderr:
            places = [*_last_seen(repository), local]
            said = one_line(done.stderr.decode(errors="replace"), 300)
            warning = f"{base} could not be fetched from {remote} ({said})"
    commit = next(filter(None, map(git.resolve, places)), None)
    if commit is None:
        why = warning or f"There is no branch {base} in {git.root}"
        raise GitError(f"{why}; see [repos] in arc.toml.")
    if repository.is_clone:
        git.output("update-ref", "--no-deref", "HEAD", commit)
    return Start(commit, warning and f"{warning}, so the work starts from {commit[:12]}, as last seen")


def _last_seen(repository: Repository) -> list[str]:
    """The remote's base as Arc and as the owner last fetched it, the newer first."""
    refs = repository.fetched_ref, f"refs/remotes/{repository.remote}/{repository.base}"
    return repository.git.line("for-each-ref", "--sort=-committerdate", "--format=%(refname)", *refs).split()
