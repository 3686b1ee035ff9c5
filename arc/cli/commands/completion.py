"""`arc completion`."""

import os
import shlex
from pathlib import Path

import click

from arc.cli.common import json_option
from arc.cli.output import report
from arc.errors import UsageError

SHELLS = ("bash", "zsh", "fish")


@click.command("completion")
@click.argument("shell", type=click.Choice(SHELLS), required=False)
@click.option("--install", is_flag=True, help="Save the script, and have every new shell load it.")
@json_option
def command(shell: str | None, install: bool, as_json: bool) -> None:
    """Set up Tab completion, or print its script. The shell defaults to $SHELL.

    \b
    Example:
      arc completion --install
    """
    shell = shell or os.path.basename(os.environ.get("SHELL", ""))
    if shell not in SHELLS:
        raise UsageError(f"Name the shell, like `arc completion bash`; it is one of: {', '.join(SHELLS)}.")
    script = _script(shell)
    if install:
        files = list(map(str, _install(shell, script)))
        report(
            as_json, {"shell": shell, "files": files}, f"Set up in {' and '.join(files)}. Open a new shell."
        )
    else:
        report(as_json, {"shell": shell, "script": script}, script)


def _script(shell: str) -> str:
    from click import shell_completion

    kind = shell_completion.get_completion_class(shell)
    assert kind is not None
    script = kind(click.get_current_context().find_root().command, {}, "arc", "_ARC_COMPLETE").source()
    if shell == "zsh":
        first, _, rest = script.partition("\n")
        return f"{first}\n(( $+functions[compdef] )) || {{ autoload -Uz compinit && compinit }}\n{rest}"
    # Or fish would cut a description at its first comma.
    return script.replace('string split ","', 'string split --max 1 ","')


def _install(shell: str, script: str) -> list[Path]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    saved = config / ("fish/completions/arc.fish" if shell == "fish" else f"arc/completion.{shell}")
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.write_text(script)
    if shell == "fish":
        return [saved]
    start_up = Path((shell == "zsh" and os.environ.get("ZDOTDIR")) or Path.home(), f".{shell}rc")
    line = os.fsencode("if [ -f {0} ]; then . {0}; fi\n".format(shlex.quote(str(saved))))
    with start_up.open("ab+") as file:
        file.seek(0)
        if line not in file.read():
            file.write(b"\n" + line)
    return [saved, start_up]
