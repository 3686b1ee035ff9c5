"""Keeps the diagram current, and queues a review only after real work. It starts switched off."""

import hashlib
from datetime import datetime

from arc import Context, NewTask, Table, keys, sensor

from . import drawing

SOURCE = "sensor:architect"


class Options(Table):
    review_after = keys.duration("24h", "How long a design that has not changed goes without a review.")


@sensor(every="360m", enabled=False)
def check(ctx: Context) -> NewTask | None:
    # On its first run the store is behind on what has just been switched on, this sensor included.
    options, page, file = (
        ctx.options(Options),
        drawing.page(ctx, inspect=not ctx.state),
        ctx.home / drawing.DIAGRAM,
    )
    if not (ctx.files.busy or (file.is_file() and file.read_bytes() == page.encode())):
        drawing.save(ctx, page)
    digest = hashlib.sha256(page.encode()).hexdigest()
    reason = _reason(ctx, options, changed=ctx.state.get("reviewed") != digest)
    if reason is None:
        return None
    ctx.state["reviewed"] = digest
    return NewTask(
        f"architecture review — {reason}",
        description=f"{drawing.DIAGRAM} is drawn. Take the five steps, and make at most one change.",
        source=SOURCE,
        priority=7,
        skills=["architect", "manage-skills"],
    )


def _reason(ctx: Context, options: Options, *, changed: bool) -> str | None:
    last = ctx.queue.latest(SOURCE)
    if last is None:
        return "the first"
    if last.completed_at is None:
        return None
    ended = datetime.fromisoformat(last.completed_at)
    # Without this, a review that changes a skill would be the reason for the next.
    if not ctx.skill("status-report").had_activity(ended):
        return None
    if changed:
        return "the structure has changed"
    return "work since the last" if (ctx.now - ended).total_seconds() >= options.review_after else None
