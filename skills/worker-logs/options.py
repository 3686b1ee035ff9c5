"""The settings: forks to keep level with their upstream, and deployments to read."""

from typing import Any
from urllib.parse import urlsplit

from arc import Table, UsageError, keys


class Deployment(Table):
    url = keys.string("", "Its https address.")
    apps = keys.strings([], "The ids of the apps whose logs are read.")

    REQUIRED = ("url", "apps")


def _deployments(value: Any) -> dict[str, Deployment]:
    found = {
        alias: Deployment(keys.read_mapping(table), f"{alias}: ")
        for alias, table in keys.read_mapping(value).items()
    }
    for alias, deployment in found.items():
        is_local = deployment.url.startswith("http://") and urlsplit(deployment.url).hostname in (
            "localhost",
            "127.0.0.1",
            "::1",
        )
        if not (deployment.url.startswith("https://") or is_local):
            raise UsageError(f"{alias}: the url must start with https://, because keys are sent to it.")
    return found


class Options(Table):
    upstream = keys.string("", "The repository that the forks follow, like owner/name.")
    forks = keys.strings([], "Its forks, like owner/name.")
    branch = keys.string("main", "The branch that is kept level.")
    deployments = keys.Key({}, "A table of url and apps for each alias.", _deployments)
