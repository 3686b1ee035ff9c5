"""The keys of [dashboard]."""

from arc.settings.keys import Table, integer, string, strings


class Dashboard(Table):
    """The web dashboard, which also receives webhooks. Its token is ARC_DASHBOARD_TOKEN, or one that it makes."""

    port = integer(3000, "The port to listen on. 0: any free one.")
    host = string("127.0.0.1", "The address to listen on. It speaks plain HTTP, so prefer a tunnel or proxy.")
    allowed_hosts = strings([], "Names beyond localhost under which it is served, like a reverse proxy's.")
    hook_hosts = strings([], "Names under which only /hooks/ is served.")
    max_hook_bytes = integer(5_000_000, "The largest webhook delivery.", 1)
