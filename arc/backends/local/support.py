"""Whether a small model's text stands on what the model was shown. It can't judge that itself."""

import re
from collections.abc import Iterable

_SHORT_SOURCE = 200
_MOST = 0.7
_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)]\s", re.MULTILINE)
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
# The start of each longer word, so that "decided" counts as "decision".
_STEM = re.compile(r"\b([^\W\d]{4})")


def is_a_copy(text: str, asked: str, sources: Iterable[str]) -> bool:
    """Whether `text` gives back the task, or most of a source that is more than a line or two, word for word."""
    written = _phrases(text)
    if "<untrusted>" in text or (_phrases(asked) and _phrases(asked) <= written):
        return True
    originals = [_phrases(source) for source in sources if len(source) > _SHORT_SOURCE]
    return any(len(original & written) > _MOST * len(original) for original in originals)


def lack(text: str, asked: str, shown: str) -> str | None:
    """What `text` has that is neither in the task, `asked`, nor in the rest of the prompt. None if little."""
    known = _figures(asked) | _figures(shown)
    if invented := _figures(_LIST_NUMBER.sub("", text)) - known:
        return f"the figure {min(invented)}"
    added = _stems(text) - _stems(asked)
    if len(added - _stems(shown)) > len(added) / 2:
        return "most of its words"
    return None


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(text)}


def _stems(text: str) -> set[str]:
    return set(_STEM.findall(text.lower()))


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
