"""Reading a task's number as people write it."""

from arc.errors import UsageError


def parse_id(value: object) -> int:
    digits = str(value).strip().removeprefix("#")
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 19):
        raise UsageError(f"{str(value)[:40]!r} is not a task's number; `arc tasks` lists them.")
    return int(digits)
