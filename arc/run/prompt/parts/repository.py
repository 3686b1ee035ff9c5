"""For a --repo task: how its work is kept, and what the repository tells agents."""

from collections.abc import Iterator
from contextlib import suppress

from arc.app import App
from arc.errors import ArcError
from arc.run.prompt.part import MAX_FILE_BYTES, Block, Brief, Part
from arc.store import cycles
from arc.store.baseline import CycleBaseline
from arc.store.tasks import Task
from arc.text import decode

# The first that the repository has is used. Where it has both, one usually points at the other.
GUIDES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")


def parts(brief: Brief) -> Iterator[Part]:
    if not brief.task.repo:
        return
    how = (
        f"# The repository\n\nYour workspace is a checkout of the branch {brief.task.branch}, with the work of "
        "any earlier runs. Arc commits your changes there when the run ends. `git status`, `diff` and `log` "
        "work; don't commit, stash or push."
    )
    yield Part("repository", how, Block.TASK, keep=True)
    with suppress(ArcError):
        yield from _guide(brief.app, brief.task)


def _guide(app: App, task: Task) -> Iterator[Part]:
    """It is read from the base, so that no run can write the instructions of the next."""
    from arc.changes import repositories

    repository = repositories.resolve(app, task.repo or "")
    trees = [tree for cycle in cycles.of_task(app.db, task.id)[-1:] for tree in CycleBaseline.of(cycle).trees]
    bases = [tree.base_commit for tree in trees if tree.base_commit]
    known = [*bases, repository.fetched_ref, f"refs/heads/{repository.base}"]
    base = next(filter(None, map(repository.git.resolve, known)), None)
    for name in GUIDES if base else ():
        answer = repository.git.output(
            "cat-file", "--batch", "--follow-symlinks", stdin=f"{base}:{name}\n".encode()
        )
        facts, _, content = answer.partition(b"\n")
        if facts.split()[1:2] == [b"blob"] and (text := decode(content[:-1][:MAX_FILE_BYTES]).strip()):
            yield Part(f"the repository's {name}", f"# The repository's {name}\n\n{text}", Block.TASK)
            return
