"""What confines a run on this machine, with these settings, and what does not."""

import os
from collections.abc import Iterator

from arc import backends
from arc.access import sandbox
from arc.settings import Settings
from arc.settings.schema import Model

ALWAYS = (
    "Enforced: the model's file tools stay in the task's workspace and the home's writable folders, and see "
    "neither db/, .env nor arc.toml; a run gets neither your environment nor the credentials' password; its "
    "`arc` commands have a run's rights, not yours."
)
NEVER = (
    "Not confined: your own --script and --check commands, and your and the bundled skills and sensors. "
    "They run as you, and so do any files of the model's that they execute."
)
_INSTALL = (
    "On Linux, install bubblewrap and allow it user namespaces (on Ubuntu 24.04, load AppArmor's profile "
    "bwrap-userns-restrict, from the package apparmor-profiles)"
)


def statements(settings: Settings) -> Iterator[tuple[str, str | None]]:
    """Sentences on what is enforced here, each with the fix if something of the model's runs unconfined."""
    yield ALWAYS, None
    yield from _with_sandbox(settings) if sandbox.available() else _without_sandbox(settings)
    yield from _outside_text(settings)
    for role, table in settings.model_tables.items():
        if table.command and backends.is_agent(table.backend):
            yield _agent(role, table)
    yield NEVER, None


def _agent(role: str, table: Model) -> tuple[str, str | None]:
    from arc.backends.acp import agents
    from arc.run import agent_sandbox

    known = agents.recognise(table.command)
    who = f"the agent of [{role}]"
    if not sandbox.available():
        return (
            f"Not confined: {who}, as there is no working bubblewrap. It has your rights, and takes no untrusted task.",
            f"{_INSTALL}.",
        )
    own = ", ".join(map(str, agent_sandbox.folders(table, os.environ).writable)) or "none; see `state`"
    if known:
        return (
            f"Enforced: {who}, {known.name}, runs in bubblewrap with its own shell, file and web tools off. "
            f"It can write only its own folders ({own}), and not the settings and plugins there.",
            None,
        )
    return (
        f"Not confined: the own shell and web tools of {who}, which Arc doesn't know. It runs in bubblewrap, but they "
        f"share its login, reach any host, and can leave files in its own folders ({own}) that your next use runs.",
        "Switch those tools off in its settings, and give it folders that you don't use yourself.",
    )


def _with_sandbox(settings: Settings) -> Iterator[tuple[str, str | None]]:
    what = "the model has no shell, and its code runs"
    if settings.dispatch.shell:
        what = "the model's shell and code run"
    yield f"Enforced: bubblewrap works; {what} in it, without your other files and secrets.", None
    if (hosts := settings.sandbox.hosts) is not None:
        reached = f"only {', '.join(hosts)}" if hosts else "no host"
        yield (
            f"Enforced: once a run holds outside text, its shell and check reach {reached} (sandbox.hosts).",
            None,
        )
        return
    yield (
        "Not confined: the network. What runs in bubblewrap can reach any host, this one included, even after "
        "it has read a hostile page. Recommended, and written into new homes: hosts = [] under [sandbox], or "
        "those that your jobs need.",
        None,
    )


def _outside_text(settings: Settings) -> Iterator[tuple[str, str | None]]:
    yield (
        "Enforced: a run that has read a page, an attachment or an untrusted task's text changes no memory, skill "
        "or schedule without you, and fetches no address of its own making.",
        None,
    )
    if not settings.trust.strict:
        yield (
            "Not confined: a run that gets outside text from an MCP server, a skill of yours or its shell. "
            "Recommended, and written into new homes: strict = true under [trust].",
            None,
        )


def _without_sandbox(settings: Settings) -> Iterator[tuple[str, str | None]]:
    if settings.sandbox.hosts is not None:
        yield (
            "Enforced: only bubblewrap can hold a command to sandbox.hosts, and there is none that works. So once "
            f"a run holds outside text, its shell and check are refused. {_INSTALL}.",
            None,
        )
    if settings.dispatch.shell:
        yield (
            "Not confined: the model's shell, as there is no working bubblewrap. It can read and change all "
            "that you can, the store and .env included, and so get past everything above.",
            f"{_INSTALL}, or set dispatch.shell = false.",
        )
    else:
        yield "Enforced: the model has no shell (dispatch.shell is off).", None
    if settings.dispatch.unsandboxed_code:
        yield (
            "Not confined: skills and sensors that the model writes run as you, unread, as there is no "
            "working bubblewrap and dispatch.unsandboxed_code is on.",
            f"{_INSTALL}, or set dispatch.unsandboxed_code = false.",
        )
    else:
        yield (
            "Enforced: there is no working bubblewrap, so code that the model writes waits for you. "
            "Once you approve or trust it, it is not confined.",
            None,
        )
