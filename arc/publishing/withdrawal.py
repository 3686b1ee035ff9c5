"""What `arc undo` must know and do when a task's work has been published."""

from arc.app import App
from arc.changes.reverts import UNDO_PREFIX
from arc.errors import ArcError
from arc.messages.outbox import OWN_KEYS
from arc.publishing import commands
from arc.publishing.delivery import refreshed
from arc.publishing.remote import Remote
from arc.store import changesets, outbox, publications
from arc.store.publications import RemoteBranch
from arc.store.tasks import Task


def require_not_merged(app: App, task: Task) -> None:
    """A squash leaves no trace of the task's commits in the base, so the forge is asked."""
    shas = _commits(app, task, "held", "committed")
    if not (shas and publications.branches(app.db, task.thread_id)):
        return
    try:
        remote = Remote(app, task.repo or "")
        holding = _holding(app, remote, task, shas)
        if remote.forge and remote.forge.token:
            holding = [refreshed(app, remote.forge, branch) for branch in holding]
        if holding:
            remote.fetch_base()
    except ArcError as error:
        raise ArcError(
            f"Nothing was undone, since it is unknown whether it has been merged. {error}"
        ) from error
    if merged := [branch.url for branch in holding if branch.state == "merged"]:
        raise ArcError(
            f"{merged[0]} is merged, and Arc never pushes to {remote.base}, so nothing was undone. Revert it "
            f'there, or `arc tasks reply {task.id} "Revert this"`.'
        )


def withdraw(app: App, task: Task) -> None:
    """Call in the undo's transaction: what is undone is no longer to be published."""
    if (own := publications.get(app.db, task.id)) and own.state != "done":
        publications.update(app.db, task.id, state="done", next_try=None, note="It was undone.")


def follow(app: App, task: Task) -> str | None:
    """Publish the revert, and say what became of that. Raises if the work is still on the remote."""
    shas = _commits(app, task, "undone")
    if not (shas and publications.branches(app.db, task.thread_id)):
        return None
    remote = Remote(app, task.repo or "")
    live = [each for each in _holding(app, remote, task, shas) if each.state in ("open", None)]
    if not live or _has_reverts(remote, live[-1].source, shas):
        return None
    branch, tip = live[-1], commands.tip(app, task)
    stays = f"Task #{task.id} is undone here, but its work is still in {branch.url or f'{branch.name} on the remote'}."
    if not (tip and remote.contains(tip, branch.source) and _has_reverts(remote, tip, shas)):
        raise ArcError(f"{stays} Close or revert it there.")
    subjects = remote.git.line("log", "--format=%s", f"{branch.source}..{tip}").split("\n")
    if not all(subject.startswith(UNDO_PREFIX) for subject in subjects):
        raise ArcError(
            f"{stays} `arc tasks publish {task.id}` takes it out, and publishes the later turns too."
        )
    try:
        return str(commands.publish(app, task.id, expected=tip)["message"])
    except ArcError as error:
        raise ArcError(f"{stays} {error}") from error


def _commits(app: App, task: Task, *states: str) -> list[str]:
    own = changesets.of_task(app.db, task.id) if task.repo else []
    return [each.sha for each in own if each.repository and each.sha and each.state in states]


def _holding(app: App, remote: Remote, task: Task, shas: list[str]) -> list[RemoteBranch]:
    """The remote's branches that got any of these commits, or what was made of them."""
    keys = [effect.key for effect in outbox.of_task(app.db, task.id) if effect.state != "unsent"]
    return [
        branch
        for branch in publications.branches(app.db, task.thread_id)
        if any(key.startswith(f"{OWN_KEYS}{branch.id}:push:") for key in keys)
        or any(remote.contains(branch.source, sha) for sha in shas)
    ]


def _has_reverts(remote: Remote, tip: str | None, shas: list[str]) -> bool:
    return tip is not None and all(
        remote.git.line(
            "rev-list", "-1", "--fixed-strings", f"--grep=This reverts commit {sha}", tip, f"^{sha}"
        )
        for sha in shas
    )
