"""The files of one run, behind one interface for every kind of workspace."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from arc.access import marking, provenance, sandbox
from arc.access.place import Place
from arc.app import App
from arc.changes.git import GitError, Repo
from arc.changes.git.command import Git, file_errors
from arc.home import TREES, Home
from arc.run.state import Ending
from arc.run.workspaces import harvest, kinds, proposals
from arc.run.workspaces.baselines import Baselines, scopes
from arc.run.workspaces.kinds import Kind, Use, Workdir
from arc.run.workspaces.owed import Harvest
from arc.run.workspaces.slots import Slot
from arc.store import cycles
from arc.store.baseline import CycleBaseline
from arc.store.cycles import Cycle
from arc.store.outcomes import Outcome
from arc.store.tasks import Task
from arc.tasks import checks, hosted

if TYPE_CHECKING:
    from arc.run.workspaces.opener import Opener
    from arc.run.workspaces.tree import Tree

_WITHOUT_TREES = (Kind(Use.IN_PLACE, Use.IN_PLACE), Kind(Use.IN_PLACE, Use.NO_GIT))


def usable_workers(app: App) -> int:
    """dispatch.workers, or 1 where the home has no commit to make trees from."""
    wanted = app.settings.dispatch.workers
    try:
        return wanted if wanted > 1 and Repo(app.home.root).head() else 1
    except GitError:
        return 1


class Workspace:
    """A run calls `open`, `warn`, `set_up`, `collect` and `close` in this order, and `seclude` if it is marked.

    `beside_others`: other runs may be under way in the same home, so this one can't use it in place.
    """

    def __init__(self, app: App, baselines: Baselines, *, beside_others: bool = False) -> None:
        # The home as the run sees it.
        self.app = self._origin = app
        self._place, self._trees = Place(), list["Tree"]()
        self._baselines, self._beside_others = baselines, beside_others
        self._collected = self._reusable = False

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._release()

    @classmethod
    def of_cycle(cls, app: App, cycle: Cycle) -> "Workspace | None":
        """The workspace of a run whose dispatcher has died. None if its trees show that the run is still under way."""
        from arc.run.workspaces.tree import Tree

        workspace, baseline = cls(app, Baselines()), CycleBaseline.of(cycle)
        for facts in baseline.trees:
            slot = Slot(app.home, facts.slot)
            if not slot.lock():
                workspace._release()
                return None
            workspace._trees.append(Tree(slot, Git(Path(facts.repository or app.home.root)), facts))
        if baseline.tree:
            workspace._see_home_at(app.home.root / TREES / baseline.tree)
        return workspace

    def open(self, task: Task) -> CycleBaseline:
        """Make the task's kind of workspace. Store the result with its cycle, so that it outlives a crash."""
        try:
            with file_errors():
                return self._open(task)
        except BaseException:
            self.close()
            self.app, self._place = self._origin, Place()
            raise

    def _open(self, task: Task) -> CycleBaseline:
        app = self._origin
        if task.workdir and not os.path.isdir(task.workdir):
            raise GitError(f"its --workdir {task.workdir} is gone. Put it back, or update the task.")
        checks.require_confinable(app, task)
        workdir, confined = Workdir.of(app, task), _is_confined(app, task)
        kind = kinds.choose(app, task, workdir, beside_others=self._beside_others)

        home = None
        if kind not in _WITHOUT_TREES:
            home = self._opener(app, task, confined).open(kind, workdir)
        if home:
            self._see_home_at(home.root)

        by_model = task.script is None or task.sandboxed
        in_place = scopes(app, task, kind, workdir, by_model)
        baseline = self._baselines.take(app, in_place, by_model=by_model)
        if in_place and confined:
            self._baselines.show_git(app, task, in_place, self._place)
        code = provenance.snapshot(self.app.home) if by_model else {}
        return self._with_trees(replace(baseline, code=code, tree=home.slot.name if home else None))

    def warn(self, task: Task) -> None:
        """Journal what opening could not provide. Call once the task is claimed, so that it is told once a run."""
        if task.workdir and (task.review or task.untrusted) and self._place.folder is None:
            text = "is in no git repository, so its changes there can't wait, and are made at once"
            self.app.record("task", task.id, "unheld", f"{task.workdir} {text}")
        for tree in self._trees:
            if tree.facts.warning:
                self.app.record("task", task.id, "fetch", tree.facts.warning)

    def set_up(self, run_setup: Callable[[], Ending]) -> Ending:
        """Make a --repo task's tree ready with its repository's setup. What that leaves is not the run's work."""
        tree = next(each for each in self._trees if each.facts.setup)
        ending = run_setup()
        if ending.outcome == Outcome.ERROR and tree.manifest.installed:
            # It may not cope with what it installed for an earlier run.
            tree.start_afresh()
            ending = run_setup()
        if ending.outcome == Outcome.FINISHED:
            tree.hand_over(after_setup=True)
        return ending

    def seclude(self, app: App, task: Task) -> None:
        """Outside text has reached the run, so from now on it changes a copy of its --workdir, which must wait.

        If no copy can be made, the --workdir is closed to it.
        """
        workdir = Workdir.of(app, task)
        if workdir is None or workdir.is_workflows or self._place.folder:
            return
        try:
            with file_errors():
                self._opener(app, task, _is_confined(app, task)).workdir(workdir, held=True)
        except GitError as error:
            self._place.read_only.append(task.workdir or "")
            app.record("task", task.id, "refuse", f"It can no longer change {task.workdir}: {error}")
        with app.db.transaction():
            cycle = cycles.of_task(app.db, task.id)[-1]
            cycles.update(app.db, cycle.id, baseline=self._with_trees(CycleBaseline.of(cycle)).to_json())

    def collect(self, task: Task, cycle: Cycle) -> Harvest:
        """What the run changed, once its processes have ended."""
        self._collected = True
        # A continued branch's setup is the model's code, and so is whatever a marked run's commands downloaded.
        continued = any(tree.facts.continued for tree in self._trees)
        self._reusable = bool(self._trees) and not continued and not marking.is_marked(self.app, task)
        return harvest.find(self.app, task, cycle, self._baselines, self._trees)

    def close(self) -> None:
        """Tidy up, once what was collected is in the store. A tree that can't be tidied is made anew next time."""
        if self._collected and self.app is self._origin:
            proposals.clear(self.app)
        for tree in self._trees:
            with suppress(GitError, OSError):
                tree.close(reusable=self._reusable)
        self._release()

    def _release(self) -> None:
        """Let go of the trees as they are."""
        for tree in self._trees:
            tree.slot.unlock()
        self._trees.clear()

    def _with_trees(self, baseline: CycleBaseline) -> CycleBaseline:
        if self._place == Place():
            return baseline
        return replace(baseline, trees=[tree.facts for tree in self._trees], place=asdict(self._place))

    def _see_home_at(self, root: Path) -> None:
        self.app = self._origin.acting_as(self._origin.caller)
        self.app.home = Home(root)

    def _opener(self, app: App, task: Task, confined: bool) -> "Opener":
        from arc.run.workspaces.opener import Opener

        return Opener(app, task, self._place, self._trees, confined=confined)


def _is_confined(app: App, task: Task) -> bool:
    """Whether any of the run's commands will be in the sandbox."""
    has_shell = task.script is None and hosted.has_shell(app, task)
    has_check = checks.has_commands(app, task) and checks.is_confined(app, task)
    return (has_shell or has_check or task.sandboxed) and sandbox.available()
