"""A home's real dashboard on a free port, and a plain client for it."""

import hmac
import http.client
import json
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Client:
    def __init__(self, link, token=None):
        parts = urlsplit(link)
        self.link, self.port, self.url = link, parts.port, f"http://{parts.netloc}/"
        self.token = token or parse_qs(parts.query)["token"][0]

    @contextmanager
    def open(self, method, path, body=None, headers=None):
        """A header that is None is left out."""
        given = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)) as connection:
            connection.request(method, path, body, {name: v for name, v in given.items() if v is not None})
            with connection.getresponse() as response:
                yield response

    def ask(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, status=200):
        answer = self.ask("GET", f"/api/{path}")
        assert answer.status == status, answer.text
        return answer.json

    def post(self, path, expect=(200, 201), **body):
        answer = self.ask("POST", f"/api/{path}", json.dumps(body))
        assert answer.status in expect, answer.text
        return answer.json

    def deliver(self, name, delivery, body, secret, event="issues", headers=None):
        signed = {
            "Authorization": None,
            "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest(),
            "X-GitHub-Delivery": delivery,
            "X-GitHub-Event": event,
        }
        return self.ask("POST", f"/hooks/{name}", body, {**signed, **(headers or {})})


class Dashboard(Client):
    def __init__(self, home, env=None):
        self.process = home.start("dashboard", "--port", 0, env=env)
        self.first_line = self.process.stdout.readline()
        assert self.first_line.startswith("Dashboard: http://127.0.0.1:"), self.first_line + self.stop()
        super().__init__(self.first_line.split()[1], (env or {}).get("ARC_DASHBOARD_TOKEN"))

    def stop(self):
        """What it logged."""
        self.process.terminate()
        self.process.wait(20)
        return self.process.stdout.read()


def events(response):
    """Each server-sent event as (name, data, id)."""
    fields = {}
    for line in response:
        if name := line.decode().partition(": ")[0].strip():
            fields[name] = line.decode().partition(": ")[2].strip()
        else:
            yield fields["event"], json.loads(fields["data"]), fields.get("id")
            fields = {}
