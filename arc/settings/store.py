"""The [store] table."""

from arc.errors import UsageError
from arc.settings.keys import Key, Table, duration, string


def _read_url(value: object) -> str:
    """No error quotes the value, which may hold a password."""
    url = value.strip() if isinstance(value, str) else "?"
    if url and not url.startswith(("postgresql://", "postgres://")):
        raise UsageError("it must look like postgresql://USER:PASSWORD@HOST/DATABASE, or be empty.")
    login = url.partition("://")[2].rpartition("@")[0]
    if set(login) & set("@/?"):
        raise UsageError("in a user's name or password, write @ as %40, / as %2F and ? as %3F.")
    return url


class Store(Table):
    """Where the store is."""

    url = Key(
        "", "A postgresql:// address, to share one queue between machines. Empty: db/arc.sqlite.", _read_url
    )
    remote = string("origin", "With a url: the git remote through which the machines share their files.")
    dead_after = duration("30s", "With a url: a worker that is silent for this long loses its task.")

    @property
    def address(self) -> str:
        """The url without its login and options, fit to show."""
        return "postgresql://" + self.url.partition("://")[2].rpartition("@")[2].partition("?")[0]

    @property
    def passwords(self) -> list[str]:
        """Those in the url, as written and as meant."""
        if not self.url:
            return []
        from urllib.parse import unquote

        login, _, rest = self.url.partition("://")[2].rpartition("@")
        options = (option.partition("=") for option in rest.partition("?")[2].split("&"))
        written = [
            login.partition(":")[2],
            *(value for name, _, value in options if name.endswith("password")),
        ]
        return [form for each in written if each for form in (each, unquote(each))]
