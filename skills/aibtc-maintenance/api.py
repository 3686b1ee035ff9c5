"""The settings, and the connection to GitHub that github-mentions and worker-logs share."""

from collections.abc import Iterator
from contextlib import contextmanager

from arc import Context, NotConfigured, Table, keys

from .github import GitHub, expecting


class Options(Table):
    repos = keys.strings([], "The repositories to look after, like owner/name.")
    api_url = keys.string("https://api.github.com", "GitHub's API, for every skill that uses it.")
    approve = keys.flag(False, "Whether a task may approve a pull request.")


def watched(ctx: Context) -> list[str]:
    if not (repos := ctx.options(Options).repos):
        raise NotConfigured(
            'set repos = ["owner/name"] under [skills.aibtc-maintenance] in arc.toml, '
            "and a token: arc creds set --service github --key token"
        )
    return list({name.lower(): GitHub.repository(name) for name in repos}.values())


@contextmanager
def connect(ctx: Context) -> Iterator[GitHub]:
    github = GitHub(ctx.options(Options).api_url, ctx.secret("github", "token"))
    with expecting():
        yield github
