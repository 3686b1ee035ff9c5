"""What is wrong with a skill, found without running any of it."""

import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from arc.home import Home
from arc.skills import frontmatter
from arc.skills.catalog import MAX_BYTES, Broken, Skill, folders, read, resolve, roots, skill_file
from arc.text import estimate_tokens, read_text

# The first two are the Agent Skills format's limits.
MAX_NAME = 64
MAX_DESCRIPTION = 1024
ADVISED_TOKENS = 2000
NAME_RULE = f"up to {MAX_NAME} lower-case letters, digits and single hyphens, like my-skill"


class Finding(NamedTuple):
    """An error keeps a part of the skill from working; with a warning it still works."""

    skill: str
    path: Path
    level: Literal["error", "warning"]
    message: str

    def to_json(self) -> dict[str, str]:
        return {key: str(value) for key, value in self._asdict().items()}


def is_valid_name(name: str) -> bool:
    return len(name) <= MAX_NAME and re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name) is not None


def check(home: Home, name: str | None = None) -> list[Finding]:
    """The findings for one skill, or for all."""
    findings = []
    for folder in folders(home) if name is None else [resolve(home, name)]:
        skill = read(home, folder)
        if isinstance(skill, Broken):
            findings.append(Finding(folder, skill.path, "error", skill.reason))
        else:
            findings += [Finding(folder, skill.path, "warning", message) for message in _advice(skill)]
        for path in _python_files(home, folder):
            if fault := _compile_fault(path):
                findings.append(Finding(folder, path, "error", fault))
    return findings


def _advice(skill: Skill) -> Iterator[str]:
    text = read_text(skill.path, MAX_BYTES)
    fields, _, repaired = frontmatter.parse(text)
    if fields is None:
        yield "there is no front matter; start with name and description between two lines of ---."
    else:
        yield from (
            f"the front matter has no {k}; add one." for k in ("name", "description") if not fields.get(k)
        )
    if repaired:
        yield "the front matter is not valid YAML, so other tools may refuse it; put its values in quotes."
    if not is_valid_name(skill.name):
        yield f"the name {skill.name!r} should be {NAME_RULE}."
    elif skill.name != skill.folder:
        yield f"the name {skill.name!r} differs from the folder's; make them the same."
    if len(skill.description) > MAX_DESCRIPTION:
        yield f"the description has more than {MAX_DESCRIPTION:,} characters; shorten it."
    if (tokens := estimate_tokens(text)) > ADVISED_TOKENS:
        yield f"it has about {tokens:,} tokens; keep to {ADVISED_TOKENS:,}, with details in AGENT.md."


def _python_files(home: Home, folder: str) -> list[Path]:
    """The files in use: a bundled one that the home replaces is left out."""
    names = set[str]()
    for root in roots(home):
        for parent, below, files in os.walk(root / folder):
            below[:] = [name for name in below if not name.startswith(".") and name != "node_modules"]
            inside = Path(parent).relative_to(root / folder)
            names.update(str(inside / name) for name in files if name.endswith(".py") and name[0] != ".")
    return [path for name in sorted(names) if (path := skill_file(home, folder, name))]


def _compile_fault(path: Path) -> str | None:
    try:
        if path.stat().st_size > MAX_BYTES:
            return f"the file is larger than the limit of {MAX_BYTES:,} bytes; split it."
        source = path.read_bytes()
        if b"\0" in source:
            return "Python can't read this encoding; save the file as UTF-8."
        with warnings.catch_warnings(action="ignore"):
            compile(source, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}."
    except (RecursionError, MemoryError):
        return "the code nests too deeply to compile; flatten it."
    except OSError as error:
        return f"can't read the file: {error.strerror}."
    return None
