"""`arc prompt`."""

import sys

import click

from arc.app import App
from arc.cli.common import json_option, task_argument, with_app
from arc.cli.output import say, say_json
from arc.run import prompt
from arc.run.choice import likely
from arc.tasks import lifecycle
from arc.text import estimate_tokens


@click.command("prompt")
@task_argument
@json_option
@with_app
def command(app: App, task_id: int, as_json: bool) -> None:
    """Print the exact prompt for a task, and on stderr the tokens of each part.

    \b
    Example:
      arc prompt 12
    """
    task = lifecycle.get(app, task_id)
    choice = likely(app, task)
    window = choice.window(app, task)
    built = prompt.build(app, task, context_tokens=window.tokens, compact=window.compact)
    total = estimate_tokens(built.text)
    if as_json:
        say_json({"prompt": built.text, "parts": built.sizes(), "tokens": total, "budget": built.budget})
        return
    (say if sys.stdout.isatty() else print)(built.text)
    for part in built.sizes():
        say(
            f"{part['tokens']:>7}  {part['part']}"
            + (f" ({part['tokens_cut']} cut)" if part["tokens_cut"] else ""),
            err=True,
        )
    say(f"{total:>7}  tokens in all, estimated; the budget is {built.budget}", err=True)
