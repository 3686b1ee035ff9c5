"""Finding what a run did to files, and sorting it into the changes that may land and those that must wait."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from arc.access import confinement, marking, provenance
from arc.app import App
from arc.changes import commits, kept
from arc.changes.git import Change, GitError
from arc.changes.git.command import file_errors
from arc.changes.loose import Loose
from arc.run.workspaces import proposals
from arc.run.workspaces.baselines import GUARDED, Baselines
from arc.run.workspaces.kinds import is_workflows
from arc.run.workspaces.owed import Harvest, Planned
from arc.store import changesets
from arc.store.baseline import CycleBaseline
from arc.store.changesets import ON_BRANCH, UNFINISHED
from arc.store.cycles import Cycle
from arc.store.tasks import Task
from arc.text import one_line, storable

if TYPE_CHECKING:
    from arc.run.workspaces.tree import Tree


def find(app: App, task: Task, cycle: Cycle, baselines: Baselines, trees: "list[Tree]") -> Harvest:
    """The run's changes, sorted into changesets. Call when its processes have ended."""
    baseline, folder = CycleBaseline.of(cycle), kept.of_run(app.home, task.id, cycle.id)
    if task.untrusted and (baseline.tree or baseline.repositories):
        proposals.mark_notes(app)
    found = Harvest(proposals.find(app, task), [], [])
    for name, stored in baseline.repositories.items():
        try:
            changes, loose = baselines.changes_since(app, name, stored, kept.part(folder, name) / kept.BEFORE)
        except GitError as error:
            commits.report_git_trouble(app, name, error)
        else:
            found.changesets.extend(_in_place(_Sorter(app, task, baseline, name), changes, loose))
    if baseline.by_model:
        found.code.extend(map(storable, provenance.changed_since(app.home, baseline.code)))
    for tree in trees:
        waits = marking.is_marked(app, task) and not is_workflows(app, task)
        sorter = _Sorter(app, task, baseline, tree.facts.repository, tree.facts.inside if waits else None)
        try:
            with file_errors():
                _from_tree(sorter, cycle, tree, found)
        except GitError as error:
            found = found._replace(trouble=_keep_whole(tree, folder, error))
    return found


class _Sorter(NamedTuple):
    """Decides which of a run's changes to one repository ('' is the home) must wait, and why."""

    app: App
    task: Task
    baseline: CycleBaseline
    repository: str
    # The folder in which changes wait because outside text has reached the run.
    marked: str | None = None

    def hold_for(self, path: str, broken: Container[str] = ()) -> str | None:
        """Why a change to `path` must wait, if it must. `broken` are the units of code that no longer load."""
        task = self.task
        if not self.repository and path in GUARDED and (task.script is None or task.sandboxed):
            return "proposed"
        if task.untrusted and (
            self.repository or not _is_in(path, confinement.writable_folders(self.app, task))
        ):
            return "untrusted"
        if provenance.unit_of(path) in broken:
            return "broken"
        if task.review:
            return "review"
        if self.marked and _is_in(path, [self.marked]):
            return "marked"
        return None

    def sort(self, changes: list[Change], *, elsewhere: bool) -> list[Planned]:
        """Group the changes by why they must wait. `elsewhere`: they are not in the owner's files."""
        if not changes:
            return []
        from arc.run.workspaces import breakage

        app, in_home = self.app, not self.repository
        broken = breakage.find(app, [change.path for change in changes]) if in_home else {}
        groups: dict[str | None, list[Change]] = {}
        for change in changes:
            groups.setdefault(self.hold_for(change.path, broken), []).append(change)
        marks, code, planned = changesets.model_code(app.db), self.baseline.code, []
        for hold, group in groups.items():
            paths, before = [storable(change.path) for change in group], {}
            if in_home and (hold or elsewhere or app.db.machine):
                # They may never reach the owner's files, whose code is then again whose it was.
                before = {path: (code[path], marks.get(path)) for path in paths if path in code}
            note = "; ".join(f"{unit}: {why}" for unit, why in broken.items()) if hold == "broken" else None
            work = {
                "changes": [each.to_json() for each in group],
                "code_before": before,
                "elsewhere": elsewhere,
            }
            planned.append(Planned(self.repository, hold, paths, work, note))
        return planned


def _is_in(path: str, folders: list[str]) -> bool:
    return any(map(Path(path).is_relative_to, folders))


def _in_place(sorter: _Sorter, changes: list[Change], loose: list[Loose]) -> list[Planned]:
    app, repository = sorter.app, sorter.repository
    if repository:
        changes = _with_earlier_attempts(app, sorter.task, repository, changes)
    # Release f3d54ee ran each of several workers in a linked work tree, which it treated as a home in place.
    planned = sorter.sort(changes, elsewhere=app.home.root != app.home.origin and not repository)
    if loose:
        reasons = (one_line(f"{each.path} was not committed: {each.why}", 300) for each in loose[:10])
        planned.append(Planned(repository, None, [], {"changes": [], "loose": loose}, "; ".join(reasons)))
    return planned


