"""Trying a model, an alert URL or a repository, and saving it only once it has worked."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arc.admin.round_trip import round_trip
from arc.app import App
from arc.changes import repositories
from arc.errors import ArcError, UsageError
from arc.messages import delivery
from arc.settings import Settings, edits

# Keys of [model] that describe one provider's model, and would be wrong for the next.
_OF_ONE_MODEL = ("price", "context_tokens", "reply_tokens", "api", "state")


@contextmanager
def variables(app: App, values: Mapping[str, str]) -> Iterator[None]:
    """Set these for the block. If it ends well they stay, and are saved in .env."""
    for name, value in values.items():
        edits.check_variable(name, value)
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    except BaseException:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
        raise
    for name, value in values.items():
        edits.save_variable(app.home, name, value)


@contextmanager
def _settings(app: App, table: Sequence[str], values: Mapping[str, Any]) -> Iterator[App]:
    """The home as it would be with these keys. A dispatcher sees them only if the block ends well."""
    app.caller.require_owner("change the settings")
    text = edits.with_keys(app.home, table, values)
    yield App(app.home, Settings(tomllib.loads(text), os.environ), app.caller, app.db)
    # The file may have been edited during the try.
    edits.save_settings(app.home, edits.with_keys(app.home, table, values))


def model(app: App, values: Mapping[str, Any], keys: Mapping[str, str]) -> str:
    """Have the model call a tool, with these `values` under [model] and these `keys` in .env."""
    if any(getattr(app.settings.model, key) != (value or "") for key, value in values.items()):
        values = {**dict.fromkeys(_OF_ONE_MODEL), **values}
    with _settings(app, ["model"], values) as trial, variables(app, keys):
        trip = round_trip(trial, "model")
        if trip.problem:
            raise ArcError(trial.masker.mask(trip.problem))
    return f"{trip.cycle.model or trip.cycle.backend} called a tool and used its result. {trip.cost}"


def alert_url(app: App, url: str) -> str:
    """Send a test message to the URL alone, and add it to notify.urls."""
    if "ARC_NOTIFY_URLS" in app.settings.overrides:
        raise UsageError("ARC_NOTIFY_URLS overrides arc.toml; add the URL there, or unset it.")
    if "://" not in url:
        raise UsageError("That is no URL; write one like ntfy://my-topic.")
    with _settings(app, ["notify"], {"urls": list(dict.fromkeys([*app.settings.notify.urls, url]))}):
        alone = App(app.home, Settings({"notify": {"urls": [url]}}), app.caller, app.db)
        if failures := delivery.send(alone, delivery.TEST_MESSAGE):
            raise ArcError("; ".join(failures.values()))
    return (
        "A test message was sent. If the URL is a secret, move it from arc.toml to ARC_NOTIFY_URLS in .env."
    )


def repository(app: App, written: str) -> tuple[str, str]:
    """Find the commit that work would start from. Returns the repository's name, and an account of that."""
    if re.match(r"(?i)https?://[^/]*@", written):
        raise UsageError("Leave the login out of the URL; `arc creds set` stores a forge's token.")
    path = written if repositories.is_url(written) else str(Path(os.path.expanduser(written)).resolve())
    name = _name_for(app, path)
    with _settings(app, ["repos", name], {"path": path}) as trial:
        found = repositories.resolve(trial, name)
        start = repositories.fetch_base(found)
    return name, start.warning or f"Work starts from {found.base}, now at {start.commit[:12]}."


def _name_for(app: App, path: str) -> str:
    """The name that it has under [repos], else a free one."""
    known = app.settings.repos
    if same := [name for name, table in known.items() if os.path.expanduser(table.path) == path]:
        return same[0]
    last = re.split("[/:]", path.rstrip("/"))[-1].removesuffix(".git").lower()
    stem = re.sub("[^a-z0-9]+", "-", last).strip("-")[:50] or "repo"
    taken = {name.replace("_", "-") for name in known}
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(known) + 2))]
    return next(name for name in names if name not in taken)
