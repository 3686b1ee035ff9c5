"""Making git work where a run is, without showing it the home's settings or the owner's branches and remotes."""

import os
from pathlib import Path

from arc.access.place import Place
from arc.app import App
from arc.changes import kept
from arc.changes.git import view
from arc.changes.git.command import Git, find_git_folder
from arc.changes.git.elsewhere import Elsewhere
from arc.changes.git.transaction import checked_out_ref
from arc.changes.git.view import History, Seen
from arc.home import TREES

HISTORY = f"{TREES}/.history"
PRIVATE = ("arc.toml", ".env", "db")


def is_home(app: App, git: Git) -> bool:
    """Whether `git` has the home's history, as a linked work tree of the home does too."""
    if find_git_folder(app.home.origin) is None:
        return False
    return git.shared_folder.resolve() == Git(app.home.origin).shared_folder.resolve()


def for_tree(app: App, git: Elsewhere, place: Place, seen: Seen, confined: bool) -> None:
    """Give a tree its .git. `confined`: the run may use it from the sandbox."""
    folder, private = git.root / ".git", confined and is_home(app, git.source)
    history = _history(app, git.source, seen.heads.get(seen.branch), private=private)
    view.write(folder, git.source, history, seen._replace(config=_settings(git) | seen.config))
    kept.copy(git.index, folder / "index")
    if private:
        _pass_over(Elsewhere(git.source, git.root, folder / "index"), private)
    place.read_only.append(str(folder))
    if private or not is_home(app, git.source):
        place.git_data += _with_borrowed(history.objects)


def in_place(app: App, git: Git, inside: str, folder: Path, place: Place) -> None:
    """Let git work in the sandbox of a run that is in the owner's own files, in `inside`. `folder` is for Arc's use."""
    private, at_top = is_home(app, git), inside == "."
    if at_top and not private:
        place.git_data += [str(git.folder), str(git.shared_folder)]
        place.git_data += _with_borrowed(git.shared_folder / "objects")
        return
    if at_top and not (git.root / ".git").is_dir():
        return  # No folder can be mounted on a .git that is a file.
    if not at_top and Path.home().is_relative_to(git.root):
        return  # Its history may hold anything of the user's folder.
    commit, branch, seen = git.resolve("HEAD"), branch_of(git), Elsewhere(git, git.root, folder / "index")
    history = _history(app, git, commit, private=private)
    view.write(folder, git, history, Seen(branch, {branch: commit} if commit else {}, _settings(seen), []))
    seen.output("read-tree", commit or "--empty")
    _pass_over(seen, private, inside)
    place.stand_ins[str(git.root / ".git")] = str(folder)
    place.in_sandbox["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"
    if private:
        (folder / "objects/info/alternates").unlink()
        place.stand_ins[str(git.root / ".git/objects")] = str(history.objects)
    else:
        place.git_data += _with_borrowed(history.objects)


def branch_of(git: Git) -> str:
    return (checked_out_ref(git) or "detached").removeprefix("refs/heads/")


def _is_private(path: str) -> bool:
    return path in PRIVATE[:2] or path.startswith("db/")


def _history(app: App, git: Git, commit: str | None, *, private: bool) -> History:
    if not private:
        return view.whole_history(git)
    kept.trees_folder(app.home)
    return view.history_without(git, commit, _is_private, app.home.origin / HISTORY)


def _settings(git: Elsewhere) -> dict[str, str]:
    """The owner's settings, with no filter but LFS, whose program is known. It needs a folder that it may write."""
    settings = {key: value for key, value in git.config.items() if not key.startswith("filter.")}
    settings |= {key: value for key, value in git.config.items() if key.startswith("filter.lfs.")}
    return settings | {"lfs.storage": str(git.index.with_name("lfs")), "diff.ignoreSubmodules": "all"}


def _pass_over(git: Elsewhere, private: bool, inside: str = ".") -> None:
    """Keep the files that the sandbox doesn't show from appearing as changed."""
    listed = git.fields("ls-files", "-z")
    unseen = [
        p for p in listed if (private and _is_private(p)) or not (inside == "." or p.startswith(f"{inside}/"))
    ]
    if unseen:
        names = b"".join(os.fsencode(path) + b"\0" for path in unseen)
        git.output("update-index", "--skip-worktree", "-z", "--stdin", stdin=names)


def _with_borrowed(objects: Path, depth: int = 5) -> list[str]:
    """An object folder, and those that it borrows from."""
    pointer = objects / "info" / "alternates"
    lines = os.fsdecode(pointer.read_bytes()).splitlines() if depth and pointer.is_file() else []
    borrowed = [objects / line for line in lines if line and not line.startswith("#")]
    return [
        str(objects),
        *(each for folder in borrowed for each in _with_borrowed(folder.resolve(), depth - 1)),
    ]
