"""Showing sensors' results and runs as they happen."""

import sys
from typing import TYPE_CHECKING, Any

import click

from arc import clock
from arc.app import App
from arc.cli import output
from arc.cli.output import money, say
from arc.store import changesets, journal
from arc.text import one_line

if TYPE_CHECKING:
    from arc.dispatch.tick import Dispatched
    from arc.run.state import Done, Shown
    from arc.sensors.results import Result

_BAR_CELLS = 20


class Live:
    """A terminal sees every step. A log gets a line at each end of a run, and news of a download."""

    def __init__(self, app: App, *, quiet: bool = False) -> None:
        self._app, self._quiet = app, quiet
        self._redrawing = False
        self._last_note: tuple[str, int | None] = "", None

    def __call__(self, record: "Shown") -> None:
        try:
            if not self._quiet:
                self._show(record)
        except OSError:
            # A closed terminal must not end the run.
            self._quiet = True

    def _show(self, record: "Shown") -> None:
        from arc.backends.events import Pulse, ToolResult
        from arc.run.state import Done, Started
        from arc.run.transcripts import describe

        width = output.width()
        if self._redrawing:
            click.echo("\r\x1b[K", nl=False, color=True)
            self._redrawing = False
        if isinstance(record, Started):
            how = f"{record.cycle.backend} {record.cycle.model or ''}".strip()
            say(f"Running task #{record.task.id} ({how}): {one_line(record.task.subject)}")
        elif isinstance(record, Done):
            _show_done(self._app, record)
        elif isinstance(record, Pulse):
            self._show_note(one_line(record.note, 300), record.percent, width)
        elif width and (line := describe(record, max(width - 2, 20))):
            say(output.fit(f"  {line}", width), colour="dim" if isinstance(record, ToolResult) else None)

    def _show_note(self, note: str, percent: int | None, width: int | None) -> None:
        line, quarter = f"  {note}", None
        if percent is not None:
            line += f" [{'#' * (percent * _BAR_CELLS // 100):.<{_BAR_CELLS}}] {percent}%"
            quarter = percent // 25
        if percent is not None and width:
            click.echo(output.fit(line, width - 1), nl=False)
            sys.stdout.flush()
            self._redrawing = True
        elif (note, quarter) != self._last_note:
            # A log hears of each quarter.
            say(line)
            self._last_note = note, quarter


def _show_done(app: App, done: "Done") -> None:
    task, cycle = done.task, done.cycle
    status = "is pending again" if task.status == "pending" else task.status.replace("review", "is in review")
    summary = (
        journal.about(app.db, "task", task.id)[-1].reason if task.status == "pending" else task.result_summary
    )
    say(
        f"Task #{task.id} {status}: {one_line(summary or '', 1000)}", colour="red" if done.failed else "green"
    )
    if cycle.backend != "script":
        tokens = f"{cycle.tokens_in:,} tokens in, {cycle.tokens_out:,} out"
        cost = money(cycle.to_json()["cost_usd"]) + (" (notional)" if cycle.notional_usd else "")
        say(f"  {cycle.steps} steps in {clock.format_duration(cycle.seconds)}; {tokens}; cost {cost}")
    for each in changesets.of_task(app.db, task.id):
        where = {
            "committed": f"Committed {(each.sha or '')[:7]}",
            "held": f"Held on {each.branch}",
            "owed": "Not yet in git",
        }
        if each.cycle_id == cycle.id and each.state in where:
            say(f"  {where[each.state]}: {one_line(', '.join(each.paths))}")
        if each.cycle_id == cycle.id and each.note:
            say(f"  {each.note}", colour="yellow")


def show_sensing(results: "list[Result]") -> None:
    for result in results:
        if result.result == "failed":
            say(f"Sensor {result.name} failed: {result.error}", err=True, colour="red")
        elif result.queued or result.held:
            queued = ", ".join(f"#{task_id}" for task_id in result.queued) or "nothing"
            say(
                f"Sensor {result.name} queued {queued}"
                + (f"; {result.held} more wait" if result.held else "")
            )


def conclude(dispatched: "Dispatched", *, as_json: bool) -> int:
    """Show what recovery found, and return the exit code."""
    for task in () if as_json else dispatched.recovered:
        say(f"Recovered after a crash: task #{task.id} is {task.status}.", colour="yellow")
    return int(dispatched.interrupted or any(done.failed for done in dispatched.runs))


def dispatch_json(dispatched: "Dispatched") -> dict[str, Any]:
    runs = [{**done.task.to_json(), "cycle": done.cycle.to_json()} for done in dispatched.runs]
    return {
        "tasks": runs,
        "recovered": [task.id for task in dispatched.recovered],
        "locked_out": dispatched.locked_out,
    }
