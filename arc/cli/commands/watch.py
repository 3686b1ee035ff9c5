"""`arc watch`: try the loop watch on recorded runs."""

import json
from pathlib import Path
from typing import Any

import click

from arc.errors import UsageError
from arc.text import printable, read_text
from arc.watch.replay import replay

MAX_FILE_BYTES = 256 * 2**20


@click.group("watch")
def command() -> None:
    """Try the loop watch on recorded runs.

    \b
    Example:
      arc watch replay run.jsonl
    """


@command.command("replay")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
def replay_files(files: tuple[str, ...], as_json: bool) -> None:
    """Show where the loop watch would halt each recorded run.

    A FILE has one tool call a line, as JSON with tool, input, ok and output.

    \b
    Example:
      arc watch replay runs/*.jsonl --json
    """
    reports = [_report(file) for file in files]
    if as_json:
        click.echo(json.dumps(reports, indent=2))
        return
    for report in reports:
        verdict = (
            "halted at step {halted_at} of {steps}: {reason}"
            if report["reason"]
            else "not halted, steps: {steps}"
        )
        click.echo(printable(f"{report['file']}: {verdict.format_map(report)}"))


def _report(file: str) -> dict[str, Any]:
    lines = read_text(Path(file), MAX_FILE_BYTES).split("\n")
    try:
        steps, halted_at, halt = replay(lines)
    except UsageError as error:
        raise UsageError(f"{printable(file)}, {error}") from None
    return {
        "file": file,
        "steps": steps,
        "halted_at": halted_at,
        "reason": halt.reason if halt else None,
        "rule": halt.rule if halt else None,
        "evidence": halt.evidence if halt else [],
    }
