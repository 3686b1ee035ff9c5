"""Mails each finished report to the owner once, through the email skill and the outbox."""

import re
from html import escape
from typing import Any

from arc import ArcError, Context, NotConfigured, Table, UsageError, back_off, keys, sensor

FIRST_WAIT_SECONDS = 300
LONGEST_WAIT_SECONDS = 6 * 3600
NAMES = {"watch_report": "Watch Report", "overnight_brief": "Overnight Brief"}


def _read_colour(value: object) -> str:
    if not re.fullmatch(r"#(?:[0-9a-fA-F]{3}){1,2}", str(value)):
        raise UsageError(f'{str(value)[:40]!r} is not a colour like "#2f5d8a".')
    return str(value)


class Options(Table):
    to = keys.string("", "The owner's address.")
    agent_name = keys.string("Arc", "The first word of the subject.")
    accent = keys.Key("#2f5d8a", "The colour of the headings.", _read_colour)
    max_age = keys.duration("2d", "An older report is not mailed.")
    REQUIRED = ("to",)


class Postponed(ArcError):
    """Arc runs the sensor again no sooner than `retry_after` seconds from now."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def _needs(ctx: Context) -> None:
    ctx.options(Options)
    ctx.skill("email").options()


@sensor(every="1m", needs=_needs)
def check(ctx: Context) -> None:
    options, reports = ctx.options(Options), ctx.skill("status-report")
    reports.settle()
    ready = {report.name for report in reports.reports() if _is_ready(ctx, options, report)}
    # Read again: a review that ended meanwhile is not in the copy that was judged.
    for report in reports.reports() if ready else ():
        if report.name in ready:
            _mail(ctx, options, report)


def _key(report: Any) -> str:
    return f"report-email:{report.name}"


def _is_ready(ctx: Context, options: Options, report: Any) -> bool:
    if report.awaits or (ctx.now - report.made_at).total_seconds() > options.max_age:
        return False
    # A mail whose fate is unknown is the owner's to resolve, and the outbox has asked.
    return ctx.outcome(_key(report)) in (None, "unsent") and not ctx.skill("ceo-review").is_awaited(report)


def _mail(ctx: Context, options: Options, report: Any) -> None:
    subject = (
        f"{options.agent_name} {NAMES[report.kind]} {report.made_at.astimezone(ctx.zone):%Y-%m-%d %H:%M %Z}"
    )
    content = {"text": report.plain(), "html": _html(report, options.accent)}
    try:
        ctx.skill("email").send_mail(key=_key(report), to=options.to, subject=subject, **content)
    except NotConfigured:
        raise
    except (ArcError, OSError) as error:
        failures = ctx.memory.get("failures", 0)
        ctx.memory.set("failures", failures + 1)
        wait = back_off(failures, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
        wait = max(wait, getattr(error, "retry_after", None) or 0)
        raise Postponed(f"Can't mail {report.name}: {error}", wait) from error
    ctx.memory.delete("failures")


def _html(report: Any, accent: str) -> str:
    parts = [f'<h1 style="color:{accent};font-size:22px">{escape(report.title)}</h1>']
    for heading, lines in report.sections.items():
        parts.append(f'<h2 style="color:{accent};font-size:17px">{escape(heading)}</h2>')
        parts.append("<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>")
    style = "font:15px/1.5 system-ui,sans-serif;max-width:720px;margin:auto;padding:16px"
    return (
        f'<!doctype html>\n<html lang="en"><body style="{style}">\n' + "\n".join(parts) + "\n</body></html>\n"
    )
