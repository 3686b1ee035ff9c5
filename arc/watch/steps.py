"""A tool call and its result, reduced to what the rules compare."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from arc.text import one_line

_PATH_KEYS = ("path", "file_path", "notebook_path")
# The model's caption for a command and its patience are no part of what the command does.
_REMARK_KEYS = ("description", "timeout")
_DECLARATION = re.compile(r"\btasks\s+(?:phase|wait)\b[^;&|\n]*")
_DECLARATION_REPLY = re.compile("phase|wait", re.IGNORECASE)
# What differs between two occurrences of one error: a line number, an address, the time that it took.
_NOISE = re.compile(r"\bline \d+|\b0x[0-9a-fA-F]{6,}|\bin \d+\.\d+ ?m?s\b")
_WORD = re.compile(r"\w+")
_DIGIT = re.compile(r"\d")
_GIST = 1000
_RECORDED = 200


class Call(NamedTuple):
    """`key` stands for the whole call, and `target_key` for its file if it has one.

    A call that changes a file has `after`, a hash of the new text.
    """

    label: str
    key: int
    target: str
    target_key: int
    path: str
    command: str
    arguments: str
    declares: bool
    before: str
    after: str


class Step(NamedTuple):
    """`result` stands for the whole output, and `gist` for an error without its arguments and numbers."""

    call: Call
    ok: bool
    result: int
    gist: int
    said: str

    @property
    def key(self) -> int:
        return self.call.key ^ self.result

    def __str__(self) -> str:
        return f"{self.call.label} -> {'ok' if self.ok else 'failed'}: {self.said or '(no output)'}"


def fingerprint(*parts: object) -> int:
    return int.from_bytes(sha256(_bytes("\0".join(map(str, parts)))).digest()[:4])


def content_hash(text: str) -> str:
    return sha256(_bytes(text)).hexdigest()[:12]


def read_call(name: str, arguments: Mapping[str, Any], digest: str = "") -> Call:
    """`digest` stands for the arguments where a recording has cut them short."""
    path = _text(arguments, *_PATH_KEYS) or ""
    command = _command(arguments)
    declares = "tasks" in command and bool(_DECLARATION.search(command))
    before, after = _change(arguments) if path else ("", "")
    kept = {**arguments, "content": after} if after else dict(arguments)
    if command:
        kept = {key: value for key, value in kept.items() if key not in ("args", *_REMARK_KEYS)}
        # All declarations are one call, so that a new name or duration is not progress.
        kept["command"] = _DECLARATION.sub("", command) if declares else command
    whole = _json(kept)
    shown = command or path or (whole if kept else "")
    label = _brief(shown if shown.startswith(f"{name} ") else f"{name} {shown}", 80)
    key = fingerprint(name, whole if declares else digest or whole)
    return Call(
        label=label,
        key=key,
        target=_brief(path or command, 200) or label,
        target_key=fingerprint(path) if path else key,
        path=path[:4096],
        command=_brief(command[:500].replace("\n", "; "), 500) if not path else "",
        arguments=f"{path[:_GIST]} {command[:_GIST]} {whole[:_GIST]}",
        declares=declares,
        before=before,
        after=after,
    )


def read_step(call: Call, output: str, ok: bool, digest: str = "") -> Step:
    """`digest` stands for the output where a recording has cut it short."""
    said = _brief(output, 80)
    if call.declares:
        digest, output = "", _beside_declaration(call, output)
    if digest and digest != content_hash(output):
        result = fingerprint(ok, digest)
        # Errors that begin alike may end differently, so one that was cut short is only compared whole.
        cut = len(output) >= _RECORDED
    else:
        result, cut = fingerprint(ok, output if ok else _steady(output)), False
    return Step(call, ok, result, result if ok or cut else _gist(call, output), said)


def _beside_declaration(call: Call, output: str) -> str:
    """What the other commands on a declaration's line printed."""
    if not re.search("[;&|]", call.command):
        return ""
    return "\n".join(line for line in output.splitlines() if not _DECLARATION_REPLY.search(line))


def _steady(error: str) -> str:
    """An error without the noise at its ends, where positions and timings are printed."""
    head, rest = error[:_GIST], error[_GIST:]
    return _NOISE.sub("", head) + rest[:-_GIST] + _NOISE.sub("", rest[-_GIST:])


def _gist(call: Call, output: str) -> int:
    words = _WORD.findall(output if len(output) <= 2 * _GIST else output[:_GIST] + output[-_GIST:])
    given = set(_WORD.findall(call.arguments.replace("\\n", " ")))
    return fingerprint(" ".join(word for word in words if word not in given and not _DIGIT.search(word)))


def _command(arguments: Mapping[str, Any]) -> str:
    args = arguments.get("args")
    return " ".join(map(str, args)) if isinstance(args, list) else _text(arguments, "command") or ""


def _change(arguments: Mapping[str, Any]) -> tuple[str, str]:
    """Hashes of the text that a call replaces ('' for a whole file) and of the text that it writes."""
    if (content := _text(arguments, "content")) is not None:
        return "", content_hash(content)
    if (new := _text(arguments, "new", "new_string", "new_source")) is not None:
        return content_hash(_text(arguments, "old", "old_string") or ""), content_hash(new)
    return "", ""


def _brief(text: str, limit: int) -> str:
    return one_line(text[: limit * 3], limit)


def _json(arguments: Mapping[str, Any]) -> str:
    try:
        return json.dumps(arguments, sort_keys=True, default=str, ensure_ascii=False)
    except RecursionError:
        return " ".join(arguments)


def _text(arguments: Mapping[str, Any], *keys: str) -> str | None:
    return next((value for key in keys if isinstance(value := arguments.get(key), str)), None)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
