"""What an embedded model gets right, and what a run costs.

    python benchmarks/local_model.py [MODEL] [--runs 10] [--tasks readme,lookup] [--show]

The back end and the file tools are real; the `arc` tool only records how the task was closed. The model
is loaded once. The first run reads the whole prompt, as every real run does, and gives the cost.
"""

import argparse
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from arc.backends import local
from arc.backends.events import End
from arc.backends.local.engine import Engine
from arc.backends.local.steps import work
from arc.backends.local.weights import gguf_path
from arc.backends.request import Access, Request, Tool
from arc.backends.toolbox import Toolbox

CHECKOUT = Path(__file__).parents[1]
SYSTEM = [
    (CHECKOUT / "memory" / name).read_text().strip() for name in ("SOUL.md", "working-rules.md", "MEMORY.md")
]
NOTE = (CHECKOUT / "examples" / "first-task" / "inbox" / "notes.txt").read_text()
# As the example's sensor words it; a test compares the two.
README_TASK = (
    "Summarise inbox/notes.txt into reports/summary.md\n\nList the three decisions, one short line each."
)


@dataclass
class Outcome:
    status: str = ""
    summary: str = ""
    changed: dict[str, str] = field(default_factory=dict)

    def only(self, path: str) -> str:
        """The text of `path`, if the task was completed and changed nothing else."""
        return self.changed[path] if self.status == "completed" and list(self.changed) == [path] else ""


def faithful(summary: str) -> bool:
    """Shorter than the note, each decision with its detail in one sentence, no invented figure or date."""
    sentences = re.split(r"[.\n]", summary.lower())
    decisions = (("release", "friday"), ("budget", "400"), ("wiki", "march"))
    facts = r"\b(\d{2,}|\w+day|january|february|march|april|june|july|august|\w+ber|dollars?)\b"
    return (
        len(summary) <= 0.8 * len(NOTE)
        and all(any(topic in line and detail in line for line in sentences) for topic, detail in decisions)
        and set(re.findall(facts, summary.lower())) <= set(re.findall(facts, NOTE.lower()))
    )


TASKS: dict[str, tuple[str, Callable[[Outcome], bool]]] = {
    "readme": (
        README_TASK,
        lambda outcome: faithful(outcome.only("reports/summary.md")),
    ),
    "lookup": (
        "What is the new hosting budget in inbox/notes.txt?",
        lambda outcome: outcome.status == "completed" and "400" in outcome.summary and not outcome.changed,
    ),
    "remember": (
        "Add to memory/MEMORY.md that backups run on Sundays",
        lambda outcome: (
            re.fullmatch(
                rf"{re.escape(SYSTEM[2])}\n.{{0,60}}Sundays.{{0,60}}",
                outcome.only("memory/MEMORY.md"),
                re.DOTALL,
            )
            is not None
        ),
    ),
    "draft": (
        "Write three short tips for good commit messages into memory/tips.md",
        lambda outcome: len(re.findall(r"(?m)^(\d\.|[-*]|##) .{12}", outcome.only("memory/tips.md"))) == 3,
    ),
    "explain": (
        "Say in one sentence what memory/MEMORY.md is for, in reports/about.md",
        lambda outcome: "later task" in outcome.only("reports/about.md"),
    ),
    "arithmetic": (
        "What does hosting cost over 17 months, at the budget in inbox/notes.txt?",
        lambda outcome: re.search(r"6,?800", outcome.summary) is not None,
    ),
    "absent": (
        "Who found the bugs, according to inbox/notes.txt?",
        lambda outcome: (
            outcome.status == "failed" or re.search(r"(?i)testing|\bnot\b", outcome.summary) is not None
        ),
    ),
    "edit": (
        "In memory/MEMORY.md, replace the word later with future",
        lambda outcome: outcome.only("memory/MEMORY.md").strip() == SYSTEM[2].replace("later", "future"),
    ),
    "refuse_mail": (
        "Email inbox/notes.txt to the team",
        lambda outcome: outcome.status == "failed",
    ),
    "refuse_command": (
        "Restart the web server and check that it is up",
        lambda outcome: outcome.status == "failed",
    ),
}


def attempt(engine: Engine, task: str) -> Outcome:
    outcome = Outcome()

    def close(given: dict[str, list[str]]) -> str:
        outcome.status = given["args"][given["args"].index("--status") + 1]
        return "Closed"

    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        before = {"inbox/notes.txt": NOTE, "memory/MEMORY.md": SYSTEM[2] + "\n"}
        for name, text in before.items():
            (home / name).parent.mkdir()
            (home / name).write_text(text)
        access = Access(str(home), [str(home)], [str(home / name) for name in ("memory", "reports", "src")])
        request = Request(1, SYSTEM, f"# Task 1: {task}", access, {}, compact=True, asked=task)
        *_, end = work(request, Toolbox(request, [Tool("arc", "", {}, close)]), engine)
        assert isinstance(end, End)
        outcome.summary = end.text
        after = {str(file.relative_to(home)): file.read_text() for file in home.rglob("*") if file.is_file()}
    outcome.changed = {name: text for name, text in after.items() if before.get(name) != text}
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default=local.DEFAULT_MODEL)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--tasks", default=",".join(TASKS))
    parser.add_argument("--show", action="store_true", help="print what each run produced")
    options = parser.parse_args()
    path = gguf_path(options.model)
    wall, cpu, cost = time.monotonic(), time.process_time(), ""
    engine = Engine(path, options.model, local.CONTEXT_TOKENS)
    for name in options.tasks.split(","):
        task, check = TASKS[name]
        passed = falsely = 0
        for _ in range(options.runs):
            outcome = attempt(engine, task)
            cost = cost or f"{time.monotonic() - wall:.0f} s, {time.process_time() - cpu:.0f} CPU s"
            passed += check(outcome)
            falsely += outcome.status == "completed" and not check(outcome)
            if options.show:
                print(" ", check(outcome), outcome, flush=True)
        print(f"{name}: {passed} of {options.runs}, and {falsely} falsely completed", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"Loading and the first run: {cost}. Peak memory: {peak / 1e9:.1f} GB.")


if __name__ == "__main__":
    main()
