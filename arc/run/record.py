"""Storing a run: its start, and then its result and changes in one transaction, before they are committed."""

import os
import time
from dataclasses import replace

from arc import clock, presence, processes
from arc.access import provenance, sandbox
from arc.app import App
from arc.changes import commits
from arc.messages import notify
from arc.run import blame, marked_files, verdict
from arc.run.choice import Choice
from arc.run.state import Done, Ending, Run
from arc.run.workspaces import Workspace, owed
from arc.store import chats, cycles, machines
from arc.store.baseline import CycleBaseline
from arc.store.cycles import Cycle
from arc.store.outcomes import Outcome
from arc.store.tasks import Task
from arc.tasks import lifecycle, pauses
from arc.text import keep_ends


def start(app: App, task: Task, choice: Choice | None, baseline: CycleBaseline) -> Cycle | None:
    """Claim the task and open its cycle, atomically. None if it is no longer there to take."""
    with app.db.transaction():
        if lifecycle.get(app, task.id) != task:
            return None
        if choice and pauses.task_allowance(app, task) <= 0:
            verdict.block_at_cap(app, task)
            return None
        lifecycle.move(app, task.id, "claim", assignee=app.caller.name)
        lifecycle.move(app, task.id, "start", f"on {choice.backend}" if choice else "as a script")
        return cycles.insert(
            app.db,
            task_id=task.id,
            backend=choice.backend if choice else "script",
            model=choice.model_for(task) if choice else "",
            dispatcher=presence.sign(app.home),
            marker=os.urandom(12).hex(),
            baseline=replace(baseline, machine=app.db.machine, began_ns=time.time_ns()).to_json(),
            started_at=clock.stamp(),
        )


def block(app: App, task: Task, question: str) -> None:
    """Block a task that can't start until the owner has acted, unless it has changed meanwhile."""
    with app.db.transaction():
        if lifecycle.get(app, task.id) == task:
            lifecycle.move(app, task.id, "block", question)


def finish(app: App, workspace: Workspace, cycle: Cycle, ending: Ending, run: Run | None = None) -> Done:
    """End the cycle, and store what the run changed as owed to git. After a crash there is no `run`."""
    if run:
        ending = blame.weigh(run, run.choice, ending)
    ran = lifecycle.get(app, cycle.task_id)
    marked = marked_files.find(workspace.app, ran, CycleBaseline.of(cycle).began_ns)
    found = workspace.collect(ran, cycle)
    if found.trouble and ending.outcome == Outcome.FINISHED:
        ending = Ending(Outcome.ERROR, found.trouble)
    progress = {"steps": run.steps, "watch": run.watch} if run else {}

    def store() -> Task:
        # Given up for dead by another machine: the task is no longer this run's to decide.
        late = cycles.has_ended(app.db, cycle.id)
        task = lifecycle.get(app, cycle.task_id) if late else end(app, cycle, ending)
        cycles.update(app.db, cycle.id, baseline=None, **progress)
        marked_files.store(app, task, marked)
        owed.store(app, task, cycle, found, late=late)
        return task

    task = app.db.persist(store)
    workspace.close()
    return Done(task, cycles.get(app.db, cycle.id) or cycle, found.code)


def commit(app: App, done: Done) -> None:
    """Commit or hold all that is owed to git, and tell the owner of the model's code that must wait."""
    commits.apply_owed(app)
    code = [path for path in done.code if provenance.is_code(path)]
    if code and not sandbox.available():
        for unit in sorted(set(map(provenance.unit_of, code))):
            if provenance.handling(app, [unit]) == "waiting":
                notify.tell(app, f"Task #{done.task.id}: {provenance.waiting_reason(unit)}")


def end(app: App, cycle: Cycle, ending: Ending) -> Task:
    """Store the ending and judge the task, in the caller's transaction. The run's files are not touched."""
    task = verdict.judge(app, cycle.task_id, ending)
    reason, evidence = app.clean(keep_ends(ending.text, 4000)), [app.clean(line) for line in ending.evidence]
    cycles.update(
        app.db, cycle.id, ended_at=clock.stamp(), outcome=ending.outcome, reason=reason, evidence=evidence
    )
    app.record("cycle", cycle.id, "end", reason, to_state=ending.outcome, data={"task_id": task.id})
    return task


def recover(app: App, *, turns: bool = False) -> list[Task]:
    """Wind up the runs of dispatchers that died. Call with the lock held, before anything new starts.

    The turns of chats have a lock of their own, so it is either those or all the others.
    """
    recovered = []
    for cycle in machines.unsettled(app.db):
        if chats.is_turn(app.db, cycle.task_id) != turns:
            continue
        workspace = Workspace.of_cycle(app, cycle)
        if workspace is None:
            continue
        ended = processes.Family(cycle.marker or "", cycle.leader).end()
        orphans = f"; {ended} of its processes were still running, and were ended" if ended else ""
        ending = Ending(Outcome.CRASHED, f"The dispatcher crashed during this run{orphans}")
        with workspace:
            done = finish(app, workspace, cycle, ending)
        commit(app, done)
        recovered.append(done.task)
    commits.apply_owed(app)
    return recovered
