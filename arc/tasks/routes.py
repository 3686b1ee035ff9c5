"""Which tables of arc.toml may run a task: the one that it chose, and then the fallback."""

from typing import NamedTuple

from arc import backends
from arc.app import App
from arc.settings.keys import key_name
from arc.settings.schema import Model
from arc.store.tasks import Task


class Route(NamedTuple):
    # The table: model, fallback or models.NAME.
    role: str
    settings: Model
    # A model of the task's own choice, which is asked for in place of the table's.
    own: str = ""

    @property
    def lane(self) -> str:
        """What can be down by itself: a table, or one model that tasks ask it for."""
        return f"{self.role}/{self.own}" if self.own else self.role


def of(app: App, task: Task | None) -> list[Route]:
    """The routes in the order in which they are tried. Without a task, those of one that chose nothing."""
    tables, wanted = app.settings.model_tables, _wanted(app, task) if task else ""
    spare = [Route("fallback", tables["fallback"])] if "fallback" in tables else []
    for name, named in app.settings.models.items():
        if key_name(name) == key_name(wanted):
            route = Route(f"models.{name}", tables[f"models.{name}"])
            return [route, *spare] if named.fallback else [route]
    own = "" if wanted == tables["model"].name else wanted
    return [Route("model", tables["model"], own), *spare]


def _wanted(app: App, task: Task) -> str:
    """The task's model, else its agent's, else its repository's."""
    if task.model:
        return task.model
    if task.agent or task.squad:
        from arc.tasks import hosted

        if (host := hosted.host_of(app, task)) and host.model:
            return host.model
    repository = app.settings.repos.get(task.repo or "")
    return repository.model if repository else ""


def refusal(route: Route, task: Task | None) -> str | None:
    """Why the route can't take this task, though it takes others."""
    if task is None or not task.untrusted or not backends.is_agent(route.settings.backend):
        return None
    from arc.access import sandbox

    if sandbox.available():
        return None
    return (
        f"the agent of [{route.role}] takes no untrusted task without a working bubblewrap. Install that, "
        "set up a [fallback], or choose another model with `arc tasks update N --model NAME`"
    )