def _from_tree(sorter: _Sorter, cycle: Cycle, tree: "Tree", found: Harvest) -> None:
    """Add the work in `tree` to `found`. What no commit will carry is moved or kept at once."""
    from arc.changes import branches
    from arc.run.workspaces import leftovers
    from arc.run.workspaces.work import left_in

    app, task, name = sorter.app, sorter.task, sorter.repository
    work, committed = left_in(tree, app.masker.holds_secret), _committed_folders(sorter, tree.facts.inside)

    def lands(path: str) -> bool:
        # Git runs what a repository's own settings name, so one from an untrusted run stays out of the owner's way.
        if tree.facts.base or (task.untrusted and path in work.unstored):
            return False
        return sorter.hold_for(path) is None

    def is_proposal(path: str) -> bool:
        return not name and path.partition("/")[0] == confinement.PROPOSALS

    changes, uncommitted = [], []
    for change in (each for each in work.changes if not is_proposal(each.path)):
        if lands(change.path) and not _is_in(change.path, committed):
            uncommitted.append(change)
        elif lands(change.path) or not change.refused:
            changes.append(change)
    work = work._replace(ignored=[path for path in work.ignored if not is_proposal(path)])
    folder = kept.part(kept.of_run(app.home, task.id, cycle.id), name)
    said = leftovers.settle(tree, work, uncommitted, lands, folder, task.id)

    if tree.facts.base:
        stored = {"changes": [each.to_json() for each in changes]}
        stored |= branches.work_for(app, task, cycle.id, tree.facts)
        planned = [Planned(name, ON_BRANCH, [storable(change.path) for change in changes], stored)]
    elif name and lands(tree.facts.inside or "."):
        planned = _after_earlier_attempts(sorter, changes)
    else:
        planned = sorter.sort(changes, elsewhere=True)
    if said.notes:
        note = storable("; ".join(said.notes))
        planned = planned or [Planned(name, None, [], {"changes": []})]
        planned[0] = planned[0]._replace(note="; ".join(filter(None, [planned[0].note, note])))
        if said.urgent:
            found.news.append(note)
    found.changesets.extend(planned)


def _committed_folders(sorter: _Sorter, workdir: str | None) -> list[str]:
    """The paths in a tree whose changes go into a commit. `workdir` is the task's, if it lies in the tree."""
    if sorter.repository:
        return [workdir or "."]
    folders = [*sorter.app.settings.dispatch.commit, *filter(None, [workdir])]
    if sorter.baseline.by_model:
        folders += [*GUARDED, *confinement.writable_folders(sorter.app, sorter.task)]
    return folders


def _after_earlier_attempts(sorter: _Sorter, changes: list[Change]) -> list[Planned]:
    """Sort a tree's changes together with what the task's unfinished attempts left in the owner's files."""
    whole = _with_earlier_attempts(sorter.app, sorter.task, sorter.repository, changes)
    planned = sorter.sort(whole, elsewhere=True)
    if whole != changes:
        # Theirs is in those files already, so only this attempt's work is to be written there.
        for each in planned:
            each.work["edits"] = [change.to_json() for change in changes if not change.refused]
    return planned


def _with_earlier_attempts(app: App, task: Task, repository: str, changes: list[Change]) -> list[Change]:
    """Add what unfinished attempts left in the files, which is this task's work and no edit of the owner's."""
    by_path = {change.path: change for change in changes}
    for each in changesets.of_task(app.db, task.id):
        if (each.repository, each.hold, each.state) == (repository, UNFINISHED, "held"):
            earlier = [Change.from_json(change) for change in each.uncommitted]
            try:
                in_files = commits.repository(app, repository).still_made(earlier)
            except GitError:
                continue
            for change in earlier:
                later = by_path.get(change.path)
                if later and later.before == change.after:
                    by_path[change.path] = Change(change.path, change.before, later.after, later.base)
                elif later is None and change in in_files:
                    by_path[change.path] = change
    return [change for change in by_path.values() if change.before != change.after]


def _keep_whole(tree: "Tree", folder: Path, error: GitError) -> str:
    """Keep all of a tree in which git can't find the run's changes. Returns what the owner is told."""
    place = kept.part(folder, tree.facts.repository) / kept.UNSTORED / "workspace"
    with suppress(OSError):
        if tree.root.exists() and not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            tree.root.rename(place)
    tree.abandon()
    where = next((f" Its files are kept in {each}." for each in (place, tree.root) if each.exists()), "")
    return f"Its work could not be stored: {error}{where}"
