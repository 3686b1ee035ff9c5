"""The git data that a run sees: enough for status, diff and log. Arc writes it, and never reads it back."""

import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from arc import lock
from arc.changes.git import objects
from arc.changes.git.command import Git
from arc.text import write_atomically

_MOST_PACKS = 40
_STAND_IN = b"Arc keeps this file from runs.\n"


class History(NamedTuple):
    objects: Path
    refs: dict[str, str]


class Seen(NamedTuple):
    # The branch that is checked out, and the commit of each branch that there is.
    branch: str
    heads: dict[str, str]
    config: dict[str, str]
    # Paths for status to pass over.
    unlisted: list[str]


def whole_history(git: Git) -> History:
    """The repository's own objects, with its tags, from which some projects take their version."""
    rows = git.line("for-each-ref", "--format=%(refname) %(objectname)", "refs/tags").splitlines()
    return History((git.shared_folder / "objects").resolve(), dict(row.split(" ") for row in rows))


def history_without(git: Git, head: str | None, is_private: Callable[[str], bool], folder: Path) -> History:
    """A copy in `folder` of all that `head` reaches, with a stand-in for each version of a private file."""
    packs, note = folder / "objects" / "pack", folder / "copied.json"
    packs.mkdir(parents=True, exist_ok=True)
    with lock.held(folder / "lock"):
        copied, refs = json.loads(note.read_bytes()) if note.exists() else (None, dict[str, str]())
        if head and head != copied:
            old = set(packs.glob("pack-*"))
            afresh = copied is None or len(list(packs.glob("*.pack"))) >= _MOST_PACKS
            span = [head] if afresh else [head, f"^{copied}"]
            stand_in = objects.hash_blob(git, _STAND_IN)
            wanted = [stand_in.encode()]
            for row in git.output("rev-list", "--objects", "--ignore-missing", *span, "--").split(b"\n")[:-1]:
                name, _, path = os.fsdecode(row).partition(" ")
                if is_private(path):
                    refs[f"refs/replace/{name}"] = stand_in
                else:
                    wanted.append(row)
            made = git.line("pack-objects", "--quiet", str(packs / "pack"), stdin=b"\n".join(wanted) + b"\n")
            write_atomically(note, json.dumps([head, refs]).encode())
            for file in old if afresh else ():
                if file.stem.removeprefix("pack-") not in made:
                    file.unlink()
    return History(packs.parent, refs)


def write(folder: Path, source: Git, history: History, seen: Seen) -> None:
    """Make a git folder that borrows the objects of `history`."""
    for name in ("objects/info", "refs", "info"):
        (folder / name).mkdir(parents=True)
    (folder / "HEAD").write_bytes(os.fsencode(f"ref: refs/heads/{seen.branch}\n"))
    (folder / "objects/info/alternates").write_bytes(os.fsencode(history.objects) + b"\n")
    refs = {**history.refs, **{f"refs/heads/{name}": sha for name, sha in seen.heads.items()}}
    (folder / "packed-refs").write_bytes(os.fsencode("".join(f"{sha} {ref}\n" for ref, sha in refs.items())))
    for name in ("shallow", "info/exclude", "info/attributes"):
        if (source.shared_folder / name).is_file():
            shutil.copyfile(source.shared_folder / name, folder / name)
    with (folder / "info/exclude").open("ab") as file:
        patterns = (re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in seen.unlisted if "\n" not in path)
        file.write(os.fsencode("".join(f"\n/{pattern}" for pattern in patterns)))
    settings = {**seen.config, "core.bare": "false", "gc.auto": "0"}
    if any(len(sha) > 40 for sha in seen.heads.values()):
        settings |= {"core.repositoryformatversion": "1", "extensions.objectformat": "sha256"}
    (folder / "config").write_bytes(os.fsencode("".join(_entry(*each) for each in settings.items())))


def _entry(key: str, value: str) -> str:
    section, *middle, name = key.split(".")
    heading = f"{section} {_string('.'.join(middle))}" if middle else section
    return f"[{heading}]\n\t{name} = {_string(value)}\n"


def _string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
