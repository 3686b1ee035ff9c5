"""What the stand-ins for outside services share: a home's clock and secrets, strictness, and faults."""

from datetime import UTC, datetime

from arc.credentials import Credentials
from tests.support.web_server import Reply, WebServer


def store_secret(home, service, key, value):
    password = home.env.setdefault("ARC_CREDS_PASSWORD", "a test's password")
    Credentials(home.root / "db" / "credentials.enc", password).set(service, key, value)


def time_of(home):
    return (datetime.fromisoformat(home.now) if home and home.now else datetime.now(UTC)).astimezone(UTC)


def only(given, *allowed):
    assert set(given) <= set(allowed), f"unknown fields: {set(given) - set(allowed)}"


class Service(WebServer):
    """Subclasses define `answer(request)`. A request that breaks the protocol fails the test.

    Set `fault` to a function of the request: whatever it returns, unless None, is the answer.
    """

    def __init__(self):
        super().__init__(self._handle)
        self.home, self.fault = None, lambda request: None

    def _handle(self, request):
        broken = self.fault(request)
        return self.answer(request) if broken is None else broken

    def stamp(self, milliseconds=False):
        moment = time_of(self.home).isoformat(timespec="milliseconds" if milliseconds else "seconds")
        return moment.replace("+00:00", "Z")


def ok(data):
    return Reply({"ok": True, "data": data})


def refusal(status, code):
    return Reply({"ok": False, "error": {"code": code, "message": code.lower()}}, status)
