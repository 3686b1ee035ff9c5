"""Running a task's `--script`, or another shell command of a run, with no model."""

from arc.access import confinement
from arc.run.child import Child
from arc.run.state import Ending, Run
from arc.run.transcripts import Output
from arc.shell import describe_exit
from arc.store.outcomes import Outcome
from arc.text import keep_ends

KEPT_BYTES = 20_000
# Output goes to the transcript by whole lines, so that a secret is never split past the mask.
LONGEST_LINE_BYTES = 1_000_000
# The outcomes of a command that failed by itself, and was not stopped from outside.
FAILED = (Outcome.ERROR, Outcome.CUT_OFF)


def run_script(run: Run) -> Ending:
    if run.task.sandboxed:
        prefix = confinement.sandbox_words(run.app, run.task, run.environment)
    else:
        prefix = confinement.guard_words(run.app, run.task)
    ending = follow(run, [*prefix, "/bin/sh", "-c", run.task.script or ""])
    if ending.outcome == Outcome.FINISHED:
        return ending._replace(text=ending.text or "The script exited with 0.")
    # Unlike a model's run, a script that hung is not tried again: nobody would look at what it had done.
    if ending.outcome in FAILED:
        return Ending(Outcome.ERROR, f"The script failed. {ending.text}")
    return ending


def follow(run: Run, words: list[str]) -> Ending:
    """Run a command as a process of the run, with its output in the transcript."""
    unfinished, kept, ending = b"", "", None
    with Child(run, words, run.environment) as child:
        for data in child.output():
            lines, _, unfinished = (unfinished + data).rpartition(b"\n")
            if len(unfinished) > LONGEST_LINE_BYTES:
                lines, unfinished = lines + unfinished, b""
            kept = _keep(run, kept, lines)
            if ending := child.guard():
                break
    output = keep_ends(_keep(run, kept, unfinished).strip(), 4000)
    if ending:
        return ending._replace(evidence=tuple(output.splitlines()[-5:]))
    if child.process.returncode:
        verdict = f"It {describe_exit(child.process.returncode)}"
        return Ending(Outcome.ERROR, f"{verdict}: {output}" if output else f"{verdict}.")
    return Ending(Outcome.FINISHED, output)


def _keep(run: Run, kept: str, lines: bytes) -> str:
    if not lines:
        return kept
    masked = run.note(Output(lines.decode(errors="replace")))
    return f"{kept}{masked.text}\n"[-KEPT_BYTES:]
