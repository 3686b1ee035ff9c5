"""The two formats that settings come in: TOML, and an environment file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from arc.errors import UsageError
from arc.text import read_text

MAX_BYTES = 1_000_000


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_BYTES)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"{path} nests tables or lists too deeply; flatten it.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.{_hint(text, str(error))}") from None


def _hint(text: str, error: str) -> str:
    found = re.search(r"line (\d+)", error)
    lines = text.rstrip("\n").split("\n")
    line = lines[min(int(found[1]), len(lines)) - 1] if found else lines[-1]
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return ' Replace the curly quotes with straight ones (").'
    if "\u00a0" in line:
        return " Replace the no-break space with a plain one."
    if re.search(r"=\s*\d+,\d", line):
        return " Write the number with a decimal point and no comma."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return " Write true and false in lower case."
    if "\\" in line:
        return " Put text that has backslashes in 'single quotes'."
    return ' Each line is key = value, with text and durations in "quotes".'


def read_environment(path: Path) -> dict[str, str]:
    """The NAME=value lines of an environment file; none if the file is absent."""
    if not path.is_file():
        return {}
    values = {}
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith(("#", ";")):
            continue
        found = re.fullmatch(r"(?:export\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*=\s*([^\0]*)", line.strip())
        value = _unquoted(found[2]) if found else None
        if not found or value is None:
            # The line may hold a secret, so it is not quoted back.
            raise UsageError(f"{path}, line {number}: write NAME=value, with any straight quotes closed.")
        # As the environment would hold its UTF-8, whatever the locale.
        values[found[1]] = os.fsdecode(value.encode())
    return values


def _unquoted(value: str) -> str | None:
    if not value.startswith(('"', "'", "\u2018", "\u201c")):
        return re.split(r"\s#", value, maxsplit=1)[0].rstrip()
    found = re.fullmatch(r"""(?:'([^']*)'|"((?:[^"\\]|\\.)*)")\s*(?:#.*)?""", value)
    if not found:
        return None
    return found[1] if found[1] is not None else re.sub(r'\\(["\\$`])', r"\1", found[2])
