"""A task as someone asks for it, and the checks that turn it into a draft fit to store."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arc import clock
from arc.errors import UsageError, suggestion
from arc.settings.keys import read_flag, read_strings
from arc.tasks import attachments
from arc.tasks.ids import parse_id

if TYPE_CHECKING:
    from arc.app import App

MAX_SUBJECT = 1000
MAX_DESCRIPTION = 100_000
MAX_COMMAND = 20_000
MAX_NAME = 1000
MAX_AMOUNT = 10**18
CURRENCY = r"[A-Za-z$][\w.$-]{0,63}"

# Columns of the tasks table, `after` and `attach`.
Draft = dict[str, Any]
Attachable = str | os.PathLike[str] | attachments.Attachment
When = str | datetime | timedelta | None


@dataclass
class NewTask:
    """What `arc tasks add` takes, as keywords.

    `once` means that the source never gets a second task. `reply_to` is the one outside target
    (an address, a pull request) that the task may answer if it is `untrusted`. `thread` is a task whose
    thread this one continues, in the same repository and on the same branch.
    """

    subject: str
    _: KW_ONLY
    description: str = ""
    priority: int | str = 5
    source: str | None = None
    skills: Sequence[str] | str = ()
    parent: int | str | None = None
    dedup: bool = False
    once: bool = False
    at: When = None
    after: Sequence[int | str] | int | str = ()
    script: str | None = None
    check: str | None = None
    review: bool = False
    model: str | None = None
    template: str | None = None
    untrusted: bool = False
    reply_to: str | None = None
    expires: When = None
    workdir: str | os.PathLike[str] | None = None
    notify: bool = False
    agent: str | None = None
    squad: str | None = None
    reviewer: str | None = None
    reward: int | str | None = None
    currency: str | None = None
    repo: str | os.PathLike[str] | None = None
    thread: int | str | None = None
    attach: Sequence[Attachable] | Attachable = ()


def draft(app: "App", fields: Mapping[str, Any]) -> Draft:
    """Check those of `NewTask`'s fields that are given, and return them as they are stored."""
    checked = {}
    for name, value in fields.items():
        if name not in _FIELDS:
            raise UsageError(f"A task has no '{name}'.{suggestion(name, list(_FIELDS))}")
        column, read = _FIELDS[name]
        try:
            checked[column] = read(app, value)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None
    if checked.get("reviewer") or checked.get("reward"):
        checked["review"] = True
    if checked.get("repo") and checked.get("workdir"):
        raise UsageError("Give --repo, for a branch of its own, or --workdir, to work in place; not both.")
    return checked


def read_amount(value: object) -> int:
    digits = str(value).strip()
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 20 and 0 < int(digits) <= MAX_AMOUNT):
        raise UsageError(
            f"{digits[:40]!r} is not a whole number from 1 to 10^18; count money in its smallest unit."
        )
    return int(digits)


def _text(app: "App", value: object, limit: int) -> str:
    if not isinstance(value, str | None):
        raise UsageError(f"{repr(value)[:40]} is not text.")
    if len(value or "") > limit:
        raise UsageError(
            f"it is over the limit of {limit:,} characters; put the text in a file and name that."
        )
    return app.clean(value or "").strip()


def _subject(app: "App", value: object) -> str:
    subject = " ".join(_text(app, value, MAX_SUBJECT).split())
    if not subject:
        raise UsageError("it is empty; say in a line what is to be done.")
    return subject


def _name(app: "App", value: object) -> str | None:
    return _text(app, value, MAX_NAME) or None


def _command(app: "App", value: object) -> str | None:
    command = _text(app, value, MAX_COMMAND)
    if value is not None and not command:
        raise UsageError("it is empty; give a shell command.")
    return command or None


def _priority(_: "App", value: object) -> int:
    # A spreadsheet writes 2 as 2.0 or 2,0.
    digits = re.sub(r"[.,]0{1,2}$", "", str(value).strip())
    if digits not in map(str, range(1, 11)):
        raise UsageError(f"{str(value)[:40]!r} is not a whole number from 1 (first) to 10 (last).")
    return int(digits)


def _skills(app: "App", value: object) -> list[str]:
    names = read_strings(value or ())
    if not names:
        return []
    from arc.skills import resolve

    return list(dict.fromkeys(resolve(app.home, name) for name in names))


def _existing(app: "App", value: object) -> int | None:
    from arc.store import tasks

    if value is None:
        return None
    if tasks.get(app.db, task_id := parse_id(value)) is None:
        raise UsageError(f"there is no task #{task_id}; `arc tasks list --status all` lists them.")
    return task_id


def _after(app: "App", value: object) -> list[int | None]:
    listed = value if isinstance(value, list | tuple) else str(value or "").replace(",", " ").split()
    return list(dict.fromkeys(_existing(app, str(item)) for item in listed))


