"""The skeleton of a new skill."""

from pathlib import Path

from arc.errors import ArcError, UsageError
from arc.home import Home
from arc.skills.catalog import folders, roots
from arc.skills.check import MAX_DESCRIPTION, NAME_RULE, is_valid_name
from arc.text import printable, write_atomically

_SKELETON = """\
---
{fields}---

# {name}

## When to use

Name the tasks that need this skill. Only this file goes into their prompts, so keep it short.

## Steps

1. Say what to do, in order.
2. Say how to tell that it worked.

## Other files

Add these beside this file if the skill needs them, then run `arc skills check`.

- `AGENT.md`: longer instructions, read on demand or handed to a subagent.
- `cli.py`: a click command named `cli`.
- `sensor.py`: a function under `@sensor` that queues tasks.
"""


def new_skill(home: Home, name: str, description: str = "") -> Path:
    """Make skills/NAME/SKILL.md in the home, and return that file's path."""
    import yaml

    description = printable(" ".join(description.split())) or f"What {name} does, and when to use it."
    if not is_valid_name(name):
        raise UsageError(f"{name[:80]!r} can't be a skill's name; use {NAME_RULE}.")
    if len(description) > MAX_DESCRIPTION:
        raise UsageError(f"The description has more than {MAX_DESCRIPTION:,} characters; shorten it.")
    path = roots(home)[0] / name / "SKILL.md"
    taken = UsageError(f"There is already a skill or folder '{name}'; choose another name, or edit {path}.")
    if name in (folder.lower() for folder in folders(home)):
        raise taken
    fields = {"name": name, "description": description}
    written = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10 * MAX_DESCRIPTION)
    try:
        path.parent.mkdir(parents=True)
        write_atomically(path, _SKELETON.format(fields=written, name=name).encode())
    except FileExistsError:
        raise taken from None
    except OSError as error:
        raise ArcError(f"Can't write {path}: {error.strerror}.") from error
    return path
