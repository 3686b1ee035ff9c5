"""The [store] table."""

from arc.settings.keys import Table, string


class Store(Table):
    """Where the store is."""

    url = string("", "A postgresql:// address, to share one queue between machines. Empty: db/arc.sqlite.")
