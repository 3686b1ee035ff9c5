"""Checking out a --repo task's submodules, each at the commit that the repository records."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arc.app import App
from arc.changes import repositories
from arc.changes.git import objects
from arc.changes.git.command import Git, GitError, checked, find_git_folder
from arc.changes.git.records import SUBMODULE, is_trackable

# As for git's own submodules: an address in a repository's file may not name a local path, or run a program.
_NOT_THE_OWNERS_WORD = {"GIT_PROTOCOL_FROM_USER": "0"}


class Submodule(NamedTuple):
    name: str
    path: str
    url: str
    commit: str
    # False with `update = none`, for which git too fetches nothing.
    is_wanted: bool


class LeftOut(GitError):
    """The owner works without this submodule, so a run can too."""


def listed(git: Git, base: str, commit: str) -> Iterator[Submodule]:
    """The submodules of `commit`, with the addresses of `base`, so that a run can't choose where Arc fetches."""
    done = git.attempt(
        "config", "-z", "--blob", f"{base}:.gitmodules", "--get-regexp", r"\.(path|url|update)$"
    )
    config = dict(item.partition("\n")[::2] for item in os.fsdecode(done.stdout).split("\0") if item)
    paths = {
        key.removesuffix(".path"): path.rstrip("/") for key, path in config.items() if key.endswith(".path")
    }
    paths = {section: path for section, path in paths.items() if is_trackable(path)}
    recorded = objects.tree_files(git, commit, paths.values()) if paths else {}
    for section, path in paths.items():
        if (blob := recorded.get(path)) and blob.mode == SUBMODULE:
            name, url = section.removeprefix("submodule."), config.get(f"{section}.url", "")
            yield Submodule(name, path, url, blob.id, config.get(f"{section}.update") != "none")


def places(git: Git, commit: str) -> list[str]:
    """The path of each submodule, and of each clone that was committed by mistake, which .gitmodules doesn't have."""
    rows = git.fields("ls-tree", "-r", "-d", "-z", commit)
    return [row.partition("\t")[2] for row in rows if row.startswith(SUBMODULE)]


def source_of(app: App, parent: Git, module: Submodule) -> Git:
    """A repository that has the submodule's commit: the owner's copy, or else a clone of Arc's."""
    if is_checked_out := find_git_folder(parent.root / module.path) is not None:
        owners = Git(parent.root / module.path)
        with suppress(GitError):
            if owners.resolve(module.commit):
                return owners
    elif not module.is_wanted:
        raise LeftOut(f"The submodule {module.path} has `update = none`.")
    clone = repositories.clone(app, _address(parent, module))
    try:
        for wanted in ("+refs/heads/*:refs/remotes/origin/*", f"{module.commit}:refs/arc/{module.commit}"):
            if clone.resolve(module.commit) is None:
                words = ("fetch", "--quiet", "--no-write-fetch-head", "--", "origin", wanted)
                checked(clone.attempt(*words, env=_NOT_THE_OWNERS_WORD), words)
    except GitError as error:
        remedy = (
            "" if parent.is_bare else f" Or run `git submodule update --init --recursive` in {parent.root}."
        )
        kind = GitError if is_checked_out or parent.is_bare else LeftOut
        raise kind(f"The submodule {module.path} can't be fetched: {error}{remedy}") from error
    return clone


def _address(parent: Git, module: Submodule) -> str:
    if own := parent.answer("config", "--get", f"submodule.{module.name}.url"):
        return own
    if not module.url.startswith(("./", "../")):
        return module.url
    address = (parent.answer("config", "--get", "remote.origin.url") or str(parent.root)).rstrip("/")
    for part in Path(module.url).parts:
        if part == "..":
            address = address[: max(address.rfind("/"), address.rfind(":") + 1)]
        else:
            address += part if address.endswith(":") else f"/{part}"
    return address
