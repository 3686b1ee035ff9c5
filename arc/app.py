"""An open home: its settings and store, and who is calling. Every command takes one."""

import copy
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from arc import clock, wake
from arc.caller import AGENT_VARIABLE, CYCLE_VARIABLE, OWNER, Caller, hash_token
from arc.errors import ArcError, DeniedError
from arc.home import Home
from arc.settings import Settings, environment
from arc.store import journal
from arc.store.connect import open_store
from arc.store.database import Database
from arc.text import storable

if TYPE_CHECKING:
    from arc.credentials import Credentials
    from arc.masking import Masker

PASSWORD_VARIABLE = "ARC_CREDS_PASSWORD"
_SECRET_ENDINGS = ("_KEY", "_TOKEN", "PASSWORD", "_SECRET")
_SHORTEST_SECRET_VARIABLE = 8
_SAVING_SECONDS = 0.05
MODEL_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


class App:
    def __init__(self, home: Home, settings: Settings, caller: Caller = OWNER, db: Database | None = None):
        self.home, self.settings, self.caller = home, settings, caller
        self.db = db or open_store(home, settings)
        self.password = os.environ.get(PASSWORD_VARIABLE) or None
        self._only_secrets: Mapping[tuple[str, str], str] | None = None
        # Shared with the copies that `acting_as` makes: at most one entry, by the credentials file's time.
        self._unlocked: dict[int, tuple[Mapping[tuple[str, str], str], Masker]] = {}

    @classmethod
    def open(cls, given: str | os.PathLike[str] | None = None, *, env_file: bool = True) -> "App":
        """Find the home and read its environment file and settings. The store connects on first use."""
        home = Home.find(given)
        if env_file:
            environment.follow(home.env_file)
        app = cls(home, Settings.load(home))
        clock.read_bare_times_in(lambda: app.settings.zone)
        if cycle := os.environ.get(CYCLE_VARIABLE):
            app.db.patient = True
            app.caller = _run_of(app.db, cycle)
        elif token := os.environ.get(AGENT_VARIABLE):
            app.sign_in(None, token)
        return app

    def refresh(self) -> bool:
        """Take up what was saved in arc.toml or .env since they were read. False if nothing was."""
        if not self.settings.is_outdated(self.home):
            return False
        # A file that is being saved is empty for a moment, which would read as every default.
        time.sleep(_SAVING_SECONDS)
        settings = Settings.load(self.home)
        if settings.store.url != self.settings.store.url:
            raise ArcError("store.url has changed, so no task starts until you start this command again.")
        self.settings, self.password = settings, os.environ.get(PASSWORD_VARIABLE) or None
        self._unlocked = {}
        return True

    def sign_in(self, name: str | None, token: str | None) -> None:
        """Become the agent that `token` belongs to. `name` only says who is meant, and proves nothing."""
        if self.caller.kind == "run":
            raise DeniedError("A run acts as itself; leave out --as and --token.")
        if token:
            from arc.store import agents

            agent = agents.with_token(self.db, hash_token(token))
            if agent is None:
                raise DeniedError(
                    "This is no agent's token; `arc agents token NAME` gives the owner a new one."
                )
            self.caller = Caller(agent.name, "agent")
        if name is not None and name.strip().lower() != self.caller.name:
            whose = f"; this one is {self.caller.name}'s" if self.caller.kind == "agent" else ""
            raise DeniedError(f"Acting as {name} takes its token, in {AGENT_VARIABLE} or --token{whose}.")

    def acting_as(self, caller: Caller) -> "App":
        other = copy.copy(self)
        other.caller = caller
        return other

    def today(self) -> str:
        """The date in the home's zone: the day that budgets and limits count."""
        return clock.now().astimezone(self.settings.zone).date().isoformat()

    def wake(self) -> None:
        """Tell `arc serve`, if it runs, that there may be work. Pass it to `db.after_commit`."""
        wake.signal(self.home)

    def record(
        self,
        machine: str,
        ref: int | str,
        action: str,
        reason: str | None = None,
        *,
        from_state: str | None = None,
        to_state: str | None = None,
        data: object = None,
    ) -> int:
        """Journal what the caller did, in the transaction that does it."""
        if machine == "task" and self.db.machine and self.caller.cycle_id:
            # Its machine may have been given up for dead since the command began.
            _run_of(self.db, str(self.caller.cycle_id), cancelled_too=True)
        reason = self.clean(reason) if reason else None
        states = {"from_state": from_state, "to_state": to_state}
        return journal.append(
            self.db, machine, ref, action, self.caller.name, reason=reason, data=data, **states
        )

    def clean(self, text: str) -> str:
        """Text fit to store: known secrets are masked in all but what the owner types."""
        return storable(text if self.caller.kind == "owner" else self.masker.mask(text))

    @property
    def credentials(self) -> "Credentials":
        from arc.credentials import Credentials

        return Credentials(self.home.credentials_file, self.password)

    @property
    def masker(self) -> "Masker":
        """Masks the stored credentials, their password, the store's, and the keys in this process's environment."""
        return self._unlock()[1]

    def secrets(self) -> Mapping[tuple[str, str], str]:
        """The stored credentials by service and key. Raises if there are some that can't be unlocked."""
        if self._only_secrets is not None:
            return self._only_secrets
        return self._unlock()[0] or self.credentials.all()

    def limit_secrets(self, secrets: Mapping[tuple[str, str], str]) -> None:
        """For a process that has no password, and was handed these."""
        self._only_secrets = secrets

    def _unlock(self) -> "tuple[Mapping[tuple[str, str], str], Masker]":
        file = self.home.credentials_file
        version = file.stat().st_mtime_ns if file.exists() else 0
        if version not in self._unlocked:
            from arc.masking import Masker, is_placeholder

            stored = self._only_secrets or {}
            if version and self.password:
                with suppress(ArcError):
                    stored = self.credentials.all()
            of_models = {*MODEL_KEYS, *(table.key_env for table in self.settings.model_tables.values())}
            keys = [
                value
                for name, value in os.environ.items()
                if (name.endswith(_SECRET_ENDINGS) or name in of_models)
                and len(value) >= _SHORTEST_SECRET_VARIABLE
                and not (name in of_models and is_placeholder(value))
            ]
            keys += self.settings.store.passwords
            self._unlocked.clear()
            self._unlocked[version] = stored, Masker([*stored.values(), *keys, self.password or ""])
        return self._unlocked[version]


class SkillContext(Protocol):
    """The part of a skill's `ctx` that code below the sdk needs."""

    name: str
    dry_run: bool

    @property
    def log(self) -> Callable[[str], None]: ...

    @property
    def _app(self) -> App: ...


def _run_of(db: Database, cycle_id: str, *, cancelled_too: bool = False) -> Caller:
    from arc.store import cycles, tasks

    cycle = cycles.get(db, int(cycle_id)) if cycle_id.isdecimal() else None
    task = tasks.get(db, cycle.task_id) if cycle and cycle.ended_at is None else None
    if cycle is None or task is None or (task.status == "cancelled" and not cancelled_too):
        raise DeniedError("This run has ended, so its `arc` command no longer works.")
    return Caller(f"run:{task.id}", "run", task.id, cycle.id, task.untrusted)
