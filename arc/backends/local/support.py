"""Whether a small model's text stands on what the model was shown. It can't judge that itself."""

import re
from collections.abc import Iterable

from arc.store.terms import COMMON

_SHORT_SOURCE = 100
_MOST = 0.7
_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)]\s", re.MULTILINE)
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_WORD = re.compile(r"\b[^\W\d]{4,}")
# Words are compared by their starts, so that "decided" counts as "decision".
_STEM = 4
_OF_ANY_QUESTION = """according tell find file note notes text document attached attachment says said mean means
    want wanted need needs long main point points name number time date happen happened"""


def unmentioned(question: str, shown: str) -> str | None:
    """A word of the question that its sources lack. The model would answer with something else that it finds there."""
    known, plain = _stems(shown), COMMON | set(_OF_ANY_QUESTION.split())
    words = (word for word in _WORD.findall(question) if word.lower() not in plain)
    return next((word for word in words if word.lower()[:_STEM] not in known), None)


def is_a_copy(text: str, asked: str, sources: Iterable[str]) -> bool:
    """Whether `text` gives back the task, or most of a source that is more than a line, word for word."""
    written = _phrases(text)
    if "<untrusted>" in text or (_phrases(asked) and _phrases(asked) <= written):
        return True
    originals = [_phrases(source) for source in sources if len(source) > _SHORT_SOURCE]
    return any(len(original & written) > _MOST * len(original) for original in originals)


def has_new_figures(text: str, shown: str) -> bool:
    return not _figures(_LIST_NUMBER.sub("", text)) <= _figures(shown)


def has_mostly_new_words(text: str, asked: str, shown: str) -> bool:
    """Of the words that `text` adds to those of the task."""
    added = _stems(text) - _stems(asked)
    return len(added - _stems(shown)) > len(added) / 2


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(text)}


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.lower())}


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
