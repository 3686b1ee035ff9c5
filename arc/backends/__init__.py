"""The four back ends, each a module that satisfies `request.Backend`."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, cast

from arc.errors import NotConfigured
from arc.settings.schema import BACKENDS, Model

if TYPE_CHECKING:
    from arc.backends.request import Backend


def load(name: str) -> "Backend":
    return cast("Backend", import_module(f"arc.backends.{name}"))


def resolve(model: Model, environment: Mapping[str, str]) -> str:
    """The name of the back end that `model` asks for; for auto, the first that is set up."""
    lacks = {}
    for name in BACKENDS if model.backend == "auto" else [model.backend]:
        lacks[name] = load(name).missing(model, environment)
        if lacks[name] is None:
            return name
    if model.backend != "auto":
        raise NotConfigured(f"The back end {model.backend} is not set up. {lacks[model.backend]}")
    options = "".join(f"\n  {name}: {lack}" for name, lack in lacks.items())
    raise NotConfigured(f"No model back end is set up. Any one of these will do:{options}")
