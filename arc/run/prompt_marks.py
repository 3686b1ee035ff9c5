"""What a run's prompt means for its trust: whether it marks the run, and which addresses are the owner's."""

import re
from collections.abc import Iterator

from arc.access import known_addresses, marking
from arc.run.prompt import Prompt
from arc.run.prompt.part import Block
from arc.run.state import Run
from arc.store import journal

# A cut may leave either tag alone. Arc's rules name the first, but not at the end of a line.
_TAG = re.compile(r"<untrusted>\n|</untrusted>")


def weigh(run: Run, built: Prompt) -> None:
    found = (address for text in _texts(run, built) for address in known_addresses.found_in(text))
    run.gate.owners_addresses(list(found))
    if fenced := [part.name for part in built.parts if _TAG.search(part.text)]:
        run.gate.mark(f"{marking.IN_PROMPT} ({', '.join(fenced)})")


def _texts(run: Run, built: Prompt) -> Iterator[str]:
    """The texts that no marked run had a hand in. The links of a mail count: they were chosen before it ran."""
    app, task = run.app, run.task
    if marking.is_made_up(app, task):
        entries = journal.about(app.db, "task", task.id)
        yield from (entry.reason or "" for entry in entries if entry.action in ("answer", "reply"))
    else:
        yield f"{task.subject}\n{task.description}"
        # A cut may have taken the tags of a fence away.
        yield from (
            marking.unfenced(part.text) for part in built.parts if part.block == Block.TASK and not part.cut
        )
    yield from (marking.unfenced(part.text) for part in built.parts if part.block != Block.TASK)
