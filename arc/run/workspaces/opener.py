"""Filling the trees that a kind of workspace calls for: as a copy of the owner's checkout, or from a branch."""

from pathlib import Path

from arc import lock
from arc.access import confinement, toolchain
from arc.access.place import Place
from arc.app import App
from arc.changes import branches, kept, repositories
from arc.changes.git import checkout, snapshot
from arc.changes.git.command import Git
from arc.changes.git.elsewhere import Elsewhere
from arc.changes.git.transaction import guarded, recover
from arc.changes.git.view import Seen
from arc.home import CODE_FOLDERS, Home
from arc.run.workspaces import git_data, slots, submodules
from arc.run.workspaces.kinds import Kind, Use, Workdir
from arc.run.workspaces.mirror import Mirror, python_variables
from arc.run.workspaces.tree import Tree
from arc.store.baseline import TreeFacts
from arc.store.tasks import Task
from arc.tasks import checks

MOST_NESTED_SUBMODULES = 5


class Opener:
    """Makes the trees of one run, and notes in `place` what each adds to its reach."""

    def __init__(self, app: App, task: Task, place: Place, trees: list[Tree], *, confined: bool) -> None:
        self._app, self._task, self._place, self._trees, self._confined = app, task, place, trees, confined

    def open(self, kind: Kind, workdir: Workdir | None) -> Tree | None:
        """Make the trees of this kind. Returns the home's, if it has one."""
        is_held = kind.project is Use.HELD
        copied = workdir if kind.project in (Use.APART, Use.HELD) else None
        inside_home = copied.inside if copied and copied.is_in_home else None
        home = None
        if kind.home is not Use.IN_PLACE:
            home = self._home(inside_home, held=kind.home is Use.HELD)
        if kind.project is Use.BRANCH:
            self._branch()
        elif home and inside_home:
            self._work_in(home, inside_home, held=is_held)
        elif copied:
            self.workdir(copied, held=is_held)
        return home

    def _new(self, source: Git) -> Tree:
        slot = slots.take(self._app, slots.stem_for(self._app, source.root))
        name = "" if source.root == self._app.home.origin else str(source.root)
        tree = Tree(slot, source, TreeFacts(slot.name, name))
        self._trees.append(tree)
        self._place.trees.append(str(tree.root))
        if git_data.is_home(self._app, source):
            self._place.hidden += [str(tree.root / name) for name in git_data.PRIVATE]
        return tree

    def _home(self, inside: str | None, *, held: bool) -> Tree:
        """Copy the whole home, with links to the real store. `inside` is the task's --workdir, if it lies in it."""
        app, owner = self._app, Git(self._app.home.origin)
        worked_in = [*app.settings.dispatch.commit, *confinement.OPEN_FOLDERS, *filter(None, [inside])]
        own = {"memory", *CODE_FOLDERS, *(Path(folder).parts[0] for folder in worked_in)}
        # An owner's script may use the home's remotes, as it could in the home itself.
        config = {} if self._confined or held else {"include.path": str(owner.shared_folder / "config")}
        tree = self._copy(owner, ".", own, config, never={confinement.PROPOSALS}, whole=False)
        Home(tree.root).make_folders()
        if held:
            self._place.guarded.append(str(owner.root))
            self._place.environment["ARC_HOME"] = str(tree.root)
            folders = confinement.writable_folders(app, self._task)
            self._place.redirects |= {str(owner.root / name): str(tree.root / name) for name in folders}
        return tree

    def workdir(self, workdir: Workdir, *, held: bool) -> None:
        """Give the run a copy of its --workdir, in a tree of that folder's repository."""
        owner, inside = workdir.git, workdir.inside
        own = None if inside == "." else {Path(inside).parts[0]}
        # A workflow's tasks install what they need in the ignored folders of its checkout.
        shares_ignored = workdir.is_workflows and not held
        tree = self._copy(owner, inside, own, {}, never=set(), whole=shares_ignored)
        self._work_in(tree, inside, held=held)
        self._place.git_data.append(str(tree.root))
        self._place.stand_ins.pop(str(owner.root / ".git"), None)
        self._place.stand_ins.pop(str(owner.root / ".git/objects"), None)
        if shares_ignored:
            self._place.writable += [str(owner.root / path) for path in tree.manifest.links]

    def _work_in(self, tree: Tree, inside: str, *, held: bool) -> None:
        owners, folder = tree.git.source.root / inside, tree.root / inside
        folder.mkdir(parents=True, exist_ok=True)
        self._place.folder, tree.facts.inside = str(folder), inside
        self._place.readable.append(str(owners))
        self._place.environment |= python_variables(tree.git.source.root, tree.root, owners)
        if held:
            self._place.guarded.append(str(tree.git.source.root))
            self._place.redirects[str(owners)] = str(folder)

    def _copy(
        self,
        owner: Git,
        scope: str,
        own: set[str] | None,
        config: dict[str, str],
        *,
        never: set[str],
        whole: bool,
    ) -> Tree:
        recover(owner)
        tree = self._new(owner)
        tree.open(owner.resolve("HEAD"))
        mirror = Mirror(owner, tree.root, own, whole=whole)
        with guarded(owner):
            status = snapshot.status_of(owner, [scope])
            tree.switch(status.head)
            mirror.show(scope, status, tree.copies, never)
        tree.manifest = mirror.manifest
        self._give_git(tree.git, git_data.branch_of(owner), tree.facts.commit, config, tree.manifest.links)
        tree.hand_over()
        return tree

    def _branch(self) -> None:
        """Check out the tip of the task's branch, or the repository's base if the branch is yet to be made."""
        app, task = self._app, self._task
        # One fetch at a time: a second would fail on the first one's locks.
        stem = slots.stem_for(app, Path(task.repo or ""))
        with lock.held(kept.trees_folder(app.home) / f".fetch-{stem}"):
            repository = repositories.resolve(app, task.repo or "")
            tip = branches.tip_to_continue(app, task, repository.git)
            base = repositories.fetch_base(repository)
        commit, tree = tip or base.commit, self._new(repository.git)
        tree.open(commit, checks.setup_of(app, task))
        tree.facts.base, tree.facts.base_commit = repository.base, base.commit
        tree.facts.continued = tip is not None
        if base.warning and not tip:
            tree.facts.warning = base.warning
        config = self._submodules(tree, tree.git, base.commit, commit, MOST_NESTED_SUBMODULES)
        for path in submodules.places(repository.git, commit):
            if path not in tree.manifest.submodules:
                # Git passes over whatever is written there, so it is watched as one that has no files.
                self._check_out(tree, path, repository.git, None)
        self._give_git(
            tree.git, task.branch or "", tree.facts.commit, config, [], {repository.base: base.commit}
        )
        tree.caches.mkdir(exist_ok=True)
        self._place.folder = str(tree.root)
        self._place.writable.append(str(tree.caches))
        self._place.in_sandbox |= toolchain.cache_variables(tree.caches)
        self._place.guarded += [str(repository.git.root), str(repository.git.shared_folder)]
        if not tree.facts.setup:
            tree.hand_over()

    def _submodules(self, tree: Tree, git: Elsewhere, base: str, commit: str, depth: int) -> dict[str, str]:
        """Check out the submodules of `git`, read-only. Returns the settings by which git knows that they are there."""
        config: dict[str, str] = {}
        if not depth or not (git.root / ".gitmodules").is_file():
            return config
        for module in submodules.listed(git.source, base, commit):
            path = str((git.root / module.path).relative_to(tree.root))
            try:
                source = submodules.source_of(self._app, git.source, module)
            except submodules.LeftOut as why:
                warnings = tree.facts.warning, f"The work starts with {path} empty. {why}"
                tree.facts.warning = "\n".join(filter(None, warnings))
                continue
            inner = self._check_out(tree, path, source, module.commit)
            own = self._submodules(tree, inner, module.commit, module.commit, depth - 1)
            self._give_git(inner, "recorded", module.commit, own, [])
            config |= {f"submodule.{module.name}.url": "./", f"submodule.{module.name}.active": "true"}
        return config

    def _check_out(self, tree: Tree, path: str, source: Git, commit: str | None) -> Elsewhere:
        tree.manifest.submodules[path] = str(source.root)
        inner = tree.submodule(path, source)
        inner.root.mkdir(parents=True, exist_ok=True)
        checkout.switch(inner, commit)
        self._place.read_only.append(str(inner.root))
        return inner

    def _give_git(
        self,
        git: Elsewhere,
        branch: str,
        commit: str | None,
        config: dict[str, str],
        links: list[str],
        others: dict[str, str] | None = None,
    ) -> None:
        heads = {**(others or {}), **({branch: commit} if commit else {})}
        git_data.for_tree(self._app, git, self._place, Seen(branch, heads, config, links), self._confined)
