"""What the words of a task ask of a small model. Asked itself, it would claim that it can do anything."""

import re
from pathlib import PurePath


def _any_of(words: str) -> str:
    return rf"(?P<word>{'|'.join(words.split())})(?![\w/-]|\.\w)".replace("_", r"\s")


# Where an order can begin: at a sentence, or at a clause of one.
_CLAUSE = r"(?:^|[\n:;,]|[.!?]\s|(?<![\w-])(?:and|then|also|please|you)\s)\s*"
# "Do nothing else" is no question, and one that opens the task may lack its mark.
_QUESTION_WORDS = "what which who whose when where why how is are was were do does did has have"
_ASKS = rf"(?:^|{_CLAUSE}(?=tell me|find|(?:[^.!\n]|\.\w)*\?))" + _any_of(f"{_QUESTION_WORDS} tell_me find")
_EXPLAINS = _CLAUSE + _any_of("explain describe say answer give name")
_WRITES = _CLAUSE + _any_of(
    "summari[sz]e sum_up tl;?dr condense shorten rewrite reword write draft compose list save"
)
_ADDS = _CLAUSE + _any_of("add append note put")
_ACTS = _CLAUSE + _any_of(
    "send e?mail forward post publish upload download fetch search look_up call phone book buy pay run start "
    "restart stop install deploy commit push delete remove move rename copy sort replace change edit fix update "
    "correct remind schedule cancel notify print translate"
)
_CALCULATES = r"\b" + _any_of(
    r"totals? in_all altogether average sum_of add_up calculate count difference double triple halve convert "
    r"(?:over|for)_\d+_\w+s"
)
_RECURS = _CLAUSE + _any_of(r"(?:every|each)_(?:\w*day|morning|evening|night|week|month|hour)")
_ABOUT_THE_WORLD = r"\b" + _any_of("find current(?:ly)? latest newest news weather")
_ABOUT_THE_OWNER = r"\b" + _any_of("i my mine we our today tonight tomorrow yesterday now")
_A_MESSAGE = r"\b" + _any_of("(?:note|e?mail|message|text|letter|card|poem)_(?:to|for|saying|telling)")
_FILE_NAME = r"`[^`]*`|\S*[./]\w\S*?(?=[.,?!]*(?:\s|$))"
_PROSE = ("", ".md", ".txt")


def beyond(asked: str) -> str | None:
    """Why the task is not for a small model, as the end of a sentence about it. None if it may try."""
    if found := _find(_ACTS, asked):
        return f'can only read and write, and this task says "{found}"'
    if found := _find(_CALCULATES, asked):
        return f'can\'t calculate, and this task says "{found}"'
    if found := _find(_RECURS, asked):
        return f'can\'t make a schedule, and this task says "{found}"'
    if not any(_find(pattern, asked) for pattern in (_ASKS, _EXPLAINS, _WRITES, _ADDS)):
        return 'takes only questions, and tasks that begin like "Summarise", "Write" or "Add"'
    return None


def adds(asked: str) -> bool:
    return _find(_ADDS, asked) is not None


def writes(asked: str) -> bool:
    return _find(_WRITES, asked) is not None


def questions(asked: str) -> list[str]:
    """What the task wants to know, without the names of files."""
    plain = re.sub(_FILE_NAME, "", asked)
    return [found[0] for found in re.finditer(_ASKS + r"[^.?!\n]*", plain, re.IGNORECASE)]


def needs_a_source(asked: str) -> bool:
    """Whether the task is about what no model knows by heart. A message has its facts in the task."""
    if _find(_ABOUT_THE_WORLD, asked):
        return True
    return bool(_find(_ABOUT_THE_OWNER, asked)) and not (writes(asked) and _find(_A_MESSAGE, asked))


def is_prose(path: str) -> bool:
    return PurePath(path).suffix.lower() in _PROSE


def _find(pattern: str, asked: str) -> str | None:
    found = re.search(pattern, asked, re.IGNORECASE)
    return found["word"] if found else None
