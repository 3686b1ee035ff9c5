"""A home's real dashboard on a free port, and a plain client for it."""

import hmac
import http.client
import json
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.support.homes import is_running, wait_for
from tests.support.programs import CHECKOUT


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


class Launcher:
    """Starts one dashboard at a time by tests/support/launcher.py, with the server imported beforehand."""

    def __init__(self):
        code = "import runpy, arc.web.server; runpy.run_module('tests.support.launcher', run_name='__main__')"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(
            [sys.executable, "-c", code], cwd=CHECKOUT, env={"LANG": "C.UTF-8"}, text=True, **pipes
        )
        self._last = None

    def start(self, home, env=None):
        self.stop()
        log = home.outside / "dashboard.txt"
        log.write_text("")
        order = {"args": ["dashboard", "--port", "0"], "cwd": str(home.root), "env": home.environment(env)}
        order["streams"] = [os.devnull, str(log), str(log.with_suffix(".log"))]
        log.with_suffix(".log").write_text("")
        print(json.dumps(order), file=self._process.stdin, flush=True)
        self._last = Dashboard(self._process.stdout, log, (env or {}).get("ARC_DASHBOARD_TOKEN"))
        return self._last

    def stop(self):
        if self._last:
            self._last.stop(signal.SIGKILL)

    def close(self):
        self._process.communicate()


class Dashboard(Client):
    def __init__(self, launcher, output, token):
        self._launcher, self._log = launcher, output.with_suffix(".log")
        self.pid, self.code = int(launcher.readline()), None
        wait_for(lambda: output.read_text().endswith("\n") or not is_running(self.pid))
        self.first_line = output.read_text()
        assert self.first_line.startswith("Dashboard: http://127.0.0.1:"), self.stop(signal.SIGKILL)
        super().__init__(self.first_line.split()[1], token)

    def stop(self, number=signal.SIGTERM):
        """What it logged."""
        if self.code is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)
            self.code = int(self._launcher.readline())
        return self._log.read_text()


def events(response):
    """Each server-sent event as (name, data, id)."""
    fields = {}
    for line in response:
        if name := line.decode().partition(": ")[0].strip():
            fields[name] = line.decode().partition(": ")[2].strip()
        else:
            yield fields["event"], json.loads(fields["data"]), fields.get("id")
            fields = {}
