"""A task for each head commit of an open pull request that the agent has not reviewed."""

import time
from collections.abc import Iterator

from arc import Context, NewTask, sensor

from .api import connect, watched
from .github import GitHub, Item

# A long backlog is taken over several runs, well inside a sensor's timeout.
RUN_SECONDS = 20


@sensor(every="15m", needs=watched)
def check(ctx: Context) -> Iterator[NewTask]:
    repos, deadline = watched(ctx), time.monotonic() + RUN_SECONDS
    known = ctx.state["repos"] = {repo: ctx.state.get("repos", {}).get(repo, {}) for repo in repos}
    with connect(ctx) as github:
        for repo in sorted(repos, key=lambda repo: known[repo].get("checked", 0)):
            if time.monotonic() < deadline:
                yield from _unreviewed(github, repo, known[repo], deadline)
                known[repo]["checked"] = ctx.now.timestamp()


def _unreviewed(github: GitHub, repo: str, state: Item, deadline: float) -> Iterator[NewTask]:
    # By last update, so that any change alters the first page, whose ETag stands for all.
    order = {"state": "open", "sort": "updated", "direction": "desc"}
    pulls = list(github.items(f"repos/{repo}/pulls", state.setdefault("validators", {}), **order))
    if not pulls:
        return
    before, state["heads"] = set(state.get("heads", ())), []
    for pull in reversed(pulls):
        head = f"{pull['number']}@{pull['head']['sha']}"
        if head not in before:
            if time.monotonic() > deadline:
                state["validators"] = {}
                continue
            if not github.is_reviewable(pull):
                continue
            if not github.has_reviewed(repo, pull):
                yield github.review_task(repo, pull, 5)
        state["heads"].append(head)
