"""The YAML at the top of a SKILL.md, read as its author meant it. Every scalar stays text."""

import re
from typing import Any, NamedTuple

from arc.errors import UsageError

MAX_CHARACTERS = 32_000
MAX_DEPTH = 20
_MAX_EXPANDED = 4 * MAX_CHARACTERS
_TOO_DEEP = f"the front matter nests more than {MAX_DEPTH} levels deep; flatten it."


class Document(NamedTuple):
    fields: dict[str, Any] | None  # None if the file has no front matter
    body: str
    repaired: bool = False  # The front matter is not valid YAML, and was read key by key.


def parse(text: str) -> Document:
    """Split `text`, which has \\n line ends, into its fields and its body."""
    first, _, rest = text.lstrip().partition("\n")
    if first.rstrip() != "---":
        return Document(None, text.strip("\n"))
    end = re.search(r"^(?:---|\.\.\.)[ \t]*$", rest, re.MULTILINE)
    if not end:
        raise UsageError("the front matter is never closed; end it with a line of three hyphens.")
    if end.start() > MAX_CHARACTERS:
        raise UsageError(f"the front matter has more than {MAX_CHARACTERS:,} characters; shorten it.")
    block, body = rest[: end.start()], rest[end.end() :].strip("\n")
    fields = _mapping(block)
    repaired = fields is None or not isinstance(fields.get("description", ""), str)
    if fields is None or repaired:
        fields = _repair(block, depth=0)
    return Document({key.strip().lower(): value for key, value in fields.items()}, body, repaired)


def _mapping(block: str) -> dict[str, Any] | None:
    """`block` as a YAML mapping, or None if it is not one."""
    import yaml

    try:
        _check_size(block)
        value = yaml.load(block, Loader=yaml.BaseLoader)  # Builds only text, lists and mappings.
    except (yaml.YAMLError, ValueError, OverflowError):
        return None
    if value is None:
        return {}
    return value if isinstance(value, dict) else None


def _check_size(block: str) -> None:
    """Work out from the parser's events how large `block` is with its aliases expanded."""
    import yaml

    total, anchors = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(block, Loader=yaml.BaseLoader):
        if isinstance(event, yaml.AliasEvent):
            total += anchors.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = len(event.value) + 1
            total += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchors[anchor] = total - before
        if len(opened) > MAX_DEPTH:
            raise UsageError(_TOO_DEEP)
        if total > _MAX_EXPANDED:
            raise UsageError("the front matter's YAML aliases expand too far; write the values out.")


def _repair(block: str, depth: int) -> dict[str, Any]:
    """Read each key alone, so that a colon in one value costs nothing else."""
    if depth > MAX_DEPTH:
        raise UsageError(_TOO_DEEP)
    fields = {}
    for key, written in _entries(block):
        value = (_mapping(f"key: {written}") or {}).get("key")
        if value is None or (key.lower() == "description" and not isinstance(value, str)):
            value = _as_meant(key, written, depth)
        fields[key] = value
    return fields


def _as_meant(key: str, written: str, depth: int) -> Any:
    from textwrap import dedent

    first, _, below = written.partition("\n")
    structured = key.lower() in ("name", "tags", "metadata")
    if structured and written.lstrip().startswith(("[", "{", '"', "'")):
        raise UsageError(f"'{key}' in the front matter is not valid YAML; close its quotes and brackets.")
    if structured and not first.strip():
        lines = [line.strip() for line in below.split("\n") if line.strip()]
        if all(line.startswith("- ") for line in lines):
            return [line[2:] for line in lines]
        return _repair(dedent(below), depth + 1)
    text = " ".join((below if first.strip() in (">", ">-", "|", "|-") else written).split())
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _entries(block: str) -> list[tuple[str, str]]:
    """Each top-level key, with the text from its colon up to the next key."""
    entries: list[tuple[str, list[str]]] = []
    for line in block.split("\n"):
        if found := re.match(r"(\w[\w.-]*) *:(?!//)", line):
            entries.append((found[1], [line[found.end() :]]))
        elif line.startswith("#") or not (entries or line.strip()):
            continue
        elif entries:
            entries[-1][1].append(line)
        else:
            raise UsageError(f"the front matter's line {line[:60]!r} is not of the form key: value.")
    return [(key, "\n".join(lines)) for key, lines in entries]
