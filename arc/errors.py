"""The errors that reach a user. Each message names the cause and the fix."""


class ArcError(Exception):
    """The thing asked for could not be done."""

    exit_code = 1


class UsageError(ArcError):
    """A wrong call, setting or input file."""

    exit_code = 2


class NotFoundError(ArcError):
    """No task, skill, sensor or other record has that name."""


class DeniedError(ArcError):
    """The caller may not do this."""


class InvalidTransitionError(ArcError):
    """A state machine does not allow this action in its current state."""


class NotConfigured(ArcError):
    """A skill or sensor lacks settings or secrets. Its sensor shows "not configured", not "failed"."""


def suggestion(word: str, known: "list[str] | tuple[str, ...]") -> str:
    """' Did you mean X?' for the nearest known word, or '' if none is near."""
    from difflib import get_close_matches

    near = get_close_matches(word.lower(), known, n=1)
    return f" Did you mean '{near[0]}'?" if near else ""
