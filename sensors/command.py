"""kind = "command": a task whenever a shell command's output differs from the last time."""

import difflib
import subprocess
import tempfile
from collections.abc import Iterator

from arc import ArcError, Context, NewTask, Table, keys, text

EVERY = "5m"
MAX_OUTPUT_BYTES = 1_000_000


class Options(Table):
    command = keys.string("", "Run by sh, in the home. It must exit with 0.")
    backlog = keys.flag(False, "Queue a task on the first run too, which otherwise only takes note.")

    REQUIRED = ("command",)


def check(ctx: Context, options: Options) -> Iterator[tuple[NewTask, dict[str, str]]]:
    output, before = _output(options.command), ctx.state.get("output")
    ctx.state["output"] = output
    if output == before or (before is None and not options.backlog):
        return
    ctx.state["changes"] = ctx.state.get("changes", 0) + 1
    lines = difflib.unified_diff(
        (before or "").splitlines(), output.splitlines(), "before", "now", lineterm=""
    )
    description = f"The output of `{options.command}` changed:\n\n" + text.keep_ends("\n".join(lines), 20_000)
    task = NewTask(
        f"The output of {ctx.name} changed", description=description, source=str(ctx.state["changes"])
    )
    yield task, {"output": text.keep_ends(output.strip(), 20_000)}


def _output(command: str) -> str:
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(["/bin/sh", "-c", command], stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        data = process.stdout.read(MAX_OUTPUT_BYTES + 1) if process.stdout else b""
        if len(data) > MAX_OUTPUT_BYTES:
            process.kill()
            raise ArcError(
                f"The command printed more than {MAX_OUTPUT_BYTES:,} bytes; filter or hash its output."
            )
        if process.wait() != 0:
            errors.seek(0)
            reason = text.decode(errors.read(500)).strip() or "add `|| true` if that is normal"
            raise ArcError(f"The command exited with {process.returncode}: {reason}")
    return text.decode(data)
