"""What a sensor or a skill's command is handed."""

import logging
from collections.abc import Callable
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from arc import clock, notify
from arc.app import App
from arc.errors import ArcError, DeniedError, NotConfigured
from arc.store.tasks import Task
from arc.tasks import adding, lifecycle
from arc.tasks.new import NewTask


class Log(logging.LoggerAdapter[logging.Logger]):
    """A logger that can also be called: `ctx.log("seen 3")`."""

    def __call__(self, message: object, *args: object) -> None:
        self.info(message, *args)


class Context:
    """`state` is a sensor's memory between runs, stored with its tasks, and only if it succeeds."""

    def __init__(
        self,
        name: str,
        home: Path,
        settings: dict[str, Any],
        zone: tzinfo,
        *,
        state: dict[str, Any],
        app: App | None,
        dry_run: bool = False,
    ) -> None:
        self.name, self.home, self.settings, self.zone = name, home, settings, zone
        self.state, self.dry_run = state, dry_run
        self.log = Log(logging.getLogger(f"arc.extension.{name}"))
        self._trusted_app = app

    @property
    def now(self) -> datetime:
        """Arc's clock, in the home's zone."""
        return clock.now().astimezone(self.zone)

    def secret(self, name: str, key: str | None = None) -> str:
        """A stored credential: `secret("token")` of this skill, or `secret("github", "token")`."""
        if key is None:
            name, _, key = name.partition("/") if "/" in name else (self.name, "", name)
        if self._trusted_app is None:
            raise DeniedError(
                "Code that the model wrote gets no secrets until the owner runs `arc changes trust`."
            )
        value = self._trusted_app.secrets().get((name, key))
        if value is None:
            raise NotConfigured(f"needs a secret: arc creds set --service {name} --key {key}")
        return value

    @property
    def _app(self) -> App:
        if self._trusted_app is None:
            raise DeniedError(
                "Code that the model wrote can't reach the store until the owner runs `arc changes trust`."
            )
        return self._trusted_app

    @property
    def task(self) -> Task | None:
        """The task whose run called this command, if one did."""
        app = self._trusted_app
        return lifecycle.get(app, app.caller.task_id) if app and app.caller.task_id else None

    def add_task(self, new: NewTask) -> Task:
        """For commands. A sensor yields its tasks instead, so that they are stored with its state."""
        if self._app.caller.kind == "arc":
            raise ArcError("A sensor yields its tasks; `add_task` is for a skill's commands.")
        return adding.add(self._app, new).task

    def alert(self, cause: str, text: str) -> None:
        """Tell the owner, once until `recovered(cause)`."""
        if self.dry_run:
            self.log(f"would alert: {text}")
        else:
            notify.alert(self._app, f"skill:{self.name}:{cause}", text)

    def recovered(self, cause: str, text: str | None = None) -> None:
        if not self.dry_run:
            notify.clear(self._app, f"skill:{self.name}:{cause}", text)

    def send(self, key: str, deliver: Callable[[], Any], *, kind: str, target: str, summary: str) -> Any:
        """Cause an outside effect at most once per `key`, and return what `deliver` returned that once."""
        from arc import outbox

        if self.dry_run:
            self.log(f"would send {kind} to {target}: {summary}")
            return None
        return outbox.send(self._app, key, deliver, kind=kind, target=target, summary=summary).result
