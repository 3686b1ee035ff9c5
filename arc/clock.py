"""The one clock, and the written forms of times and durations.

`ARC_NOW` sets what the clock reads when the process starts. The store holds times as stamps:
UTC, to the millisecond, in a form that sorts as text.
"""

import os
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo

from arc.errors import UsageError

_YEAR = "january february march april may june july august september october november december"
MONTHS = tuple(_YEAR.split())
MAX_DURATION = 100 * 366 * 86400.0

_STARTED = time.time()
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
    "ms": 0.001,
}
_PART = r"(\d{1,12}(?:[.,]\d{1,9})?)\s*([a-z]{1,7})\s*"
_source: Callable[[], datetime] | None = None
_zone_of_bare_times: Callable[[], tzinfo] | None = None


def now() -> datetime:
    """The current time, in UTC."""
    if _source is not None:
        return _source()
    start = os.environ.get("ARC_NOW", "").strip()
    if not start:
        return datetime.now(UTC)
    return _start(start) + timedelta(seconds=time.time() - _STARTED)


def _start(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"ARC_NOW is {text!r}; write it like 2026-03-01T09:00:00Z, or unset it.") from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=_zone_of_bare_times() if _zone_of_bare_times else UTC)
    return moment.astimezone(UTC)


def restart() -> None:
    """Count from `ARC_NOW` as of now, in a process that was started before it got its environment."""
    global _STARTED
    _STARTED = time.time()


def read_bare_times_in(zone: Callable[[], tzinfo]) -> None:
    """Say which zone an `ARC_NOW` without an offset is in: the home's, once that is known."""
    global _zone_of_bare_times
    _zone_of_bare_times = zone


def replace(source: Callable[[], datetime] | None) -> None:
    """Drive this process's clock from `source`, as a simulation does; None restores the real one."""
    global _source
    _source = source


def child_environment() -> dict[str, str]:
    """What a child process needs for its clock to carry on from ours."""
    return {"ARC_NOW": stamp()} if os.environ.get("ARC_NOW") else {}


def stamp(moment: datetime | None = None) -> str:
    """`moment`, or now, as `2026-03-01T09:00:00.000Z`."""
    return (moment or now()).astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def stamp_in(seconds: float) -> str:
    """The stamp of `seconds` from now."""
    return stamp(now() + timedelta(seconds=seconds))


def from_stamp(text: str) -> datetime:
    return datetime.fromisoformat(text)


def seconds_since(text: str) -> float:
    """The age of a stamp; negative if it lies ahead."""
    return (now() - from_stamp(text)).total_seconds()


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `5 min`, `1,5h` or `1h30m`."""
    written = text.strip().lower()
    parts = re.findall(_PART, written) if re.fullmatch(f"(?:{_PART}){{1,6}}", written) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise UsageError(
            f"{text[:60]!r} is not a duration; write a number and a unit, like 90s, 5m, 6h or 2d."
        )
    if any(re.fullmatch(r"[1-9]\d*,\d{3}", number) for number, _ in parts):
        raise UsageError(
            f"The comma in {text!r} could mark thousands or decimals; leave it out or use a point."
        )
    seconds = sum(float(number.replace(",", ".")) * _UNITS[unit] for number, unit in parts)
    if seconds > MAX_DURATION:
        raise UsageError(f"{text!r} is more than 100 years; give a shorter duration.")
    return seconds


def format_duration(seconds: float) -> str:
    """The two largest units of a duration: `45s`, `5m`, `2d 3h`."""
    if 0 < seconds < 10 and seconds != int(seconds):
        return f"{seconds:.1f}s"
    rest, parts = round(abs(seconds)), list[str]()
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0s"


def _year_first(text: str) -> str:
    """A date as a spreadsheet saves it (2026/3/1, 1.3.2026 9:00, 1 Mar 2026), in ISO form. Other text stays."""
    found = re.fullmatch(r"(\d{1,4})([-./ ])(\d\d?|[a-z]{3,9})\2(\d{1,4})(?: +(\d\d?)(:.*))?", text.lower())
    if not found:
        return text
    first, mark, month, last, hour, rest = found.groups()
    if month.isalpha():
        month = next((str(n) for n, name in enumerate(MONTHS, 1) if name.startswith(month)), month)
    elif len(first) < 4 and mark != ".":
        raise UsageError(f"{text[:60]!r} could have the day or the month first; write it like 2026-03-01.")
    year, day = (first, last) if len(first) == 4 else (last, first)
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}{rest}" if hour else "")


def parse_time(text: str, zone: tzinfo) -> datetime:
    """An ISO 8601 time, in `zone` if it has no offset, or a duration from now."""
    written = _year_first(text.strip())
    try:
        if re.match(r"\d{4}-\d", written):
            moment = datetime.fromisoformat(written.upper().replace(" UTC", "Z"))
            if moment.year >= 1970:
                return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
        else:
            return now() + timedelta(seconds=parse_duration(written.lower().removeprefix("in ").lstrip("+")))
    except (ValueError, OverflowError, UsageError):
        pass
    raise UsageError(
        f"{text[:60]!r} is not a time; write a date like 2026-03-01, a time like "
        "2026-03-01T09:00, or a duration from now like 90s, 5m, 6h or 2d."
    )


def back_off(repeats: int, first: float, longest: float, factor: int = 2) -> float:
    """Seconds to wait: `first`, multiplied by `factor` for each repeat, and at most `longest`."""
    return min(first * float(factor) ** min(repeats, 20), longest)
