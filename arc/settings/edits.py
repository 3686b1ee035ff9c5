"""Changing arc.toml and .env for the owner. Each keeps its comments, its spellings and its mode."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from arc.errors import UsageError
from arc.home import Home
from arc.settings.files import read_environment, read_toml
from arc.settings.keys import key_name
from arc.text import decode, write_atomically


def with_keys(home: Home, table: Sequence[str], values: Mapping[str, Any]) -> str:
    """The text of arc.toml with these keys set in `table`, like ("chat", "slack"). None removes a key."""
    import tomlkit

    text = decode(home.settings_file.read_bytes())
    present = read_toml(home.settings_file).get(table[0], {})
    edited = _edited(text, table, values)
    if len(table) > 1:
        return edited
    # A new home lists each table as comments. New keys go under that heading, not after all the comments.
    new = {key: value for key, value in values.items() if value is not None and key not in present}
    if present:
        text = _edited(text, table, {key: value for key, value in values.items() if key not in new})
    heading = re.compile(rf"(?m)^(# )?\[{re.escape(table[0])}\](?=\r?$)")
    placed = heading.sub(lambda _: f"[{table[0]}]\n{tomlkit.dumps(new)}".rstrip(), text, 1)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(placed) == tomllib.loads(edited):
            return placed
    return edited


def _edited(text: str, table: Sequence[str], values: Mapping[str, Any]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    place: Any = document
    for depth, key in enumerate(table, 1):
        written = _spelling(place, key)
        if written not in place:
            is_inline = isinstance(place, tomlkit.items.InlineTable)
            place[written] = tomlkit.inline_table() if is_inline else tomlkit.table(depth < len(table))
        place = place[written]
    for key, value in values.items():
        if value is None:
            place.pop(_spelling(place, key), None)
        else:
            place[_spelling(place, key)] = value
    return tomlkit.dumps(document)


def save_settings(home: Home, text: str) -> None:
    _replace(home.settings_file, text)


def check_variable(name: str, value: str) -> None:
    """Refuse what can't be a key or a token, without quoting it."""
    if not re.fullmatch(r"[!-~]+", value) or re.search("['\"]", value):
        raise UsageError(f"{name} has a space, a quote or an unusual character in it; paste the value alone.")


def save_variable(home: Home, name: str, value: str) -> None:
    """Set a key or a token in .env, in place of any earlier one."""
    check_variable(name, value)
    if read_environment(home.env_file).get(name) == value:
        return
    text = decode(home.env_file.read_bytes()) if home.env_file.exists() else ""
    earlier = re.compile(rf"\s*(export\s+)?{re.escape(name)}\s*=")
    lines = [line for line in text.rstrip("\n").split("\n") if not earlier.match(line)]
    written = value if re.fullmatch(r"[\w./:@+=,-]+", value) else f"'{value}'"
    _replace(home.env_file, "\n".join([*lines, f"{name}={written}\n"]))


def _replace(path: Path, text: str) -> None:
    mode = path.stat().st_mode & 0o777 if path.exists() else 0o600
    write_atomically(path.resolve(), text.encode(), mode)


def _spelling(place: Mapping[str, Any], key: str) -> str:
    return next((written for written in place if key_name(written) == key_name(key)), key)
