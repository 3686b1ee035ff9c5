"""Queues a consolidation when the long-term memory has grown too large."""

from datetime import datetime

from arc import Context, NewTask, sensor

from .api import MEMORY, Options, memory_size

SOURCE = "sensor:consolidate-memory"
# Growth by this factor is a new reason to try, even soon after an attempt that fell short.
GROWTH = 1.25


@sensor(every="6h")
def check(ctx: Context) -> NewTask | None:
    size = memory_size(ctx)
    if not size["over"]:
        ctx.state.clear()
        return None
    if _was_tried(ctx, size["tokens"]):
        return None
    ctx.state["tokens"] = size["tokens"]
    unit = "lines" if size["lines"] > size["max_lines"] else "tokens"
    return NewTask(
        f"Consolidate MEMORY.md ({size[unit]} {unit}, threshold {size[f'max_{unit}']})",
        description=f"Rewrite {MEMORY} in at most {size['max_lines']} lines and {size['max_tokens']} tokens. "
        f"It has {size['lines']} lines and about {size['tokens']} tokens.",
        source=SOURCE,
        priority=7,
        skills=["manage-skills"],
    )


def _was_tried(ctx: Context, tokens: int) -> bool:
    last = ctx.queue.latest(SOURCE)
    if last is None or last.completed_at is None:
        return last is not None
    waited = (ctx.now - datetime.fromisoformat(last.completed_at)).total_seconds()
    return bool(tokens < ctx.state.get("tokens", 0) * GROWTH and waited < ctx.options(Options).retry_after)
