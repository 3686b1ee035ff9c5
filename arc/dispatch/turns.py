"""Running the turns of chats, one at a time, under a lock of their own, so that no long task keeps them waiting."""

import threading
from contextlib import closing, suppress

from arc import clock, lock
from arc.app import App
from arc.changes.git import Repo
from arc.dispatch import due, pick
from arc.dispatch.crew import Crew
from arc.dispatch.peers import Peers
from arc.errors import ArcError
from arc.run import record
from arc.run.state import Observer
from arc.store import chats, machines

# A worker with a name has a workspace of its own, which lands when its run ends.
WORKER = "chat"


def run(
    app: App, observer: Observer, stop: threading.Event, ending: threading.Event, only: int | None
) -> bool:
    """Run each turn that can run, or those of the chat `only`. False if another process has the lock.

    `stop` ends the turn under way; after `ending`, no new one starts.
    """

    def next_turn() -> pick.Pick | None:
        # While a file is broken, the last good settings hold, so that the owner can still talk to Arc.
        with suppress(ArcError):
            app.refresh()
        return None if ending.is_set() else pick.oldest_turn(app, only)

    if not (next_turn() or any(chats.is_turn(app.db, each.task_id) for each in machines.unsettled(app.db))):
        return True
    with lock.attempt(app.home, "chat") as is_ours:
        if not is_ours:
            return False
        if record.recover(app, turns=True):
            app.wake()
        # Without git there is no copy to work in, and no commit to keep apart.
        name = WORKER if Repo.at(app.home.root) else None
        with closing(Crew(app, lambda app: 1, observer, stop, Peers(), name)) as crew:
            for done in crew.work(next_turn):
                observer(done)
    return True


def seconds_until_next(app: App) -> float | None:
    """Until a turn that was put off is due."""
    moment = due.first(app, "turns", clock.stamp())
    return max(-clock.seconds_since(moment), 0) if moment else None
