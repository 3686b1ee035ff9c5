"""Issuing, using, revoking and listing grants."""

import re
from collections.abc import Iterator

from arc import clock
from arc.access import grants
from arc.app import App
from arc.caller import DISPATCHER
from arc.errors import DeniedError, UsageError, suggestion
from arc.governance import access, agents
from arc.store import agents as roster
from arc.store import grants as stored
from arc.store.grants import Grant
from arc.tasks import lifecycle
from arc.tasks.ids import parse_id
from arc.tasks.new import When, draft, read_amount

# The scopes that Arc itself checks. Any other is for the owner's own code, through `arc grants use`.
_BUILT_IN = ("shell", "send", "pay", "secret", "skill")


def issue(
    app: App,
    scope: str,
    holder: str,
    *,
    uses: object = None,
    expires: When = None,
    max_amount: object = None,
    reason: str = "",
) -> Grant:
    app.caller.require_owner("issue a grant")
    kind, colon, target = scope.strip().partition(":")
    scope = kind.lower() + colon + target
    if not re.fullmatch(r"[\w./-]{1,64}(:[!-~]{1,300})?", scope) or scope.count("*") > 3:
        raise UsageError(
            f"{scope[:80]!r} is not a scope; write one like shell, pay:usd or send:*@example.org."
        )
    if scope.startswith("shell:"):
        raise UsageError("A shell can't be narrowed to some commands; the scope is just `shell`.")
    if max_amount is not None and kind.lower() != "pay":
        raise UsageError("--max-amount is for a pay grant.")
    expires_at = draft(app, {"expires": expires})["expires_at"]
    if expires_at and expires_at <= clock.stamp():
        raise UsageError("--expires must lie ahead: a time like 2026-03-01T09:00, or a duration like 7d.")
    limits = {"uses_remaining": uses, "max_amount": max_amount}
    counts = {name: read_amount(value) for name, value in limits.items() if value is not None}
    with app.db.transaction():
        holder = _holder(app, holder)
        grant_id = stored.insert(
            app.db, scope=scope, holder=holder, state="issued", expires_at=expires_at, **counts
        )
        app.record("grant", grant_id, "issue", f"{scope} to {holder}. {reason}".strip(), to_state="issued")
        return grants.get(app, grant_id)


def _holder(app: App, written: str) -> str:
    kind, _, name = written.strip().lower().rpartition(":")
    if kind == "task":
        return f"task:{lifecycle.get(app, parse_id(name)).id}"
    if kind in ("role", "squad"):
        return f"{kind}:{agents.check_name(name)}"
    if kind not in ("", "agent"):
        raise UsageError("A holder is an agent's name, dispatcher, task:N, role:NAME or squad:NAME.")
    return name if name in (DISPATCHER.name, "owner") else agents.get(app, name).name


def warnings(app: App, grant: Grant) -> Iterator[str]:
    """What looks like a slip, but may be meant."""
    if (kind := grant.scope.partition(":")[0]) not in _BUILT_IN:
        yield f"Only `arc grants use` checks the scope {kind}.{suggestion(kind, _BUILT_IN)}"
    group, _, name = grant.holder.partition(":")
    if name and group != "task":
        known = [getattr(each, group) or "" for each in roster.every(app.db)]
        if name not in known:
            yield f"No agent has the {group} {name} yet.{suggestion(name, known)}"


def use(app: App, which: str, reason: str = "") -> Grant:
    """`which` is a grant's number, or a scope that one of the caller's grants covers."""
    with app.db.transaction():
        access.require(app, "grants use")
        if not which.lstrip("#").isdecimal():
            among = ["owner"] if app.caller.kind == "owner" else grants.holders(app)
            found = grants.find(app, among, which)
            if found is None:
                raise DeniedError(
                    f"{app.caller.name} has no usable grant for {which}. {grants.remedy(app, which)}"
                )
            return grants.spend(app, found.id, reason)
        grant = grants.get(app, parse_id(which))
        if app.caller.kind != "owner" and grant.holder not in grants.holders(app):
            raise DeniedError(f"Grant #{grant.id} is held by {grant.holder}; `arc grants list` shows yours.")
        return grants.spend(app, grant.id, reason)


def revoke(app: App, grant_id: int, reason: str = "") -> Grant:
    app.caller.require_owner("revoke a grant")
    return grants.move(app, grant_id, "revoke", reason)


def listing(app: App) -> list[Grant]:
    """All of them for the owner; for others, their own."""
    grants.expire_overdue(app.acting_as(DISPATCHER))
    if app.caller.kind == "owner":
        return stored.every(app.db)
    return stored.held_by(app.db, grants.holders(app) or [app.caller.name])
