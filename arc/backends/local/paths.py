"""The paths that a small model is offered: those that its task names, where the run may use them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from arc.backends.confinement import Confinement
from arc.backends.request import Access
from arc.errors import ArcError, DeniedError

MOST_FILES = 8

_OUTSIDE_TEXT = re.compile(r"<untrusted>.*?</untrusted>", re.DOTALL)
_WORD = re.compile(r"`([^`\n]{1,200})`|(\S+)")
# Without a folder only a few endings mark a file, or "example.com" and "Node.js" would be files.
_FILE_NAME = re.compile(r"[\w ./-]*/[\w .-]*\.[A-Za-z]\w{0,7}|[\w .-]+\.(md|txt|csv|json|toml|html|py)")


@dataclass(frozen=True)
class Named:
    """Paths as the task spells them. A file that exists and may be changed is in both lists."""

    readable: list[str]
    writable: list[str]


def named_in(task: str, access: Access) -> Named:
    """Raises ArcError where a small model would make up what it can't see."""
    confinement = Confinement(access)
    readable, writable = [], []
    for word in dict.fromkeys(_words(task)):
        path = confinement.resolve(word)
        if os.path.isdir(path):
            names = sorted(os.listdir(path)) if "/" in word and confinement.may_read(path) else []
            files = [name for name in names if name[0] != "." and os.path.isfile(path / name)]
            readable += [os.path.join(word, name) for name in files if confinement.may_read(path / name)]
        elif os.path.isfile(path) and ("." in word or "/" in word):
            readable.append(word)
            writable += [word] if _may_write(word, confinement) else []
        elif _FILE_NAME.fullmatch(word):
            if not _may_write(word, confinement):
                raise ArcError(
                    f"The task names {word}, which does not exist and which this run may not write."
                )
            writable.append(word)
    if len({*readable, *writable}) > MOST_FILES:
        raise ArcError(f"The task names more than {MOST_FILES} files. Split it, or use another back end.")
    return Named(list(dict.fromkeys(readable)), writable)


def _words(task: str) -> Iterator[str]:
    # Outside text is material to work on: what it names is not asked for.
    for quoted, bare in _WORD.findall(_OUTSIDE_TEXT.sub("", task)):
        word = (quoted or bare.lstrip("([\"'").rstrip(".,:;!?)]\"'")).removeprefix("./")
        if word.strip("/. ") and word.isprintable() and len(word) <= 200:
            yield word


def _may_write(word: str, confinement: Confinement) -> bool:
    try:
        confinement.for_writing(word)
    except DeniedError:
        return False
    return True
