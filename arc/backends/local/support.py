"""Whether a small model's text stands on what the model was shown. It can't judge that itself."""

import re
from collections.abc import Iterable

from arc.store.terms import COMMON

_SHORT_SOURCE = 100
_MOST = 0.7
_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)]\s", re.MULTILINE)
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")
_WORD = re.compile(r"\b[^\W\d]{4,}")
# Words are compared by their starts, so that "decided" counts as "decision".
_STEM = 4
_OF_ANY_QUESTION = """according tell find file note notes text document attached attachment says said mean means
    want wanted need needs long main point points name number time date happen happened"""
_PLAIN = COMMON | set(_OF_ANY_QUESTION.split())
# A line that begins in lower case goes on with the one before.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n(?![a-z])")


def unmentioned(question: str, shown: str) -> str | None:
    """A word of the question that its sources lack. The model would answer with something else that it finds there."""
    known = _facts(shown)
    words = (word for word in _WORD.findall(question) if word.lower() not in _PLAIN)
    return next((word for word in words if word.lower()[:_STEM] not in known), None)


def is_from_elsewhere(answer: str, question: str, source: str) -> bool:
    """Whether `answer` draws on `source`, but not on the sentences that have most of the question's words."""
    wanted, sentences = _facts(question), [_facts(each) for each in _SENTENCE_END.split(source)]
    most = max(len(wanted & each) for each in sentences)
    told = (_facts(answer) - wanted) & _facts(source)
    return bool(told) and not any(told & each for each in sentences if len(wanted & each) == most)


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
    added = _facts(_LIST_NUMBER.sub("", text)) - _facts(asked)
    return len(added - _facts(shown)) > len(added) / 2


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(text)}


def _facts(text: str) -> set[str]:
    words = re.findall(r"[^\W\d]{3,}", text.lower())
    return _figures(text) | {word[:_STEM] for word in words if word not in _PLAIN}


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
