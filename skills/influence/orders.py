"""The one language in which bots, models and people make their moves: an order a line."""

import re
from contextlib import suppress
from typing import NamedTuple

from arc import UsageError, text

from . import rules
from .events import Data

MAX_ORDERS = 20
FORMS = {
    "say": "say TEXT",
    "whisper": "whisper NAME TEXT",
    "ally": "ally NAME TEXT",
    "rumor": "rumor TEXT [image: DESCRIPTION]",
    "vote": "vote NAME",
    "eliminate": "eliminate NAME",
    "trust": f"trust NAME NUMBER (-{rules.MAX_TRUST} to {rules.MAX_TRUST})",
    "diary": "diary TEXT",
    "pass": "pass",
    "leave": "leave",
}
MOVES = {
    "INTRODUCTION": ("say",),
    "LOBBY": ("say",),
    "WHISPER": ("whisper", "ally"),
    "RUMOR": ("rumor",),
    "VOTE": ("vote",),
    "POWER": ("eliminate",),
}
AT_ANY_TURN = ("trust", "diary", "pass", "leave")


class Order(NamedTuple):
    verb: str
    name: str | None = None
    text: str = ""
    image: str | None = None


def cap(turn: Data) -> int:
    """How many moves a turn allows."""
    return rules.OPENINGS[turn["phase"]].cap if turn["phase"] in rules.OPENINGS else 1


def explain(turn: Data) -> str:
    moves = " or ".join(f"`{FORMS[verb]}`" for verb in MOVES[turn["phase"]])
    names = f" NAME is {rules.listed(turn['options'], 'or')}." if "NAME" in moves else ""
    return f"{moves}, {'once' if cap(turn) == 1 else f'up to {cap(turn)} times'}.{names}"


def split(line: str) -> tuple[str, str]:
    """The first word, less the punctuation and Markdown that writers put around it, and the rest."""
    word, _, rest = text.one_line(line, rules.MAX_TEXT * 4).lstrip("-*>` ").rstrip("` ").partition(" ")
    return word.strip("*`:,.!@\"'").lower(), rest


def read(line: str, turn: Data) -> Order:
    verb, rest = split(line)
    if verb not in (*MOVES[turn["phase"]], *AT_ANY_TURN):
        raise UsageError(f"That is no order for this phase. Write {explain(turn)}")
    form, name = FORMS[verb], None
    if "NAME" in form:
        word, rest = split(rest)
        names = turn["players"] if verb == "trust" else turn["options"]
        name = next((one for one in names if one.lower() == word), None)
        if name is None:
            raise UsageError(f"Name {rules.listed(names, 'or')}.")
    if verb == "ally":
        rest = rest or "Shall we stick together?"
    wrong_number = verb == "trust" and not re.fullmatch(f"[-+]?[0-{rules.MAX_TRUST}]", rest)
    if wrong_number or ("TEXT" in form and not rest) or (form == verb and rest):
        raise UsageError(f"Write `{form}`.")
    if len(rest) > rules.MAX_TEXT:
        raise UsageError(f"Keep it to {rules.MAX_TEXT} characters.")
    if pictured := re.fullmatch(r"(.+?) ?\[image: ?(.+)\]", rest):
        return Order(verb, name, pictured[1], pictured[2])
    return Order(verb, name, rest)


def usable(answer: str, turn: Data) -> list[Order]:
    """The orders in an answer. Its other lines are skipped."""
    found = []
    for line in answer.splitlines():
        with suppress(UsageError):
            found.append(read(line, turn))
    return found[:MAX_ORDERS]
