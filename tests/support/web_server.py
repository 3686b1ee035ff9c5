"""A web server on loopback, driven by one function.

with WebServer(lambda request: Reply({"path": request.path})) as server:
    Http(server.url).get("/a")
    assert server.requests[0].method == "GET"
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # names in lower case
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is bytes, text, or anything else as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Chunks of bytes, sent as they are, for slow or broken answers. With none, the server hangs up."""

    chunks: object = ()


class WebServer(ThreadingHTTPServer):
    """`handler(request)` returns a Reply, a Raw or just a body. An error in it fails the test."""

    request_queue_size = 64

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.handler, self.requests, self.errors = handler, [], []
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
        self.server.requests.append(request)
        try:
            with suppress(ConnectionError):
                self.send(self.server.handler(request))
        except Exception as error:
            self.server.errors.append(error)

    def send(self, reply):
        if isinstance(reply, Raw):
            self.wfile.writelines(reply.chunks)
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body, headers = reply.body, {name.lower(): value for name, value in reply.headers.items()}
        if not isinstance(body, bytes | str):
            body, headers = json.dumps(body), {"content-type": "application/json", **headers}
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in {"content-length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = answer

    def log_message(self, *_):
        pass
