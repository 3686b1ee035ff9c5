"""How an agent's turn ended. `end_turn` proves nothing: agents also end so when their provider has failed."""

import json
import re

from acp import RequestError

from arc.backends.events import End
from arc.backends.provider_errors import failure, outage_in
from arc.store.outcomes import Outcome
from arc.text import one_line

_AUTHENTICATION_REQUIRED = -32000
_RETRY = re.compile(r"^.*(?:stream error|attempt \d+ failed|retrying).*$", re.IGNORECASE | re.MULTILINE)
_RETRIES_BEFORE_OUTAGE = 3


def of_error(error: RequestError, login: str, is_starting: bool) -> End:
    """`login` says how the owner logs the agent in."""
    text = str(error).rstrip(".")
    if error.data:
        text += f": {json.dumps(error.data, ensure_ascii=False)}"
    if isinstance(error.code, int) and 400 <= error.code < 600:
        text = f"HTTP {error.code}: {text}"
    end = failure(f"{text}.")
    if end.outage == "login" or (error.code == _AUTHENTICATION_REQUIRED and not end.outage):
        return End(Outcome.OUTAGE, f"{end.text} {login}", "login")
    if is_starting and not end.outage:
        return End(Outcome.OUTAGE, f"The agent refused to start a session: {end.text}", "setup")
    return end


def of_turn(stop_reason: object, text: str, has_closed: bool) -> End:
    """`text` is what it said after its last tool call."""
    if stop_reason == "refusal":
        return End(Outcome.ERROR, f"The model refused. {one_line(text, 500)}".strip())
    if stop_reason != "end_turn":
        return End(Outcome.CUT_OFF, f"The agent stopped early ({one_line(str(stop_reason), 50)}).")
    if not text and not has_closed:
        return End(Outcome.CUT_OFF, "The agent ended its turn without an answer, as when its provider fails.")
    return End(Outcome.FINISHED, text)


def of_retries(log: str) -> End | None:
    """Some agents retry a failing provider without end, and say so only in their log."""
    lines = [line for line in _RETRY.findall(log) if outage_in(line)]
    if len(lines) < _RETRIES_BEFORE_OUTAGE:
        return None
    return End(
        Outcome.OUTAGE, f"The agent keeps retrying: {one_line(lines[-1][-400:], 400)}", outage_in(lines[-1])
    )
