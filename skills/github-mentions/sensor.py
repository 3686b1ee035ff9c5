"""A task for each mention, assignment and review request in GitHub's notifications."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any

from arc import Context, Http, NewTask, NotConfigured, Table, keys, sensor

from .threads import KINDS, Item, Thread

# `since` leaves out its own second, and a notification may appear after a later one.
OVERLAP = timedelta(minutes=2)
# How long after its comment a notification may come.
LAG = timedelta(days=1)
# A long backlog is taken over several runs, well inside a sensor's timeout.
RUN_SECONDS = 20


class Options(Table):
    repos = keys.strings([], 'The repositories whose notifications count: owner/name, owner/* or "*".')
    mark_read = keys.flag(True, "Mark a notification read once its task is stored.")


def _needs(ctx: Context) -> None:
    if not ctx.options(Options).repos:
        raise NotConfigured(
            'set repos = ["owner/*"] under [skills.github-mentions] in arc.toml, '
            "and a classic token: arc creds set --service github --key token"
        )


@sensor(every="5m", needs=_needs)
def check(ctx: Context) -> Iterator[NewTask]:
    given, state, deadline = ctx.options(Options), ctx.state, time.monotonic() + RUN_SECONDS
    with ctx.skill("aibtc-maintenance").connect() as github:
        if 0 <= ctx.now.timestamp() - state.get("polled", 0) < state.get("interval", 0):
            return
        state["polled"] = ctx.now.timestamp()
        start = state.setdefault("start", _stamp(ctx.now))
        cursor, seen = state.setdefault("cursor", start), state.setdefault("seen", {})
        stored = state.pop("to_mark", [])
        state["to_mark"] = []
        for item in _notifications(github, state, _before(cursor, OVERLAP)):
            if time.monotonic() > deadline:
                state["validators"] = {}
                break
            if (
                item["updated_at"] >= start
                and seen.get(item["id"]) != item["updated_at"]
                and _counts(item, given)
            ):
                tasks = Thread(ctx, github, item, max(start, _before(cursor, LAG))).tasks()
                state["to_mark"] += [item["id"]] if tasks else []
                yield from tasks
            seen[item["id"]] = item["updated_at"]
            state["cursor"] = max(state["cursor"], item["updated_at"])
        state["seen"] = {key: at for key, at in seen.items() if at >= _before(state["cursor"], OVERLAP)}
        # Only threads of earlier runs: this run's tasks are not stored yet.
        if given.mark_read and not ctx.dry_run:
            waiting = [each for each in dict.fromkeys(stored) if each not in state["to_mark"]]
            state["to_mark"] += _mark_read(github, waiting, deadline)


def _notifications(github: Any, state: Item, since: str) -> list[Item]:
    """Oldest first. Read ones too, so that nothing is missed that someone marked read before this poll."""
    if state.get("since") != since:
        state.update(since=since, validators={})
    http = Http(github.http.base_url, github.http.headers, state=state["validators"])
    asked = {"all": "true", "participating": "true", "since": since, "per_page": 50}
    found: list[Item] = []
    for page in http.pages("notifications", params=asked, conditional=True):
        state["interval"] = min(int(page.headers.get("x-poll-interval", 0)), 3600)
        found += page.json(list)
    return sorted(found, key=lambda item: datetime.fromisoformat(item["updated_at"]))


def _counts(item: Item, given: Options) -> bool:
    repo = item["repository"]["full_name"].lower()
    return item["reason"] in KINDS and any(fnmatchcase(repo, each.lower()) for each in given.repos)


def _mark_read(github: Any, threads: list[str], deadline: float) -> list[str]:
    """Those for which there was no time."""
    while threads and time.monotonic() < deadline:
        github.http.request("PATCH", f"notifications/threads/{int(threads.pop())}", accept=(304, 404))
    return threads


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _before(stamp: str, span: timedelta) -> str:
    return _stamp(datetime.fromisoformat(stamp) - span)
