"""One try at publishing a commit. Each step first reads the remote, so any try can finish a killed one."""

from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from arc.access import marking
from arc.app import App
from arc.changes.forges import Forge, PullRequest, address_of
from arc.errors import NotConfigured
from arc.messages import outbox
from arc.publishing import ci_files, wording
from arc.publishing.remote import NothingNew, Refused, Remote
from arc.store import changesets, journal, publications, tasks
from arc.store.publications import RemoteBranch
from arc.store.tasks import Task
from arc.text import one_line

MAX_TURNS = 10_000


class Plan(NamedTuple):
    name: str
    # Where the remote's branch is, if it exists, and where it is to be.
    theirs: str | None
    sha: str


class Delivery:
    """Publishes the local commit `source` for `task`. Only the owner's word passes what is held for them."""

    def __init__(self, app: App, task: Task, source: str, *, by_owner: bool) -> None:
        self.app, self.task, self.source, self.by_owner = app, task, source, by_owner
        self.remote = Remote(app, task.repo or "")
        self.forge = self.remote.forge if self.remote.forge and self.remote.forge.token else None
        self.turns = tasks.turns(app.db, task.thread_id, MAX_TURNS)
        self.has_pushed = self.has_opened = False

    def run(self) -> str:
        """Returns what became of it, in a sentence."""
        branch = next(reversed(publications.branches(self.app.db, self.task.thread_id)), None)
        branch = branch and self._brought_up_to_date(branch)
        if branch and branch.state == "closed" and not self.by_owner:
            raise Refused(f"{branch.url} was closed without a merge, so only you may open another.")
        plan = self._plan(branch)
        if plan is None:
            merged = f" beyond {branch.url}, which is merged" if branch and branch.state == "merged" else ""
            return self._nothing(f"{self.task.branch} has no changes{merged}.")
        self._check(plan)
        if branch is None or branch.state == "merged":
            branch = publications.add_branch(self.app.db, self.task.thread_id, plan.name)
        branch = self._push(branch, plan)
        if branch.state == "merged":
            return self.run()
        return self._request(self.forge, branch) if self.forge else self._pushed_only(branch)

    def _nothing(self, why: str) -> str:
        if self.by_owner:
            raise NothingNew(f"There is nothing to publish: {why}")
        return f"Nothing to publish: {why}"

    @cached_property
    def _base(self) -> str:
        return self.remote.fetch_base()

    def _brought_up_to_date(self, branch: RemoteBranch) -> RemoteBranch:
        """Read the request's state, and settle a push that was begun."""
        if self.forge:
            branch = refreshed(self.app, self.forge, branch)
        if not branch.next_sha:
            return branch
        arrived = self.remote.contains(self.remote.fetch(branch.name), branch.next_sha)
        outbox.settle(self.app, _push_key(branch), sent=arrived)
        return self._after_push(branch, arrived)

    def _after_push(self, branch: RemoteBranch, arrived: bool) -> RemoteBranch:
        # A merge may have come before the push. Counting its work as unpublished can only find it in the base.
        counts = arrived and branch.state != "merged"
        published = {"source": branch.next_source, "sha": branch.next_sha} if counts else {}
        ended = {"next_source": None, "next_sha": None, "pushes": branch.pushes + 1}
        return publications.update_branch(self.app.db, branch, **published, **ended)

    def _plan(self, branch: RemoteBranch | None) -> Plan | None:
        """None if there is nothing to propose."""
        remote, source = self.remote, self.source
        if branch and branch.sha and branch.state != "merged" and (theirs := remote.fetch(branch.name)):
            plan = Plan(branch.name, theirs, self._on_top(branch, theirs))
            return plan if branch.state == "open" or self._proposed(plan.sha) else None
        merged = [
            each for each in publications.branches(self.app.db, self.task.thread_id) if each.state == "merged"
        ]
        sha = source
        for since in [each.source for each in reversed(merged) if each.source]:
            if remote.contains(since, source):
                return None
            # A squash or a rebase leaves the merged commits out of the base's history.
            if remote.contains(source, since) and not remote.contains(self._base, since):
                sha = self._carried(since, self._base, remote.base)
                break
        return (
            self._on_free_name(sha, [each.name for each in merged], branch) if self._proposed(sha) else None
        )

    def _proposed(self, sha: str) -> list[str]:
        """The paths that a request for `sha` would change."""
        start = self.remote.fork_point(self._base, sha)
        if start is None:
            raise Refused(
                f"{self.task.branch} shares no history with {self.remote.base} on {self.remote.name}."
            )
        return self.remote.paths(start, sha)

    def _on_top(self, branch: RemoteBranch, theirs: str) -> str:
        """The commit that adds the unpublished work to the remote's branch, whatever others did there."""
        remote, source = self.remote, self.source
        if remote.contains(branch.source, source) or remote.contains(theirs, source):
            return theirs
        was_rewritten = not remote.contains(theirs, branch.sha) and remote.contains(source, branch.sha)
        if remote.contains(source, theirs) and not was_rewritten:
            return source
        since = remote.fork_point(source, theirs)
        if remote.contains(source, branch.source) and not remote.contains(since, branch.source):
            since = branch.source
        if since is None:
            raise Refused(f"{branch.name} on {remote.name} was replaced by other history.")
        return self._carried(since, theirs, branch.name)

    def _carried(self, since: str, onto: str, name: str) -> str:
        if sha := self.remote.carry(since, self.source, onto):
            return sha
        raise Refused(
            f"Its changes conflict with others' on {name} of {self.remote.name}, which stay as they are. "
            f'`arc tasks reply {self.task.id} "Do it again"` starts from those.'
        )

    def _on_free_name(self, sha: str, used: list[str], branch: RemoteBranch | None) -> Plan:
        """A branch of the same name that has none of this work is someone else's."""
        remote, wanted = self.remote, self.task.branch or ""
        if branch and branch.sha and branch.state != "merged":
            wanted = branch.name
        for name in (wanted if number == 1 else f"{wanted}-{number}" for number in count(1)):
            if name in (*used, remote.base):
                continue
            theirs = remote.fetch(name)
            if theirs is None:
                return Plan(name, None, sha)
            shared = remote.fork_point(theirs, sha)
            if shared and not remote.contains(self._base, shared):
                return Plan(name, theirs, sha if shared == theirs else self._carried(shared, theirs, name))
        raise AssertionError

    def _check(self, plan: Plan) -> None:
        remote = self.remote
        if plan.sha == plan.theirs:
            return
        added = set(remote.commits(plan.sha, self._base, plan.theirs))
        own = {each.sha for turn in self.turns for each in changesets.of_task(self.app.db, turn.id)}
        local_base = remote.git.resolve(f"refs/heads/{remote.base}")
        if local_base and (added - own) & set(remote.commits(local_base, self._base)):
            raise Refused(f"It would publish your unpushed commits on {remote.base}; push those first.")
        if self.by_owner or not any(marking.is_marked(self.app, turn) for turn in self.turns):
            return
        table = self.app.settings.repos.get(self.task.repo or "")
        changed = remote.paths(plan.theirs, plan.sha) if plan.theirs else self._proposed(plan.sha)
        # A change that a later commit takes back is still pushed, and one revert away from running.
        changed = sorted({*changed, *remote.touched(list(added))})
        if found := ci_files.among(changed, table.ci_files if table else ()):
            raise Refused(
                f"Outside text had a part in its change to {one_line(', '.join(found))}, which would run with "
                f"the repository's secrets. Read `arc changes show {self.task.id}` first."
            )

    def _push(self, branch: RemoteBranch, plan: Plan) -> RemoteBranch:
        if self.remote.contains(branch.source, self.source) and plan.sha == plan.theirs:
            return branch
        begun = {"name": plan.name, "next_source": self.source, "next_sha": plan.sha}
        branch = publications.update_branch(self.app.db, branch, **begun)
        if plan.sha != plan.theirs:
            summary = f"{plan.sha[:12]} to {plan.name}"
            self._send(_push_key(branch), "push", summary, lambda: self.remote.push(plan.sha, plan.name))
            self.has_pushed = True
            if self.forge and branch.number:
                branch = refreshed(self.app, self.forge, branch)
        return self._after_push(branch, True)

    def _request(self, forge: Forge, branch: RemoteBranch) -> str:
        key = f"{outbox.OWN_KEYS}{branch.id}:open:{branch.number or 0}"
        if branch.state != "open":
            found = forge.for_branch(branch.name, None)
            outbox.settle(self.app, key, sent=found is not None)
            branch = _with_request(self.app, forge, branch, found or self._open(forge, branch, key))
            self.has_opened = not found
            return f"{'Updated' if found else 'Opened'} {branch.url}"
        number = branch.number or 0
        if self.by_owner and not self._proposed(branch.sha or self.source):
            key = f"{outbox.OWN_KEYS}{branch.id}:close:{number}:{branch.pushes}"
            outbox.settle(self.app, key, sent=False)
            self._send(
                key, "closing", f"{branch.url}, which has no changes left", lambda: forge.close(number)
            )
            publications.update_branch(self.app.db, branch, state="closed")
            return f"Closed {branch.url}, which has no changes left"
        commented = self._comment(forge, branch)
        return f"Updated {branch.url}" if self.has_pushed or commented else f"{branch.url} is up to date"

    def _open(self, forge: Forge, branch: RemoteBranch, key: str) -> PullRequest:
        turns = [turn for turn in self.turns if turn.branch == self.task.branch and turn.id <= self.task.id]
        title, body = wording.title(self.app, turns[0]), wording.body(self.app, turns, forge.project)
        self.app.record("task", self.task.id, "propose", f"{branch.name} for {self.remote.base}")

        def deliver() -> PullRequest:
            return forge.open(branch.name, self.remote.base, title, body)

        result = self._send(key, "pull request", title, lambda: deliver()._asdict())
        # There is no result if it was the owner who marked the effect as sent.
        return PullRequest(**result) if result else deliver()

    def _comment(self, forge: Forge, branch: RemoteBranch) -> bool:
        """A turn after the one that opened the request says there what it did, or why it did nothing."""
        task, number = self.task, branch.number or 0
        history = (journal.about(self.app.db, "task", turn.id) for turn in self.turns if turn.id >= task.id)
        if task.id == task.thread_id or any(each.action == "propose" for rows in history for each in rows):
            return False
        key = f"{outbox.OWN_KEYS}{branch.id}:comment:{task.id}"
        if outbox.is_in_doubt(self.app, key):
            outbox.settle(self.app, key, sent=forge.has_comment(number, wording.signature(task)))
        if task.status != "completed" or outbox.is_sent(self.app, key):
            return False
        text = wording.comment(self.app, task)
        self._send(key, "comment", f"its result, on {branch.url}", lambda: forge.comment(number, text))
        return True

    def _pushed_only(self, branch: RemoteBranch) -> str:
        pushed = f"{branch.name} is pushed to {self.remote.name}"
        if self.remote.forge:
            raise NotConfigured(f"{pushed}. {self.remote.forge.token_advice}")
        return (
            f"{pushed}. No pull request was opened: that takes GitHub, Gitea or Forgejo and its token. "
            "Open one by hand, or see forge under [repos.NAME]."
        )

    def _send(self, key: str, kind: str, summary: str, deliver: Callable[[], Any]) -> Any:
        address = address_of(self.remote.url)
        target = f"{address.host}/{address.project}" if address.host else self.remote.url
        told: dict[str, Any] = {"kind": kind, "target": target, "summary": summary}
        return outbox.send(self.app, key, deliver, task_id=self.task.id, **told).result


def _push_key(branch: RemoteBranch) -> str:
    return f"{outbox.OWN_KEYS}{branch.id}:push:{branch.pushes}"


def refreshed(app: App, forge: Forge, branch: RemoteBranch) -> RemoteBranch:
    """The branch with its request's state as it is now. A request that a killed try opened is found too."""
    if branch.state == "merged":
        return branch
    key = f"{outbox.OWN_KEYS}{branch.id}:open:{branch.number or 0}"
    found = forge.get(branch.number) if branch.number else None
    if branch.sha and (found is None or found.state == "closed"):
        newer = forge.for_branch(branch.name, branch.sha)
        if newer and newer.number != branch.number and (found is None or newer.state != "closed"):
            outbox.settle(app, key, sent=True, result=newer._asdict())
            found = newer
    return _with_request(app, forge, branch, found) if found else branch


def _with_request(app: App, forge: Forge, branch: RemoteBranch, request: PullRequest) -> RemoteBranch:
    read = {"project": forge.project, "number": request.number, "url": request.url, "state": request.state}
    return publications.update_branch(app.db, branch, **read)
