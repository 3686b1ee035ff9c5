"""The settings that the report skills share."""

import re
from datetime import time

from arc import Table, UsageError, keys


def read_time(value: object) -> time:
    found = re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::00)?)?", str(value).strip())
    if not found:
        raise UsageError(f'{str(value)[:40]!r} is not a time of day; write it like "06:00".')
    return time(int(found[1]), int(found[2] or 0))


class Options(Table):
    quiet_from = keys.Key("20:00", "No watch report or review starts from this time of day.", read_time)
    quiet_until = keys.Key(
        "06:00", "They start again at this one. The same as quiet_from: never quiet.", read_time
    )
    observations = keys.flag(True, "Have the model add its observations to a report's figures.")
    github_login = keys.string("", "A GitHub user whose public pushes the reports list.")
    github_api = keys.string("https://api.github.com", "GitHub's API.")
