"""JSON values: copying them, and checking them against declared fields."""

import math
import reprlib
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from arc.charts.errors import hint

MAX_DEPTH = 64

Context = dict[str, Any]
Event = dict[str, Any]
Effect = dict[str, Any]
Fields = Mapping[str, Any]

_AS_THEY_ARE = frozenset((str, int, bool, NoneType))
_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    NoneType: "null",
}


class BadValue(ValueError):
    """The caller adds whose value it was."""


def plain(value: Any, depth: int = 0) -> Any:
    """A deep copy that is equal to itself after a trip through JSON."""
    if type(value) in _AS_THEY_ARE:
        return value
    if depth > MAX_DEPTH:
        raise BadValue(f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(value, (list, tuple)):
        return [item if type(item) in _AS_THEY_ARE else plain(item, depth + 1) for item in value]
    if isinstance(value, (dict, Mapping)):
        return {
            key if type(key) is str else _key(key): item
            if type(item) in _AS_THEY_ARE
            else plain(item, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    raise BadValue(f"{reprlib.repr(value)} is not JSON; use text, finite numbers, lists and dicts")


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise BadValue(f"the key {reprlib.repr(key)} is not text, so JSON would change it")
    return str.__str__(key)


def check_declaration(kind: Any) -> None:
    """Refuse a field type that JSON can't carry."""
    origin, parts = get_origin(kind), get_args(kind)
    if isinstance(kind, Mapping):
        parts = tuple(kind.values())
        for name in kind:
            _key(name)
    elif origin is Literal or kind is Any or (isinstance(kind, type) and kind in _WORDS):
        return
    elif origin not in (Union, UnionType, list) and not (origin is dict and parts[0] is str):
        raise BadValue(
            f"{kind!r} is not a field type; use str, int, float, bool, list[...], dict[str, ...], "
            "Literal[...], Any, a union of these, or a dict of fields"
        )
    for part in parts:
        check_declaration(part)


def check_fields(fields: Fields, values: Mapping[str, Any], prefix: str = "") -> None:
    """Every field is declared and of its type. One whose type admits None may be left out."""
    for name in values:
        if name not in fields:
            raise BadValue(f"it has no field {reprlib.repr(prefix + name)}.{hint(name, fields)}")
    for name, kind in fields.items():
        value = values.get(name)
        if isinstance(kind, Mapping) and isinstance(value, dict):
            check_fields(kind, value, f"{prefix}{name}.")
        elif not _fits(kind, value):
            found = f"not {reprlib.repr(value)}" if name in values else "and is missing"
            raise BadValue(f"'{prefix}{name}' must be {describe(kind)}, {found}.")


def _fits(kind: Any, value: Any) -> bool:
    if kind is Any or type(value) is kind or (kind is float and type(value) is int):
        return True
    if isinstance(kind, Mapping):
        known = isinstance(value, dict) and value.keys() <= kind.keys()
        return known and all(_fits(part, value.get(name)) for name, part in kind.items())
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        return any(type(value) is type(choice) and value == choice for choice in plain(parts))
    if origin is list:
        return isinstance(value, list) and all(_fits(parts[0], item) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_fits(parts[1], item) for item in value.values())
    return any(_fits(part, value) for part in parts)


def describe(kind: Any) -> str:
    """A field type in words."""
    origin, parts = get_origin(kind), get_args(kind)
    if isinstance(kind, Mapping):
        return f"an object with {', '.join(f'{name} ({describe(part)})' for name, part in kind.items())}"
    if origin is Literal:
        return f"one of {', '.join(map(repr, plain(parts)))}"
    if origin in (list, dict):
        return f"{_WORDS[origin]} whose values are each {describe(parts[-1])}"
    return " or ".join(map(describe, parts)) or _WORDS.get(kind, "anything")
