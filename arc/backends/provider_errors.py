"""A provider's error that comes as plain words: in an agent's log, or in the place of a model's answer."""

import re

from arc.backends import outages
from arc.backends.events import End, OutageKind
from arc.store.outcomes import Outcome
from arc.text import one_line

_LONGEST_ERROR = 1500
_STATUS = r"(?:status|code|HTTP|error)\W{0,4}(?:code\W{0,4})?(?:%s)\b|^\W*(?:%s)\b"
_KINDS: dict[OutageKind, tuple[str, str]] = {
    "rate_limit": ("429", r"rate.?limit|too many requests|resource.?exhausted|quota|hit your (usage )?limit"),
    "login": ("40[123]", r"unauthori[sz]ed|authentication|not logged in|(log|sign) ?in again|api.key|/login"),
    "overloaded": (r"5\d\d", r"overloaded|high demand|at capacity|service unavailable|internal server error"),
    "network": (
        "408",
        r"ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|fetch failed|error sending request|stream disconnected"
        r"|(unable to|cannot) connect|connection (error|refused|failed)",
    ),
    "setup": ("404", r"model.?not.?found"),
}
# How a provider's error begins, and an answer about one does not.
_ERROR_OPENING = re.compile(
    r"\W*(?:\w*error\b\W{0,2}[:(\d{]|(?:api|provider|stream|http|internal|connection) error\b"
    r"|exceeded retry limit|unexpected status|stream disconnected|request failed|failed to authenticate"
    r"|(?:HTTP )?[45]\d\d\W+(?:too many|unauth|forbidden|internal|bad |service|resource|overl|rate|you )"
    r"|you(?:'ve|\u2019ve| have)? (?:hit|reached|exceeded|exhausted) your|rate limit (?:reached|exceeded)\b"
    r"|(?:quota|usage limit) (?:exceeded|reached)\b|resource.exhausted|(?:invalid|incorrect) api key"
    r"|(?:your )?credit balance is too low|overloaded\W*$|too many requests\W*$|type\W+error\b)",
    re.IGNORECASE,
)
_PROVIDERS_WORDS = re.compile(r"\bapi\b|provider|\bmodel\b|_error\b|status\W+[45]\d\d", re.IGNORECASE)


def outage_in(text: str) -> OutageKind | None:
    for kind, (status, _) in _KINDS.items():
        if re.search(_STATUS % (status, status), text, re.IGNORECASE):
            return kind
    named = (kind for kind, (_, words) in _KINDS.items() if re.search(words, text, re.IGNORECASE))
    return next(named, None) or outages.kind_in_words(text)


def is_bare_error(text: str) -> bool:
    if len(text) > _LONGEST_ERROR or not _ERROR_OPENING.match(text):
        return False
    return bool(outage_in(text) or _PROVIDERS_WORDS.search(text))


def failure(text: str) -> End:
    text = one_line(text, 500)
    kind = outage_in(text)
    return End(Outcome.OUTAGE, text, kind) if kind else End(Outcome.ERROR, text)


def refuse_as_answer(text: str, *, is_counted: bool, has_begun: bool) -> None:
    """Raise `Stop` if a reply without tool calls is a gateway's error. `is_counted`: it came with output tokens.

    A model may report another service's error in the same words, so a reply that is counted pauses nothing,
    and stands once the run `has_begun`.
    """
    if not is_bare_error(text.strip()):
        return
    if not is_counted:
        raise outages.Stop(failure(text))
    if not has_begun:
        raise outages.cut_off(f"The model's reply is only an error: {one_line(text, 500)}")