def _when(app: "App", value: object) -> str | None:
    if value is None or value == "":
        return None
    if isinstance(value, timedelta):
        return clock.stamp(clock.now() + value)
    if isinstance(value, datetime) and value.tzinfo:
        return clock.stamp(value.astimezone(UTC))
    text = value.isoformat() if isinstance(value, date) else str(value)
    from arc import times

    return clock.stamp(times.parse(text, app.settings.zone))


def template_file(app: "App", name: str) -> Path:
    return app.home.root / "templates" / f"{name}.md"


def _template(app: "App", value: object) -> str | None:
    name = (_name(app, value) or "").removeprefix("templates/").removesuffix(".md")
    if not name:
        return None
    known = [path.stem for path in (app.home.root / "templates").glob("*.md")]
    if name not in known:
        raise UsageError(
            f"there is no templates/{name}.md in the home; write it first.{suggestion(name, known)}"
        )
    return name


def _folder(app: "App", written: str) -> Path:
    return Path(os.path.realpath(app.home.root / os.path.expanduser(written.replace("\0", ""))))


def _workdir(app: "App", value: object) -> str | None:
    if not value:
        return None
    folder = _folder(app, str(value))
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if folder.is_relative_to(app.home.db):
        raise UsageError("db/ holds the store and can't be a workspace.")
    return None if folder == app.home.root else str(folder)


def _repo(app: "App", value: object) -> str | None:
    """A name in [repos], else a checkout's absolute path."""
    written = str(value or "").strip()
    if not written:
        return None
    named = app.settings.repos
    if written.lower() in named:
        return written.lower()
    folder = _folder(app, written)
    for name, table in named.items():
        if written == table.path or folder == _folder(app, table.path):
            return name
    if not os.path.isdir(folder):
        raise UsageError(
            f"{written[:200]!r} is neither a folder nor a name in arc.toml. Name a repository, or its URL, "
            f"under [repos.NAME].{suggestion(written, list(named))}"
        )
    if folder == app.home.root:
        raise UsageError("that is the home, where tasks work anyway; leave it out, or use --review.")
    if not ((folder / ".git").exists() or (folder / "HEAD").is_file()):
        raise UsageError(f"{folder} is not the top of a git repository; name that, or use --workdir.")
    return str(folder)


def require_listed(app: "App", repo: object) -> None:
    """For a caller from afar, who may name a repository of the owner's choosing but no folder."""
    names = list(app.settings.repos)
    if repo and str(repo).strip().lower() not in names:
        raise UsageError(
            f"repo: {str(repo)[:80]!r} is not a name under [repos] in arc.toml.{suggestion(str(repo), names)}"
        )


def _on_roster(app: "App", value: object, column: str, *also: str) -> str | None:
    """The name of an agent, or of a squad that has one."""
    name = (_name(app, value) or "").lower()
    if not name or name in also:
        return name or None
    from arc.store import agents

    roster = [agent for agent in agents.every(app.db) if agent.state != "terminated"]
    known = [*also, *filter(None, (getattr(agent, column) for agent in roster))]
    if name not in known:
        raise UsageError(
            f"no agent has the {column} {name}; `arc agents` lists them.{suggestion(name, known)}"
        )
    return name


def _currency(app: "App", value: object) -> str | None:
    name = _name(app, value)
    if name and not re.fullmatch(CURRENCY, name):
        raise UsageError(f"{name[:80]!r} is not a currency; write one like usd or credits.")
    return name


def _flag(_: "App", value: object) -> bool:
    return read_flag(value)


_FIELDS: dict[str, tuple[str, Callable[["App", Any], object]]] = {
    "subject": ("subject", _subject),
    "description": ("description", lambda app, value: _text(app, value, MAX_DESCRIPTION)),
    "priority": ("priority", _priority),
    "source": ("source", _name),
    "skills": ("skills", _skills),
    "parent": ("parent_id", _existing),
    "dedup": ("dedup", _flag),
    "once": ("once", _flag),
    "at": ("scheduled_for", _when),
    "after": ("after", _after),
    "script": ("script", _command),
    "check": ("check_command", _command),
    "review": ("review", _flag),
    "model": ("model", _name),
    "template": ("template", _template),
    "untrusted": ("untrusted", _flag),
    "reply_to": ("reply_to", _name),
    "expires": ("expires_at", _when),
    "workdir": ("workdir", _workdir),
    "notify": ("notify", _flag),
    "agent": ("agent", lambda app, value: _on_roster(app, value, "name")),
    "squad": ("squad", lambda app, value: _on_roster(app, value, "squad")),
    "reviewer": ("reviewer", lambda app, value: _on_roster(app, value, "name", "owner", "model")),
    "reward": ("reward", lambda _, value: None if value in (None, "") else read_amount(value)),
    "currency": ("currency", _currency),
    "repo": ("repo", _repo),
    "thread": ("thread_id", _existing),
    "attach": ("attach", attachments.read),
}
