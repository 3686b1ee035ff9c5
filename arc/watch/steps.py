"""A tool call and its result, reduced to what the rules compare."""

import json
import re
import zlib
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from arc.text import one_line

_PATH_KEYS = ("path", "file_path", "notebook_path")
# The model's caption for a command and its patience are no part of what the command does.
_REMARK_KEYS = ("description", "timeout")
_DECLARATION = re.compile(r"\btasks\s+(?:phase|wait)\b[^;&|\n]*")
_DECLARATION_REPLY = re.compile("phase|wait", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_DIGIT = re.compile(r"\d")
_GIST = 1000
_RECORDED = 200


class Call(NamedTuple):
    """`key` stands for the whole call. A call that changes a file has `after`, a hash of the new text."""

    label: str
    key: int
    path: str
    command: str
    words: frozenset[str]
    declares: bool = False
    before: str = ""
    after: str = ""

    @property
    def target(self) -> str:
        return self.path or self.command or self.label

    @property
    def target_key(self) -> int:
        return fingerprint(self.path) if self.path else self.key


class Step(NamedTuple):
    """`result` stands for the whole output, and `gist` for an error without its arguments and numbers."""

    call: Call
    ok: bool
    result: int
    gist: int
    said: str

    @property
    def key(self) -> int:
        return fingerprint(self.call.key, self.result)

    def __str__(self) -> str:
        return f"{self.call.label} -> {'ok' if self.ok else 'failed'}: {self.said or '(no output)'}"


def fingerprint(*parts: object) -> int:
    return zlib.crc32(sha256(_bytes("\0".join(map(str, parts)))).digest())


def content_hash(text: str) -> str:
    return sha256(_bytes(text)).hexdigest()[:12]


def read_call(name: str, arguments: Mapping[str, Any], digest: str = "") -> Call:
    """`digest` stands for the arguments where a recording has cut them short."""
    path = _text(arguments, *_PATH_KEYS) or ""
    command = _command(arguments)
    declares = bool(_DECLARATION.search(command))
    kept = dict(arguments)
    if command:
        kept = {key: value for key, value in kept.items() if key not in ("args", *_REMARK_KEYS)}
        # All declarations are one call, so that a new name or duration is not progress.
        kept["command"] = _DECLARATION.sub("", command)
    whole = json.dumps(kept, sort_keys=True, default=str, ensure_ascii=False)
    shown = command or path or (whole if kept else "")
    before, after = _change(arguments) if path else ("", "")
    return Call(
        label=one_line(shown if shown.startswith(f"{name} ") else f"{name} {shown}", 80),
        key=fingerprint(name, whole if declares else digest or whole),
        path=path[:4096],
        command=one_line(command, 80),
        words=frozenset(_WORD.findall(f"{path} {command[:_GIST]} {whole[:_GIST]}".replace("\\n", " "))),
        declares=declares,
        before=before,
        after=after,
    )


def read_step(call: Call, output: str, ok: bool, digest: str = "") -> Step:
    """`digest` stands for the output where a recording has cut it short."""
    said = one_line(output, 80)
    if call.declares:
        digest = ""
        output = "\n".join(line for line in output.splitlines() if not _DECLARATION_REPLY.search(line))
    result = fingerprint(ok, digest or output)
    # Errors that begin alike may end differently, so one that was cut short is only compared whole.
    cut = bool(digest) and len(output) >= _RECORDED and digest != content_hash(output)
    return Step(call, ok, result, result if ok or cut else _gist(call, output), said)


def _gist(call: Call, output: str) -> int:
    words = _WORD.findall(output if len(output) <= 2 * _GIST else output[:_GIST] + output[-_GIST:])
    return fingerprint(*(word for word in words if word not in call.words and not _DIGIT.search(word)))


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


def _text(arguments: Mapping[str, Any], *keys: str) -> str | None:
    return next((value for key in keys if isinstance(value := arguments.get(key), str)), None)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
