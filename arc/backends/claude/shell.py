"""Reading a shell line that may hold only `arc` commands. What runs is rebuilt from the words read."""

import re
import shlex
from collections.abc import Mapping

from arc.errors import DeniedError

VARIABLES = ("ARC_HOME", "ARC_TASK_ID")

_NAMES = "|".join(VARIABLES)
_VARIABLE = rf"\$(?:{_NAMES})\b|\$\{{(?:{_NAMES})\}}"
# A dollar sign that starts no name or substitution, as in $5, is text.
_DOLLAR = rf"{_VARIABLE}|\$(?![A-Za-z_{{(])"
_PIECE = rf"""'[^']*'|"(?:[^"\\$`]|\\.|{_DOLLAR})*+"|\\.|(?!\$['"])(?:{_DOLLAR})|[^\s'"\\$`;&|<>()]"""
_TOKEN = re.compile(
    r"(?P<space>[ \t\r]+|\\\n|#[^\n]*)|(?P<join>&&|\|\||[;\n])|(?P<errors>2>(?:&1| ?/dev/null)(?=[\s;&|]|$))"
    rf"|(?P<word>(?:{_PIECE})++)",
    re.DOTALL,
)
_RULE = (
    "Only `arc` commands may run here, joined by && or ; if you like: no other program, cd, pipe, "
    "redirection, $(...) or variable. Put text in single quotes. Use Read, Write, Edit and Glob for files."
)


def only_arc(line: str, variables: Mapping[str, str]) -> str:
    """`line` with every word quoted, so that the shell expands nothing; DeniedError if it does more."""
    parts: list[str] = []
    position, at_start = 0, True
    while position < len(line):
        token = _TOKEN.match(line, position)
        if token is None:
            raise DeniedError(_RULE)
        position = token.end()
        if token["space"] or (at_start and token[0] == "\n"):
            continue
        part = shlex.quote(_unquoted(token[0], variables)) if token["word"] else token[0]
        if at_start and part != "arc":
            raise DeniedError(_RULE)
        parts.append(part)
        at_start = bool(token["join"])
    if not parts:
        raise DeniedError(_RULE)
    return " ".join(parts)


def _unquoted(word: str, variables: Mapping[str, str]) -> str:
    def plain(found: re.Match[str]) -> str:
        piece = found[0]
        if piece[0] == "'":
            return piece[1:-1]
        if piece[0] == '"':
            return re.sub(rf'\\[$`"\\\n]|{_VARIABLE}', plain, piece[1:-1])
        if piece[0] == "\\":
            return piece[1].strip("\n")
        return variables.get(piece.strip("${}"), "") if len(piece) > 1 else piece

    return re.sub(_PIECE, plain, word, flags=re.DOTALL)
