"""The back ends. Each name in `settings.schema.BACKENDS` is a module here, with a `BACKEND`."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from arc.errors import NotConfigured
from arc.settings.schema import AUTOMATIC, BACKENDS, Model

if TYPE_CHECKING:
    from arc.backends.request import Backend


def load(name: str) -> "Backend":
    backend: Backend = import_module(f"{__name__}.{name}").BACKEND
    return backend


def is_free(name: str) -> bool:
    """Whether runs on a back end cost nothing. A stored run may name one that is not in the table."""
    return name in BACKENDS and load(name).free


def is_agent(name: str) -> bool:
    """Whether a table's `backend` names another agent. `auto` never takes one."""
    return name in BACKENDS and load(name).is_agent


def candidates(model: Model) -> tuple[str, ...]:
    """The back ends that `model` may mean, in the order in which they are tried."""
    return AUTOMATIC if model.backend == "auto" else (model.backend,)


def resolve(model: Model, environment: Mapping[str, str]) -> str:
    """The name of the back end that `model` asks for; for auto, the first that is set up."""
    lacks = {}
    for name in candidates(model):
        lacks[name] = load(name).missing(model, environment)
        if lacks[name] is None:
            return name
    if model.backend != "auto":
        raise NotConfigured(f"The back end {model.backend} is not set up. {lacks[model.backend]}")
    options = "".join(f"\n  {name}: {lack}" for name, lack in lacks.items())
    raise NotConfigured(f"No model back end is set up. Any one of these will do:{options}")
