"""Which of the owner's variables a back end gets, so that a key reaches only the one that it was meant for."""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from arc import backends
from arc.access import confinement
from arc.backends.request import Backend, Variables
from arc.errors import NotConfigured
from arc.settings import Settings
from arc.settings.schema import Model


def resolve(settings: Settings, role: str, environment: Mapping[str, str]) -> str:
    """The back end of the table `role`. Raises NotConfigured if it lacks something, such as its key."""
    table = settings.model_tables[role]
    if table.key_env and not environment.get(table.key_env, "").strip():
        raise NotConfigured(f"[{role}] has no key. Put the variable that its key_env names in .env.")
    view = dict(environment)
    for name in backends.candidates(table):
        view = _with_own_key(settings, role, backends.load(name).variables, view)
    try:
        found = backends.resolve(table, view)
    except NotConfigured as error:
        if role.startswith("models."):
            raise NotConfigured(f"[{role}]: {error} A key of its own is named by key_env.") from None
        raise
    named = settings.models.get(role.removeprefix("models.")) if role.startswith("models.") else None
    if named and named.base_url and "backend" not in vars(named) and not backends.load(found).endpoint:
        # `claude` would take its login to that address, and the others would ignore it.
        raise NotConfigured(f'[{role}] has a base_url, so name its back end too, like backend = "openai".')
    return found


def for_backend(
    settings: Settings, role: str, backend: str, environment: Mapping[str, str], base: Mapping[str, str]
) -> dict[str, str]:
    """The environment of a back end's process. `base` is what Arc's tools get too."""
    table, traits = settings.model_tables[role], backends.load(backend)
    usual_keys = traits.variables.keys if traits.variables else ()
    wanted = [*traits.environment, *table.pass_env]
    if table.key_env:
        wanted.append(table.key_env)
    given = {**confinement.select(environment, wanted), **base}
    for other in _others(settings, role):
        if other.key_env not in usual_keys and not _names(table, other.key_env):
            given.pop(other.key_env, None)
    given = _with_own_key(settings, role, traits.variables, given, environment)
    return _sparing_the_login(settings, role, traits, given, environment)


def _others(settings: Settings, role: str) -> list[Model]:
    return [table for name, table in settings.model_tables.items() if name != role]


def _names(table: Model, variable: str) -> bool:
    """Whether the table asks for that variable in so many words."""
    return variable == table.key_env or bool(confinement.select({variable: ""}, table.pass_env))


def _with_own_key(
    settings: Settings,
    role: str,
    usual: Variables | None,
    given: Mapping[str, str],
    environment: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """`given`, with the table's own key in the usual place, or without a key that belongs to another address."""
    table, kept = settings.model_tables[role], dict(given)
    if usual is None:
        return kept
    if table.key_env:
        place = table.key_env if table.key_env in usual.keys else usual.keys[0]
        kept = {name: value for name, value in given.items() if name not in usual.keys}
        kept[place] = given.get(table.key_env, "")
    if table.base_url:
        for name in {*usual.keys, usual.headers} - set(usual.keys if table.key_env else ()):
            if not _names(table, name) and _is_anothers(settings, role, name, usual, environment or given):
                kept.pop(name, None)
    return kept


def _is_anothers(
    settings: Settings, role: str, variable: str, usual: Variables, environment: Mapping[str, str]
) -> bool:
    """Whether a table at another server names that variable, or has the first claim to it."""
    server, is_named = _server(settings.model_tables[role].base_url), role.startswith("models.")
    for other_role, other in settings.model_tables.items():
        address = other.base_url or environment.get(usual.address, "")
        if _server(address) == server:
            continue
        if variable == other.key_env or (is_named and _names(other, variable)):
            return True
        # [model] and [fallback] come first, and keep what is no other table's key_env.
        comes_first = is_named and not (other_role.startswith("models.") and other.base_url)
        # A server without TLS is one's own, and seldom wants a key.
        uses_it = not address.lower().startswith("http:") and not (other.key_env and variable in usual.keys)
        if comes_first and uses_it and _backend_using(usual, other, environment):
            return True
    return False


def _server(address: str) -> str:
    with suppress(ValueError):
        return urlsplit(address.strip().lower()).netloc
    return address


def _backend_using(usual: Variables, table: Model, environment: Mapping[str, str]) -> Backend | None:
    """The table's back end, if it is one that looks for its key in those variables."""
    try:
        name = backends.resolve(table, environment) if table.backend == "auto" else table.backend
    except NotConfigured:
        return None
    backend = backends.load(name)
    return backend if backend.variables == usual else None


def _sparing_the_login(
    settings: Settings, role: str, backend: Backend, given: dict[str, str], environment: Mapping[str, str]
) -> dict[str, str]:
    """`given`, without other tables' keys if there is a login: a key would move a subscription to paid billing."""
    if backend.has_login is None or backend.variables is None:
        return given
    table, others, usual = settings.model_tables[role], _others(settings, role), backend.variables
    present = [key for key in usual.keys if given.get(key)]
    if table.key_env or any(_names(table, key) for key in present):
        return given
    users = []
    for other in others:
        found = _backend_using(usual, other, environment)
        if found and found.key_variable and not other.key_env:
            users.append(other)
    theirs = {key for key in present if users or any(_names(each, key) for each in others)}
    if not theirs:
        return given
    if any(not each.base_url for each in users):
        # The login must not go to their gateway either.
        theirs |= {usual.address, usual.headers}
    spared = {name: value for name, value in given.items() if name not in theirs or _names(table, name)}
    return spared if backend.has_login(spared) else given
