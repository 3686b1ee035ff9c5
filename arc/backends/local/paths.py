"""Finds the files that a task names. A small model gets no others, since it would invent paths."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from arc.backends.path_rules import PathRules
from arc.backends.request import Access
from arc.errors import ArcError, DeniedError

MOST_FILES = 8

_WORD = re.compile(r"`([^`\n]{1,200})`|(\S+)")
# Without a folder only a few endings mark a file, or "example.com" and "Node.js" would be files.
_FILE_NAME = re.compile(r"[\w ./-]*/[\w .-]*\.[A-Za-z]\w{0,7}|[\w .-]+\.(md|txt|csv|json|toml|html|py)")
_DESTINATION_AFTER = ("into", "to", "as")


@dataclass(frozen=True)
class Named:
    """Paths as the task spells them."""

    existing: list[str]
    # The one file that the run may change; empty if the task names none.
    output: str
    # Whether the task says that text goes there. Any other file is never replaced: it may be the source.
    destination: bool


def named_in(task: str, access: Access) -> Named:
    """Raises ArcError where a small model would make up what it can't see."""
    rules = PathRules(access)
    words = list(_words(task))
    spoken = _words(re.sub(r"(?i)\baccording to\b", "in", task))
    marked = {word for before, word in pairwise(spoken) if before.lower() in _DESTINATION_AFTER}
    existing, new, inside = [], [], []
    for word in dict.fromkeys(word for word in words if "." in word or "/" in word):
        path = rules.resolve(word)
        if os.path.isdir(path):
            inside += _files_in(word, rules) if "/" in word else []
        elif os.path.isfile(path):
            existing.append(word)
        elif _FILE_NAME.fullmatch(word):
            new.append(word)
    writable = [word for word in new + existing if _may_write(word, rules)]
    output = min(writable, key=lambda word: word not in marked, default="")
    if absent := [word for word in new if word != output]:
        raise ArcError(
            f"The task names {absent[0]}, which does not exist. The embedded model makes one file a task,"
            " in reports/, memory/ or another folder of dispatch.commit."
        )
    existing = list(dict.fromkeys(existing + inside))
    if len(existing) > MOST_FILES:
        raise ArcError(f"The task names more than {MOST_FILES} files. Split it, or use another back end.")
    return Named(existing, output, output in marked or output in new)


def _words(task: str) -> Iterator[str]:
    for quoted, bare in _WORD.findall(task):
        word = (quoted or bare.lstrip("([\"'").rstrip(".,:;!?)]\"'")).removeprefix("./")
        if word.strip("/. ") and word.isprintable() and len(word) <= 200:
            yield word


def _files_in(folder: str, rules: PathRules) -> list[str]:
    files = sorted(rules.resolve(folder).glob("[!.]*"))
    shown = [file for file in files if os.path.isfile(file) and rules.may_read(file.resolve())]
    return [os.path.join(folder, file.name) for file in shown]


def _may_write(word: str, rules: PathRules) -> bool:
    try:
        rules.for_writing(word)
    except DeniedError:
        return False
    return True
