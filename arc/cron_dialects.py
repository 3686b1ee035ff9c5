"""Respelling what other crons accept as the five fields that cronsim reads."""

import re
from typing import NamedTuple

from arc.clock import MONTHS

_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")


class _Field(NamedTuple):
    values: range
    names: tuple[str, ...] = ()


_DAY = _Field(range(1, 32))
_WEEKDAY = _Field(range(7), _DAYS)
_FIELDS = (
    _Field(range(60)),
    _Field(range(24)),
    _DAY,
    _Field(range(1, 13), MONTHS),
    _WEEKDAY,
)


def fields(text: str) -> list[str]:
    """The fields of a line as people type it: with a comment, long dashes, or spaces in a list or a range."""
    line = re.sub("[\u2010-\u2015\u2212]", "-", re.split(r"\s#", text)[0])
    return re.sub(r"\s*([,/-])\s*", r"\1", line).split()


def standard(written: list[str]) -> str:
    """Five fields in lower case, respelt. What is standard already, or wrong, stays as it is."""
    return " ".join(
        ",".join(_term(term, field) for term in text.split(","))
        for text, field in zip(written, _FIELDS, strict=True)
    )


def _term(term: str, field: _Field) -> str:
    if term == "?":
        return "*"
    term = re.sub(r"[a-z]{4,}", lambda word: _short(word[0], field), term)
    if field is _WEEKDAY and (last := re.fullmatch(r"l([0-7])|([0-7]|[a-z]{3})(?:#?l|#last)", term)):
        day = _number(last[1] or last[2], field)
        return term if day is None else f"{day}l"
    if field is _DAY:
        term = re.sub(r"-l\b", "-31", term)
    span = re.fullmatch(r"(\w+)-(\w+)(?:/([1-9][0-9]?))?", term, re.ASCII)
    if not span:
        return term
    start, end = _number(span[1], field), _number(span[2], field)
    if start is None or end is None or start <= end:
        return term
    # A range that runs past the field's end and starts again, like fri-mon or 22-2.
    values = [each for each in field.values if each >= start] + [each for each in field.values if each <= end]
    return ",".join(map(str, values[:: int(span[3] or 1)]))


def _short(word: str, field: _Field) -> str:
    """`monday` and `tues` as `mon` and `tue`."""
    return word[:3] if any(name.startswith(word) for name in field.names) else word


def _number(word: str, field: _Field) -> int | None:
    named = {name[:3]: value for name, value in zip(field.names, field.values, strict=False)}
    number = int(word) if word.isdigit() else named.get(word)
    return number if number in field.values or (field is _WEEKDAY and number == 7) else None
