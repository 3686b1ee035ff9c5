"""Telling the owner's instructions in a sensor's task from the outside values that were filled into them."""

import re
from typing import Any

from arc.access.marking import unfenced
from arc.app import App
from arc.errors import UsageError
from arc.settings.files import read_toml
from arc.settings.keys import key_name
from arc.store.tasks import Task
from arc.text import fence

_PLACEHOLDER = r"(\{\w+\})"
_FENCED_NAME = re.compile(r"<untrusted>([\w./-]+)</untrusted>")


def sensor_file(app: App, task: Task) -> dict[str, Any]:
    """The keys of the TOML sensor that queued the task itself. Empty if there is none, or it is broken now."""
    path = app.home.root / "sensors" / f"{task.sensor}.toml"
    if task.created_by != f"sensor:{task.sensor}" or not path.is_file():
        return {}
    try:
        return _lowered(read_toml(path))
    except UsageError:
        return {}


def split(app: App, task: Task) -> tuple[str, str]:
    """The owner's words, with each value fenced in its place, and the rest of the task's text.

    The words are taken from the sensor's file and never from the task, so nothing outside can pass for them.
    """
    table = _lowered(sensor_file(app, task).get("task"))
    subject, after_subject = _refill(str(table.get("subject", "")), task.subject, whole=True)
    description, rest = _refill(str(table.get("description", "")), task.description, whole=False)
    return _joined(subject, description), _joined(after_subject, rest)


def asked(app: App, task: Task) -> str:
    """The words that may choose an action or a file. Of outside text only the subject and file names count."""
    if task.untrusted:
        words = split(app, task)[0] or task.subject
    elif task.description.startswith(task.subject.rstrip("…")):
        words = task.description
    else:
        words = _joined(task.subject, task.description)
    return app.masker.mask(unfenced(_FENCED_NAME.sub(r"\1", words))).strip()


def _refill(template: str, text: str, *, whole: bool) -> tuple[str, str]:
    """`template` filled from `text`, and what follows it there. No words, if `text` was not made from it."""
    first, *pieces = re.split(_PLACEHOLDER, " ".join(template.split()) if whole else template.strip())
    if not text.startswith(first.rstrip()):
        return "", text
    words, rest = first, text[len(first.rstrip()) :]
    for placeholder, literal in zip(pieces[::2], pieces[1::2], strict=True):
        if literal.strip():
            value, found, rest = rest.partition(literal.strip())
            if not found:
                return "", text
        elif literal or whole:
            value, rest = rest, ""
        else:
            value, _, rest = rest.partition("\n\n")
        words += _inline(value.strip(), placeholder) + literal
    return words.strip(), rest.strip()


def _inline(value: str, placeholder: str) -> str:
    if value in ("", placeholder):
        return value
    opening, *lines, closing = fence(value).split("\n")
    return opening + "\n".join(lines) + closing


def _lowered(table: object) -> dict[str, Any]:
    return {key_name(key): value for key, value in table.items()} if isinstance(table, dict) else {}


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
