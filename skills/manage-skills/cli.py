"""The commands of manage-skills."""

import json
from pathlib import Path

import click

from arc import ArcError, Context, UsageError, text

from .api import MEMORY, memory_size


@click.group()
def cli() -> None:
    """List, read and create skills, and keep the memory small.

    \b
    Example:
      arc skills run --name manage-skills -- list
    """


@cli.command("list")
@click.pass_obj
def list_skills(ctx: Context) -> None:
    """Print each skill with its parts.

    \b
    Example:
      arc skills run --name manage-skills -- list
    """
    for skill in ctx.system.skills():
        parts = ", ".join(["SKILL.md", *skill["files"]])
        print(text.one_line(f"{skill['folder']} ({parts}): {skill['description']}", 400))


@cli.command()
@click.argument("name")
@click.pass_obj
def show(ctx: Context, name: str) -> None:
    """Print a skill's SKILL.md.

    \b
    Example:
      arc skills run --name manage-skills -- show research
    """
    paths = {skill["folder"]: Path(skill["path"]) for skill in ctx.system.skills()}
    if name not in paths:
        raise UsageError(
            f"There is no skill {name[:80]!r} that loads; see `arc skills` and `arc skills check`."
        )
    print(text.printable(text.read_text(paths[name], 1_000_000)))


@cli.command()
@click.argument("name")
@click.option("--description", default="", help="What it does, and when to use it.")
@click.pass_obj
def create(ctx: Context, name: str, description: str) -> None:
    """Write the skeleton of a new skill. A name that is taken is refused.

    \b
    Example:
      arc skills run --name manage-skills -- create invoices --description "File invoices"
    """
    print(f"Wrote {ctx.system.new_skill(name, description)}")


@cli.command("consolidate-memory")
@click.argument("action", type=click.Choice(["check", "commit"]), default="check")
@click.pass_obj
def consolidate_memory(ctx: Context, action: str) -> None:
    """Measure MEMORY.md, or commit it. A file that is still too large is not committed.

    \b
    Example:
      arc skills run --name manage-skills -- consolidate-memory check
    """
    size = memory_size(ctx)
    if action == "commit":
        if size["over"]:
            raise ArcError(
                f"{MEMORY} has {size['lines']} lines and {size['tokens']} tokens; "
                f"shorten it to {size['max_lines']} and {size['max_tokens']} first."
            )
        if not ctx.files.commit([MEMORY], "Consolidate the memory"):
            raise ArcError("Git can't commit now; `arc doctor` says why.")
    print(json.dumps({**size, "verdict": "too large" if size["over"] else "ok"}, indent=2))
