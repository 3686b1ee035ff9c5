"""What the words of a task show to be beyond a small model, which itself would claim that it can do anything."""

import re
from pathlib import PurePath


def _any_of(words: str) -> str:
    return rf"(?P<word>{'|'.join(words.split())})(?![\w/-]|\.\w)".replace("_", r"\s")


# Where an order can begin: at a sentence, or at a clause of one.
_CLAUSE = r"(?:^|[\n:;,]|[.!?]\s|\b(?:and|then|also|please|you)\s)\s*"
_ITS_WORK = _CLAUSE + _any_of(
    "what which who whose when where why how is are was were do does did has have explain describe say answer "
    "tell_me give name list summari[sz]e sum_up condense shorten rewrite reword write draft compose add append note"
)
_OTHER_WORK = _CLAUSE + _any_of(
    "send e?mail forward post publish upload download fetch search look_up call phone book buy pay run start "
    "restart stop install deploy commit push delete remove move rename copy sort replace change edit fix update "
    "correct remind schedule cancel notify print translate"
)
_ARITHMETIC = r"\b" + _any_of(
    r"totals? in_all altogether average sum_of add_up calculate count difference (?:over|for)_\d+_\w+s"
)
_RECURRING = _CLAUSE + _any_of(r"(?:every|each)_(?:\w*day|morning|evening|night|week|month|hour)")
_ABOUT_THE_OWNER_OR_THE_DAY = r"\b" + _any_of(
    "i my mine we our today tonight tomorrow yesterday now current(?:ly)? latest newest news weather"
)
_PROSE = ("", ".md", ".txt")


def beyond(asked: str) -> str | None:
    """Why the task is not for a small model, as the end of a sentence about it. None if it may try."""
    if found := _find(_OTHER_WORK, asked):
        return f'can only read and write, and this task says "{found}"'
    if found := _find(_ARITHMETIC, asked):
        return f'can\'t calculate, and this task says "{found}"'
    if found := _find(_RECURRING, asked):
        return f'can\'t make a schedule, and this task says "{found}"'
    if not _find(_ITS_WORK, asked):
        return 'takes only questions, and tasks that begin like "Summarise", "Write" or "Add"'
    return None


def is_prose(path: str) -> bool:
    return PurePath(path).suffix.lower() in _PROSE


def needs_a_source(asked: str) -> bool:
    """Whether the task is about what no model knows by heart."""
    return _find(_ABOUT_THE_OWNER_OR_THE_DAY, asked) is not None


def _find(pattern: str, asked: str) -> str | None:
    found = re.search(pattern, asked, re.IGNORECASE)
    return found["word"] if found else None
