"""The errors that reach a user. Each message names the cause and the fix."""

import os
import sys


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


class WaitError(ArcError):
    """A task can't start until the owner has done something."""


class NotConfigured(ArcError):
    """A skill or sensor lacks settings or secrets. Its sensor shows "not configured", not "failed"."""

    @classmethod
    def for_extra(cls, name: str) -> "NotConfigured":
        """Names the command that adds one of Arc's extras to this very installation."""
        installers = {
            "pipx_metadata.json": "pipx install --force",
            "uv-receipt.toml": "uv tool install --force",
        }
        found = [words for file, words in installers.items() if os.path.exists(f"{sys.prefix}/{file}")]
        command = f"{found[0] if found else f'{sys.executable} -m pip install'} '.[{name}]'"
        others = ", naming also the extras that you have" if found else ""
        return cls(f"needs the {name} extra: in Arc's checkout, run {command}{others}")


def nearest(word: str, known: "list[str] | tuple[str, ...]") -> str | None:
    """The known word that `word` in lower case is most like, if any is near."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word.lower(), known, n=1)), None)


def suggestion(word: str, known: "list[str] | tuple[str, ...]") -> str:
    """' Did you mean X?' for the nearest known word, or '' if none is near."""
    near = nearest(word, known)
    return "" if near is None else f" Did you mean '{near}'?"
