"""The command layer's reports, worded for a phone's screen."""

from arc.app import App
from arc.messages.chats import sender
from arc.store import tasks
from arc.tasks import commands
from arc.text import keep_ends, one_line

MOST_TASKS = 20


def _money(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"


def status(app: App) -> str:
    from arc.tasks.status import status

    now = status(app)
    counts = [f"{name}: {now[name]}" for name in ("pending", "active", "review", "blocked")]
    lines = [", ".join(counts), f"Cost today: {_money(now['cost_today_usd'])} of {_money(now['budget_usd'])}"]
    lines += [
        f"Running #{task.id}: {one_line(task.subject, 80)}" for task in tasks.in_status(app.db, "active", 10)
    ]
    if now["unpriced_tokens_today"]:
        lines[1] += f", plus an unknown amount for {now['unpriced_tokens_today']:,} tokens"
    if now["paused"]:
        lines.append(f"No model runs: {now['paused']}")
    lines += [f"Needs you: {one_line(each['text'], 300)}" for each in now["alerts"][:10]]
    return "\n".join([*lines, *(f"Warning: {each}" for each in now["warnings"])])


def open_tasks(app: App) -> str:
    found = commands.listing(app, "open", MOST_TASKS + 1)
    lines = [f"#{task.id} {task.status}: {one_line(task.subject, 80)}" for task in found[:MOST_TASKS]]
    if len(found) > MOST_TASKS:
        lines.append("There are more; `arc tasks` lists them.")
    return "\n".join(lines) or "No task is open."


def why(app: App, task_id: int) -> str:
    from arc.admin.why import why

    account = why(app, task_id)
    task, runs = account["task"], account["runs"]
    undone = ", and undone" if account["undone"] else ""
    lines = [f"Task #{task_id}: {one_line(task['subject'])}", f"It is {task['status']}{undone}."]
    lines.append(f"Queued by {account['queued_by']} (source {one_line(task['source'], 80)})")
    if account["waiting"]:
        lines.append(f"Waiting: {account['waiting']}")
    if task["result_summary"]:
        lines.append(f"Result: {keep_ends(task['result_summary'], 1500)}")
    for run in runs[-3:]:
        lines.append(
            f"Run on {run['model'] or run['backend']}: {run['outcome'] or 'running'}, {run['steps']} steps"
        )
    lines += [
        f"Changes, {each['state']}: {one_line(', '.join(each['paths']), 300)}" for each in account["changes"]
    ]
    for each in account["effects"]:
        if each["kind"] != sender.EFFECT_KIND:
            lines.append(f"{each['kind']} to {one_line(each['target'], 80)}: {each['state']}")
    lines += [f"Follow-up #{each['id']}: {each['status']}" for each in account["children"]]
    return "\n".join([*lines, f"Cost: {_money(task['cost_usd'])}"])


def costs(app: App) -> str:
    from arc.admin.costs import costs

    days = costs(app, "day", 7)
    lines = [
        f"{day['name']}: {_money(day['cost_usd'])}, {day['runs']} runs, {day['tokens']:,} tokens"
        for day in days
    ]
    return "\n".join(lines) or "No model ran in the last 7 days."


def undo(app: App, task_id: int) -> str:
    from arc.admin.undo import undo
    from arc.admin.undo_account import lines

    return "\n".join(lines(undo(app, task_id)))
