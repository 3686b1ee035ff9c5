"""The commands of failure-triage."""

import json
from typing import Any

import click

from arc import Context, Task, text

from . import patterns

SHOWN = 20
SEARCHED = 2000


@click.group()
def cli() -> None:
    """Find what failures have in common.

    \b
    Example:
      arc skills run --name failure-triage -- scan
    """


@cli.command()
@click.option("--hours", type=click.IntRange(1, 87600), help="How far back to look. Default: 24.")
@click.option("--threshold", type=click.IntRange(1), help="How many make a pattern. Default: 3.")
@click.option("--create-tasks", is_flag=True, help="Queue an investigation for each new pattern.")
@click.pass_obj
def scan(ctx: Context, hours: int | None, threshold: int | None, create_tasks: bool) -> None:
    """Print failed and blocked tasks in groups, largest first.

    \b
    Example:
      arc skills run --name failure-triage -- scan --hours 48
    """
    options, groups = ctx.options(patterns.Options), []
    threshold = threshold or options.threshold
    for each in patterns.scan(ctx, hours * 3600 if hours else options.window):
        due = create_tasks and len(each.fresh) >= threshold
        groups.append(
            {
                "class": each.name,
                "count": len(each.tasks),
                "recurring": len(each.tasks) >= threshold,
                "tasks": [task.id for task in each.tasks],
                "samples": [text.keep_ends(patterns.symptom(task), 500) for task in each.tasks[-3:]],
                "created_task": ctx.add_task(patterns.investigation(each)).id if due else None,
            }
        )
    print(json.dumps(groups, indent=2))


@cli.command()
@click.option("--pattern", required=True, help="A class, or text from a subject or summary.")
@click.pass_obj
def investigate(ctx: Context, pattern: str) -> None:
    """Print up to 20 failed or blocked tasks that match, newest first.

    \b
    Example:
      arc skills run --name failure-triage -- investigate --pattern timeout
    """
    tasks = ctx.queue.find("failed", SEARCHED) + ctx.queue.find("blocked", SEARCHED)
    found = sorted((task for task in tasks if _matches(task, pattern.casefold())), key=lambda task: -task.id)
    print(json.dumps([_brief(task) for task in found[:SHOWN]], indent=2))


def _matches(task: Task, pattern: str) -> bool:
    words = f"{task.subject}\n{task.result_summary or ''}".casefold()
    return pattern in words or pattern == patterns.classify(patterns.symptom(task))[0]


def _brief(task: Task) -> dict[str, Any]:
    names = ("id", "status", "subject", "source", "changed_at")
    summary = text.keep_ends(task.result_summary or "", 1000)
    return {**{name: getattr(task, name) for name in names}, "result_summary": summary}
