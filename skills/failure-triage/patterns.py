"""Sorting failures into classes, and the task that investigates one."""

import hashlib
import re
from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from arc import Context, NewTask, Table, Task, keys, text

PREFIX = "sensor:failure-triage:pattern:"
MAX_BLOCKED = 1000
# A status code stands alone: it is no task's number, line, amount or part of a longer word.
_CODE = r"(?<![\w#$.,/:-])(?<!task )(?<!line )(?:{})(?![\w%]|[.,]\d)"
_CLASSES = {
    "payment-error": _CODE.format("402") + r"|\bpayment",
    "sqlite-lock": r"database is locked|sqlite_busy",
    "wallet-error": r"wallet.{0,80}(?:unlock|fail)|signing.{0,80}fail",
    "timeout": r"timeout|timed out|etimedout|\bhung\b",
    "auth-error": _CODE.format("401|403") + r"|permission denied|unauthori[sz]ed|forbidden",
    "network-error": r"econnrefused|enotfound|fetch failed|connection (?:refused|reset)|can't connect|\bnetwork\b",
}


class Options(Table):
    window = keys.duration("24h", "How far back failures count.")
    threshold = keys.integer(3, "How many failures of one class start an investigation.", 1)


class Pattern(NamedTuple):
    name: str
    source: str
    tasks: list[Task]
    # Those that failed after the last investigation of this pattern ended.
    fresh: list[Task]


def symptom(task: Task) -> str:
    return task.result_summary or task.subject


def classify(message: str) -> tuple[str, str]:
    """The class, and what tells causes apart within it: unknown failures match only if worded alike."""
    for name, pattern in _CLASSES.items():
        if re.search(pattern, message, re.IGNORECASE):
            return name, name
    words = re.sub(r"</?untrusted>", "", message.lower())
    return "unknown", " ".join(re.sub(r"\b[0-9a-f]*\d[0-9a-f]*\b|\d+", "N", words).split())[:200]


def failures(ctx: Context, seconds: float) -> list[Task]:
    """Failed and blocked tasks, less the investigations and what came of them."""
    since = ctx.now - timedelta(seconds=min(seconds, 3650 * 86400))
    failed = [task for task in ctx.queue.closed(since) if task.status == "failed"]
    blocked = [
        t for t in ctx.queue.find("blocked", MAX_BLOCKED) if datetime.fromisoformat(t.changed_at) > since
    ]
    return [t for t in failed + blocked if t.sensor != ctx.name and not t.source.startswith(PREFIX)]


def scan(ctx: Context, seconds: float) -> list[Pattern]:
    """Largest first."""
    groups = defaultdict(list)
    for task in failures(ctx, seconds):
        groups[classify(symptom(task))].append(task)
    found = []
    for (name, cause), tasks in groups.items():
        source = PREFIX + hashlib.sha256(cause.encode()).hexdigest()[:12]
        last = ctx.queue.latest(source)
        is_open = last is not None and last.completed_at is None
        ended = (last and last.completed_at) or ""
        fresh = [] if is_open else [task for task in tasks if (task.completed_at or task.changed_at) > ended]
        found.append(Pattern(name, source, tasks, fresh))
    return sorted(found, key=lambda pattern: -len(pattern.tasks))


def investigation(pattern: Pattern) -> NewTask:
    ids = ", ".join(f"#{task.id}" for task in pattern.fresh[-100:])
    # The investigation is trusted, so it starts with no word from a task that was not.
    samples = [f"#{t.id}: {text.one_line(symptom(t), 500)}" for t in pattern.fresh if not t.untrusted][-3:]
    quoted = "\n\nSamples:\n" + text.fence("\n".join(samples)) if samples else ""
    return NewTask(
        f"Investigate recurring failure: {pattern.name} ({len(pattern.fresh)} occurrences)",
        description=f"These tasks failed in the same way: {ids}. Find the one cause; queue no retries.{quoted}",
        source=pattern.source,
        dedup=True,
        priority=3,
        skills=["failure-triage", "manage-skills"],
    )
