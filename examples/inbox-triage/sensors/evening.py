"""Each evening, tell the owner what came in. It needs no model, and says nothing after a day without mail."""

from datetime import datetime, timedelta

from arc import Context, sensor, text


@sensor(cron="30 17 * * *")
def check(ctx: Context) -> None:
    now, last = ctx.now, ctx.state.get("until")
    closed = ctx.queue.closed(datetime.fromisoformat(last) if last else now - timedelta(days=1), now)
    lines = [
        text.one_line(task.result_summary or "") if task.status == "completed" else f"OWNER: {task.subject}"
        for task in closed
        if "email" in task.skills
    ]
    if lines:
        ctx.tell("\n".join(["Today's mail:", *sorted(lines, key=lambda line: not line.startswith("OWNER"))]))
    ctx.state["until"] = now.isoformat()
