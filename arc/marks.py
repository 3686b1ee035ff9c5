"""Telling from their times and sizes alone that files have not changed. The idle tick uses it, so it imports only os."""

import os
import time

Mark = tuple[int, int, int, int] | None

# A file system stamps with a coarse clock, so a second change this soon after the first may leave no trace.
FINE_NANOSECONDS = 20_000_000
COARSE_NANOSECONDS = 2_100_000_000


def mark(path: str, follow: bool = True) -> Mark:
    try:
        found = os.stat(path, follow_symlinks=follow)
    except OSError:
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino


def seconds_to_settle(marks: "list[Mark]") -> float:
    """How long until any further change is sure to alter these marks; 0 if it is already."""
    newest = max((each[0] for each in marks if each), default=0)
    grain = FINE_NANOSECONDS if newest % 1_000_000_000 else COARSE_NANOSECONDS
    return max(newest + grain - time.time_ns(), 0) / 1e9
