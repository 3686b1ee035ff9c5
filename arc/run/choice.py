"""Which back end takes a task's run, if any may."""

import os
from typing import TYPE_CHECKING, NamedTuple

from arc import backends
from arc.app import App
from arc.errors import NotConfigured
from arc.messages import notify
from arc.run import keys
from arc.settings.schema import Model
from arc.store.tasks import Task
from arc.tasks import pauses, routes
from arc.tasks.routes import Route

if TYPE_CHECKING:
    from arc.backends.request import Backend, Window


class Choice(NamedTuple):
    route: Route
    backend: str

    @property
    def settings(self) -> Model:
        return self.route.settings

    @property
    def traits(self) -> "Backend":
        return backends.load(self.backend)

    def model_for(self, task: Task) -> str:
        return self.route.own or self.settings.name or self.traits.default_model

    def window(self, app: App, task: Task) -> "Window":
        from arc.backends.request import Window

        if self.traits.window:
            return self.traits.window(app.home.origin, self.model_for(task), self.settings.context_tokens)
        return Window(self.settings.context_tokens or self.traits.context_tokens)


def choose(app: App, task: Task | None = None) -> Choice:
    """The task's first back end that is not in an outage. Raises NotConfigured if none is set up."""
    down, lacks = pauses.outages(app), []
    for route in routes.of(app, task):
        if outage := pauses.holding(route, down):
            lacks.append(pauses.describe(outage))
            continue
        if refusal := routes.refusal(route, task):
            lacks.append(f"Untrusted tasks wait: {refusal}.")
            continue
        try:
            return Choice(route, keys.resolve(app.settings, route.role, os.environ))
        except NotConfigured as error:
            lacks.append(str(error))
    raise NotConfigured("\n".join(lacks))


def choose_or_alert(app: App, task: Task) -> Choice:
    first = routes.of(app, task)[0]
    cause = "setup" if first.role == "model" else f"setup:{first.role}"
    if task.untrusted and backends.is_agent(first.settings.backend):
        # That a trusted task runs is no sign that this one can.
        cause += ":untrusted"
    try:
        choice = choose(app, task)
    except NotConfigured as error:
        notify.alert(app, cause, f"Tasks are waiting. {error}")
        raise
    notify.clear(app, cause, "Recovered: a model back end is set up, and the queue has resumed.")
    return choice


def likely(app: App, task: Task | None = None) -> Choice:
    """The back end to show a prompt for, even while none can run."""
    try:
        return choose(app, task)
    except NotConfigured:
        route = routes.of(app, task)[0]
        return Choice(route, backends.candidates(route.settings)[0])
