"""`arc simulate`."""

from collections.abc import Callable
from typing import Any

import click

from arc import clock
from arc.app import App
from arc.cli.common import json_option, with_app
from arc.cli.output import local_time, money, say, say_json, table
from arc.errors import UsageError
from arc.settings.keys import read_number

MAX_DAYS = 92
MAX_TRIALS = 1000
LISTED_SOURCES = 30

Figures = dict[str, Any]


@click.command("simulate")
@click.option(
    "--days", type=click.IntRange(1, MAX_DAYS), default=7, metavar="N", help="From now. Default: 7."
)
@click.option(
    "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Compare with this setting changed."
)
@click.option("--assume-usd", metavar="USD", help="What a task costs, for a home with no history.")
@click.option(
    "--trials",
    type=click.IntRange(1, MAX_TRIALS),
    metavar="N",
    help="How many futures to play. Default: 19, or fewer for a busy home.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Another gives other futures. Default: 0.")
@json_option
@with_app
def command(
    app: App,
    days: int,
    changes: tuple[str, ...],
    assume_usd: str | None,
    trials: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Forecast tasks, cost and waits, with no model call and no change to the home.

    \b
    Example:
      arc simulate --days 7
      arc simulate --set budget.daily_usd=5 --set sensors.inbox.every=1h
    """
    from arc.simulation.forecast import forecast

    try:
        usd = None if assume_usd is None else read_number(assume_usd.strip().removeprefix("$"))
    except UsageError as error:
        raise UsageError(f"--assume-usd: {error}") from None
    result = forecast(app, days, changes, trials=trials, seed=seed, assumed_usd=usd)
    if as_json:
        say_json(result)
        return
    say(
        f"Forecast from {local_time(app, result['start'])} to {local_time(app, result['end'])} ({result['timezone']})"
    )
    if result["trials"] > 1:
        say(f"Means of {result['trials']} trials; in brackets, their {result['range_chance']:.0%} range.")
    changed = result["changed"]
    _show(result, "With today's settings:" if changed else None)
    if changed:
        _show(changed, f"With {', '.join(f'{key}={value}' for key, value in changed['set'].items())}:")
        say()
        _compare(result, changed)
    notes = [
        *result["notes"],
        *(f"With the change: {n}" for n in (changed or result)["notes"] if n not in result["notes"]),
    ]
    if notes:
        say("".join(f"\nnote: {note}" for note in notes))


def _show(result: Figures, title: str | None) -> None:
    say(f"\n{title}" if title else "")
    total = result["total"]

    def budget(day: Figures) -> str:
        if not day["budget_spent_at"]:
            return ""
        return f"spent at {day['budget_spent_local']} ({day['budget_chance']:.0%} of trials)"

    rows = [(day["day"], _amount(day["tasks"]), _cost(day), budget(day)) for day in result["days"]]
    table(
        ("DAY", "TASKS", "COST", "BUDGET"), [*rows, ("total", _amount(total["tasks"]), _cost(total), "")], ""
    )
    say()
    busy = [each for each in result["sources"] if each["wait_seconds"] or each["queued"]["mean"]]
    cells = [
        (
            each["name"],
            _amount(each["tasks"]),
            _cost(each),
            _wait(each, "median"),
            _wait(each, "longest"),
            _basis(each),
        )
        for each in busy[:LISTED_SOURCES]
    ]
    table(("SOURCE", "TASKS", "COST", "WAIT", "LONGEST", "FROM"), cells, "No task is foreseen.")
    if len(busy) > LISTED_SOURCES:
        say(f"and {len(busy) - LISTED_SOURCES:,} more sources, which --json lists")
    if busy:
        say()
        for name, show in _LINES[2:]:
            if (text := show(result)) != "0":
                say(f"{name}: {text}")


def _compare(today: Figures, changed: Figures) -> None:
    rows = [(name, show(today), show(changed)) for name, show in _LINES]
    table(("", "TODAY", "CHANGED"), [row for row in rows if row[1:] != ("0", "0")], "")


def _amount(figure: Figures, write: Callable[[float], str] = lambda n: f"{n:,.1f}".removesuffix(".0")) -> str:
    mean, low, high = (write(figure[name]) for name in ("mean", "low", "high"))
    return mean if low == high else f"{mean} ({low}-{high})"


def _cost(figures: Figures) -> str:
    known = _amount(figures["known_usd"], money)
    if figures["cost_usd"] is not None:
        return known
    return f"{known} + unknown" if figures["known_usd"]["mean"] else "unknown"


def _wait(figures: Figures, which: str) -> str:
    return clock.format_duration(figures["wait_seconds"][which]) if figures["wait_seconds"] else "-"


def _basis(source: Figures) -> str:
    return str(source["arrivals_from"]).replace("none", "queue")


def _binding(result: Figures) -> str:
    bound = [day for day in result["days"] if day["budget_chance"]]
    if not bound:
        return "never" if result["total"]["cost_usd"] else "unknown"
    expected = f"{sum(day['budget_chance'] for day in bound):.1f}".removesuffix(".0")
    return f"on {expected} of {len(result['days'])} days, from {bound[0]['day']}"


_LINES: list[tuple[str, Callable[[Figures], str]]] = [
    ("tasks", lambda result: _amount(result["total"]["tasks"])),
    ("cost", lambda result: _cost(result["total"])),
    (
        "wait (median, 95%, longest)",
        lambda r: ", ".join(_wait(r["total"], n) for n in ("median", "p95", "longest")),
    ),
    ("daily budget binds", _binding),
    ("stopped by budget.task_usd", lambda result: _amount(result["total"]["capped"])),
    ("expired unstarted", lambda result: _amount(result["total"]["expired"])),
    ("still queued at the end", lambda result: _amount(result["total"]["waiting"])),
    ("held back by [limits] at the end", lambda result: _amount(result["total"]["held"])),
]
