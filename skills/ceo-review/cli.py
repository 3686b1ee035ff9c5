"""The commands of a review. They enforce its rules, and record what it really did."""

from typing import Any

import click

from arc import ArcError, Context, DeniedError, NewTask, UsageError, text

from .api import ASSESSMENT, KIND, PREFIX

MAX_NEW_TASKS = 3


@click.group()
def cli() -> None:
    """Review a watch report: in a review task its own, and for the owner the newest.

    \b
    Example:
      arc skills run --name ceo-review -- show
    """


@cli.command()
@click.pass_obj
def show(ctx: Context) -> None:
    """Print the report.

    \b
    Example:
      arc skills run --name ceo-review -- show
    """
    content = _report(ctx).plain()
    print(text.fence(content) if ctx.task else content)


@cli.command()
@click.option("--id", "task_id", type=int, required=True)
@click.option("--priority", type=click.IntRange(1, 10), required=True, help="1 runs first.")
@click.option("--reason", required=True)
@click.pass_obj
def prioritise(ctx: Context, task_id: int, priority: int, reason: str) -> None:
    """Change the priority of a task that waits.

    \b
    Example:
      arc skills run --name ceo-review -- prioritise --id 12 --priority 2 --reason "It is late"
    """
    with ctx.memory.transaction():
        report, before = _unreviewed(ctx), ctx.queue.get(task_id).priority
        ctx.queue.update(task_id, priority=priority)
        _note(ctx, f"adjusted:{report.name}", f"#{task_id}: priority {before} to {priority}. {reason}")


@cli.command()
@click.option("--id", "task_id", type=int, required=True)
@click.option("--reason", required=True)
@click.pass_obj
def cancel(ctx: Context, task_id: int, reason: str) -> None:
    """Cancel a task that waits. It is closed as cancelled, never as completed.

    \b
    Example:
      arc skills run --name ceo-review -- cancel --id 12 --reason "No longer needed"
    """
    with ctx.memory.transaction():
        report = _unreviewed(ctx)
        ctx.queue.cancel(task_id, f"Cancelled by the CEO review: {reason}")
        _note(ctx, f"adjusted:{report.name}", f"#{task_id}: cancelled. {reason}")


@cli.command()
@click.option("--subject", required=True)
@click.option("--description", default="")
@click.option("--priority", type=click.IntRange(1, 10), default=5)
@click.option("--skills", default="", help="Names, with commas between them.")
@click.pass_obj
def add(ctx: Context, subject: str, description: str, priority: int, skills: str) -> None:
    """Queue a task. A review may add three.

    \b
    Example:
      arc skills run --name ceo-review -- add --subject "Fix the export" --priority 3
    """
    with ctx.memory.transaction():
        report = _unreviewed(ctx)
        if len(_added(ctx, report)) >= MAX_NEW_TASKS:
            raise DeniedError(f"A review may add {MAX_NEW_TASKS} tasks, and has. Put the rest under --focus.")
        task = ctx.add_task(NewTask(subject, description=description, priority=priority, skills=skills))
        _note(ctx, f"added:{report.name}", f"#{task.id} {task.subject}")


@cli.command()
@click.option("--assessment", required=True, help="Is the work on course, and what shows it?")
@click.option("--research", default="", help="What the period's research changes.")
@click.option("--focus", required=True, help="What the next watch should put first.")
@click.option("--horizon", required=True, help="What should be true in 24 hours.")
@click.pass_obj
def submit(ctx: Context, assessment: str, research: str, focus: str, horizon: str) -> None:
    """Add the review to the report, once. The changes to the queue are listed for you.

    \b
    Example:
      arc skills run --name ceo-review -- submit --assessment "On track" \\
        --focus "The export" --horizon "Release on Friday"
    """
    for flag, value in (("--assessment", assessment), ("--focus", focus), ("--horizon", horizon)):
        if not value.strip():
            raise UsageError(f"{flag} is empty; a review needs it.")
    reports = ctx.skill("status-report")
    with ctx.memory.transaction():
        report = _unreviewed(ctx)
        sections = {
            ASSESSMENT: assessment,
            "CEO review: Research insights": research,
            "CEO review: Queue adjustments": "\n".join(ctx.memory.get(f"adjusted:{report.name}", [])),
            "CEO review: New tasks created": "\n".join(_added(ctx, report)),
            "CEO review: Next watch focus": focus,
            "CEO review: 24-hour horizon": horizon,
        }
        reports.amend(report.name, sections)
        for key in ("adjusted", "added"):
            ctx.memory.delete(f"{key}:{report.name}")
    reports.settle()
    print(f"The review is in reports/{report.name}")


def _report(ctx: Context) -> Any:
    reports, task = ctx.skill("status-report").reports(KIND), ctx.task
    if task:
        reports = [
            report for report in reports if task.sensor == ctx.name and task.source == PREFIX + report.name
        ]
        if not reports:
            raise DeniedError(f"Task #{task.id} is not a review that the ceo-review sensor queued.")
    if not reports:
        raise ArcError(
            "There is no watch report yet; `arc sensors run status-report` makes one after some work."
        )
    return reports[-1]


def _unreviewed(ctx: Context) -> Any:
    report = _report(ctx)
    if ASSESSMENT in report.sections:
        raise ArcError(f"The review of {report.name} has been submitted, and stays as it is.")
    return report


def _added(ctx: Context, report: Any) -> list[str]:
    """In a run, also what `arc tasks add` has added."""
    if task := ctx.task:
        return [f"#{child.id} {child.subject}" for child in ctx.queue.children(task.id)]
    return list(ctx.memory.get(f"added:{report.name}", []))


def _note(ctx: Context, key: str, line: str) -> None:
    line = text.one_line(line, 500)
    ctx.memory.set(key, [*ctx.memory.get(key, []), line])
    print(line)
