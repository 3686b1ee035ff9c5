"""A task for each fork that lacks its upstream's newest commit. It is a script: a sync needs no judgement."""

import shlex
from collections.abc import Iterator

from arc import Context, NewTask, sensor

from .forks import configured, survey


@sensor(every="2h", needs=configured)
def check(ctx: Context) -> Iterator[NewTask]:
    for fork in survey(ctx):
        if fork.needs_sync:
            yield NewTask(
                f"worker-logs sync needed — {fork.repo}: {fork.behind} commit{'s' * (fork.behind != 1)} behind",
                source=f"sensor:worker-logs-sync:{fork.repo.lower()}@{fork.wanted}",
                script=f"arc skills run --name worker-logs -- sync --fork={shlex.quote(fork.repo)}",
                priority=6,
                skills=["worker-logs"],
                once=True,
            )
