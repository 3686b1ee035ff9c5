"""The chat services that Arc has a file for, and opening one with its tokens."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from arc.app import App
from arc.errors import ArcError, NotConfigured
from arc.masking import Masker
from arc.messages.chats.protocol import Channel, ChannelError
from arc.settings.chat import SERVICES
from arc.settings.files import read_environment
from arc.text import one_line


def kind_of(name: str) -> type[Channel]:
    """Each service that has settings is a file or a folder here, with a `CHANNEL`."""
    if name not in SERVICES:
        raise NotConfigured(f"Arc has no chat channel {name!r}; it has: {', '.join(SERVICES)}.")
    kind: type[Channel] = import_module(f"{__package__}.{name}").CHANNEL
    return kind


def load(app: App, name: str, settings: object = None) -> Channel:
    """The channel, with `settings` or else its table in arc.toml. Nothing is sent."""
    kind, table = kind_of(name), settings or app.settings.chat.services.get(name)
    if table is None:
        raise NotConfigured(f"arc.toml has no [chat.{name}]; run `arc chat pair {name}`.")
    found = {key: _token(app, name, key, variable) for key, variable in kind.TOKENS.items()}
    if not found["token"]:
        raise NotConfigured(
            f"There is no token for {name}. Put {kind.TOKENS['token']}=... in {app.home.env_file}, or run "
            f"`arc creds set --service {name} --key token`. {kind.TOKEN_HELP}"
        )
    return kind(table, {key: token for key, token in found.items() if token})


def _token(app: App, name: str, key: str, variable: str) -> str:
    """The file is read again, so that `arc serve` finds a token that was added after its start."""
    token = os.environ.get(variable) or read_environment(app.home.env_file).get(variable)
    if not token and app.home.credentials_file.exists():
        try:
            token = app.secrets().get((name, key))
        except ArcError as error:
            if key == "token":
                raise NotConfigured(
                    f"{variable} is not set, and the credentials are locked. {error}"
                ) from None
    return (token or "").strip()


@contextmanager
def guarded(channel: Channel) -> Iterator[None]:
    """Whatever a call to the service ends in is a ChannelError that shows no token."""
    masker = Masker(channel.tokens.values())
    try:
        yield
    except ChannelError as error:
        error.args = (one_line(masker.mask(str(error)), 600),)
        raise error from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        said = (
            f"The service's answer is not what its API describes ({type(error).__name__}); check the address."
        )
        raise ChannelError(said, maybe_sent=True) from None
