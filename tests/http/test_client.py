import gzip
import json
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from arc import clock
from arc.http import Http, HttpError, exchange
from arc.http.addresses import is_public
from arc.http.response import MAX_RETRY_AFTER
from tests.support.programs import need
from tests.support.web_server import Raw, Reply, WebServer

KEYS = {"Authorization": "Bearer hidden", "X-Api-Key": "hidden"}
NOW = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def serve(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ExitStack() as stack:
        yield lambda *given: stack.enter_context(WebServer(*given))


@pytest.fixture
def lookups(monkeypatch):
    """Every name leads to loopback; this lists the names that were looked up."""
    real, names = socket.getaddrinfo, []

    def lookup(host, *rest, **options):
        if host != "127.0.0.1":
            names.append(host)
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    return names


def failure(call, *given, **options):
    with pytest.raises(HttpError) as caught:
        call(*given, **options)
    assert "hidden" not in str(caught.value)
    return caught.value


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def test_a_request_and_its_answer(serve):
    server = serve(lambda request: Reply({"got": request.json()}, 201, {"X-Id": "7"}))
    response = Http(f"{server.url}/v1/", KEYS).post("/a?x=1", params={"y": "ü &", "z": None}, json=[1])
    assert (response.status, response.json(), response.headers["X-ID"]) == (201, {"got": [1]}, "7")
    [request] = server.requests
    assert (request.path, request.query) == ("/v1/a", {"x": "1", "y": "ü &"})
    assert request.headers["x-api-key"] == "hidden"


@pytest.mark.parametrize(("charset", "encoding"), [("koi8-r",) * 2, ("bogus", "utf-8"), ("", "utf-16")])
def test_text(serve, charset, encoding):
    server = serve(lambda _: Reply("да".encode(encoding), 200, {"Content-Type": f"a/b; charset={charset}"}))
    assert Http().get(server.url).text == "да"


@pytest.mark.parametrize(("status", "maybe_sent"), [(401, False), (409, False), (500, True), (302, True)])
def test_a_bad_status(serve, status, maybe_sent):
    server = serve(lambda _: Reply("hidden", status, {"Location": "/"}))
    url = server.url.replace("//", "//me:hidden@") + "/a?key=hidden"
    error = failure(Http().post, url)
    assert (error.status, error.maybe_sent, error.response.text) == (status, maybe_sent, "hidden")
    assert f"POST {server.url}/a: {status}" in str(error)
    assert [request.headers["authorization"] for request in server.requests] == ["Basic bWU6aGlkZGVu"]
    assert Http().post(url, accept=(status,)).status == status


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "120"}, 120),
        ({"Retry-After": "Sun, 01 Mar 2026 00:01:00 GMT"}, 60),
        ({"Retry-After": "Sat, 28 Feb 2026 00:00:00 GMT"}, 0),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "inf"}, MAX_RETRY_AFTER),
        ({"X-RateLimit-Reset": int(NOW.timestamp()) + 90, "X-RateLimit-Remaining": 0}, 90),
        ({"X-RateLimit-Reset": int(NOW.timestamp()) + 90, "X-RateLimit-Remaining": 9}, None),
        ({"X-RateLimit-Reset": 30}, 30),
    ],
)
def test_retry_after(serve, monkeypatch, headers, seconds):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    assert failure(Http().get, serve(lambda _: Reply("", 403, headers)).url).retry_after == seconds


@pytest.mark.parametrize("body", ["<html>", "[" * 100_000, b"\xff", "{}"], ids=lambda body: body[:6])
def test_a_wrong_shape_is_an_error_and_is_not_remembered(serve, body):
    client = Http(serve(lambda _: Reply(body, headers={"ETag": "1"})).url)
    assert "JSON list" in str(failure(client.get("?key=hidden", conditional=True).json, list))
    assert client.state == {"http": {}}


@pytest.mark.parametrize(
    "url",
    ["file:///none", "", "me:hidden@site.test/a", "http://", "http://me:hid/hidden@site.test", "http://[x"],
)
def test_only_web_addresses(monkeypatch, url):
    monkeypatch.setattr(socket, "getaddrinfo", None)  # Whatever the parser lets by, nothing can connect.
    error = failure(Http().get, url)
    assert "not a web address" in str(error) and not error.maybe_sent


def test_whether_it_may_have_been_sent(serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert not failure(Http(timeout=1).post, f"http://127.0.0.1:{closed.getsockname()[1]}").maybe_sent
    for chunks in ([], [b"hidden\r\n\r\n"], [b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nx"]):
        assert failure(Http().post, serve(lambda _, chunks=chunks: Raw(chunks)).url).maybe_sent
    server = serve(lambda request: redirect("/gone", 303) if request.method == "POST" else Reply(status=404))
    assert failure(Http().post, server.url).maybe_sent
    assert "header" in str(failure(Http(headers={"Key": "hidden\r\nX: y"}).get, server.url))


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_trickle_meets_the_deadline_and_is_hung_up_on(serve, start):
    hung_up = threading.Event()

    def trickle():
        try:
            yield start
            while not time.sleep(0.02):
                yield b"x"
        finally:
            hung_up.set()

    assert "within 0.5s" in str(failure(Http(timeout=0.5).get, serve(lambda _: Raw(trickle())).url))
    assert hung_up.wait(20)


def test_a_request_given_up_during_its_look_up_never_goes_out(serve, monkeypatch):
    server, real, release, workers = serve(lambda _: ""), socket.getaddrinfo, threading.Event(), []

    def slow(*given):
        workers.append(threading.current_thread())
        release.wait(20)
        return real(*given)

    monkeypatch.setattr(socket, "getaddrinfo", slow)
    assert not failure(Http(timeout=0.5).post, server.url).maybe_sent
    release.set()
    workers[0].join()
    assert server.requests == []


def test_the_size_cap_holds_after_decompression(serve):
    client, bomb = Http(max_bytes=1000), gzip.compress(gzip.compress(bytes(20_000_000), 1))
    assert len(client.get(serve(lambda _: bytes(1000)).url).content) == 1000
    assert "1,000 bytes" in str(failure(client.get, serve(lambda _: bytes(1001)).url))
    server = serve(lambda _: Reply(bomb, headers={"Content-Encoding": "gzip, gzip"}))
    tracemalloc.start()
    error = failure(client.get, server.url)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "1,000 bytes" in str(error) and peak < 10_000_000


def test_credentials_stay_with_their_origin(serve):
    other = serve(lambda _: [2])
    replies = {
        "/a": redirect("/b"),
        "/b": redirect(other.url),
        "/keep": redirect(other.url, 307),
        "/list": Reply([1], headers={"Link": f'<{other.url}>; rel="next"'}),
    }
    own = serve(lambda request: replies[request.path])
    client = Http(own.url, KEYS)
    assert client.get("/a", headers={"Cookie": "hidden"}).url == other.url
    assert [page.json() for page in client.pages("/list")] == [[1], [2]]
    client.get(other.url)
    assert "another site" in str(failure(client.post, "/keep", data={"password": "hidden"}))
    assert len(other.requests) == 3 and "hidden" not in repr(other.requests)
    assert [request.headers["x-api-key"] for request in own.requests] == ["hidden"] * 4


def test_redirects(serve):
    server = serve(lambda request: redirect(request.query.get("to", "/"), 307))
    assert "5 redirects" in str(failure(Http().post, server.url, content="x"))
    assert [request.body for request in server.requests] == [b"x"] * 6
    assert "no http" in str(failure(Http().get, server.url, params={"to": "file:///none"}))


def test_conditional_requests_survive_as_json(serve):
    current = {"ETag": '"1"', "Last-Modified": "Sun, 01 Mar 2026 00:00:00 GMT"}
    server = serve(
        lambda r: (
            Reply(status=304)
            if r.headers.get("if-none-match") == current["ETag"]
            else Reply("a", 200, current)
        )
    )
    state, seen = {}, []
    for tag in ('"1"', '"1"', '"2"', '"2"'):
        current["ETag"] = tag
        seen.append(Http(server.url, state=state).get("?key=hidden", conditional=True).unchanged)
        state = json.loads(json.dumps(state))
    assert seen == [False, True, False, True] and "hidden" not in repr(state)
    assert server.requests[1].headers["if-modified-since"] == current["Last-Modified"]


def test_link_paging_remembers_only_a_whole_list(serve):
    def handler(request):
        page = int(request.query.get("p", 1))
        link = '<?p=1>; rel="prev"' + (f", <?p={page + 1}&a=1,2>; rel=next" if page < 3 else "")
        return (
            Reply(status=304)
            if "if-none-match" in request.headers
            else Reply(page, 200, {"Link": link, "ETag": 1})
        )

    client = Http(serve(handler).url)
    assert "2 pages" in str(failure(list, client.pages(conditional=True, max_pages=2)))
    assert [page.json() for page in client.pages(conditional=True, max_pages=3)] == [1, 2, 3]
    assert list(client.pages(conditional=True)) == []


def test_which_addresses_are_public():
    private = """0.0.0.0 10.0.0.1 127.0.0.9 100.64.0.1 169.254.1.1 172.16.0.1 192.168.1.1
        192.0.0.192 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1
        2002:a00:1:: fd00::1 fe80::1%lo fec0::1 ff0e::1 2001::1"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"])
def test_the_guard_refuses_loopback(serve, host):
    server = serve(lambda _: "")
    error = failure(Http(allow_private=False).get, f"http://{host}:{server.port}")
    assert "private" in str(error) and not error.maybe_sent and server.requests == []


def test_the_guard_checks_each_redirect(serve, monkeypatch):
    inner, verdicts = serve(lambda _: ""), iter([True, False])
    outer = serve(lambda _: redirect(inner.url))
    monkeypatch.setattr(exchange, "is_public", lambda _: next(verdicts))
    assert "private" in str(failure(Http(allow_private=False).get, outer.url))
    assert (len(outer.requests), inner.requests) == (1, [])


def test_the_guard_looks_up_once_and_tls_checks_the_name(serve, lookups, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site.test -addext subjectAltName=DNS:site.test"
    subprocess.run([need("openssl"), *make.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server, client = serve(lambda request: request.headers["host"], tls), Http(allow_private=False)
    monkeypatch.setattr(exchange, "is_public", lambda _: True)
    assert "CERTIFICATE" in str(failure(client.get, server.url)).upper()
    monkeypatch.setattr(exchange, "tls_context", lambda _: ssl.create_default_context(cafile=certificate))
    assert client.get(f"https://site.test:{server.port}").text == f"site.test:{server.port}"
    assert lookups == ["site.test"]
    assert not failure(client.get, f"https://other.test:{server.port}").maybe_sent


def test_the_proxy_variables(serve, lookups, monkeypatch):
    proxy, server = serve(lambda _: "proxy"), serve(lambda _: "direct")
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "near.test")
    answers = [
        Http().get(f"http://{host}:{server.port}").text for host in ("far.test", "near.test", "127.0.0.1")
    ]
    assert answers == ["proxy", "direct", "direct"]


def test_the_guard_asks_a_proxy_for_the_checked_address(serve, lookups, monkeypatch):
    proxy = serve(lambda _: Reply(status=403))
    monkeypatch.setenv("https_proxy", proxy.url)
    monkeypatch.setattr(exchange, "is_public", lambda _: True)
    error = failure(Http(allow_private=False, headers=KEYS).post, f"https://site.test:{proxy.port}")
    assert "proxy refused" in str(error) and not error.maybe_sent
    [request] = proxy.requests
    assert (request.method, request.path) == ("CONNECT", f"127.0.0.1:{proxy.port}")
    assert "hidden" not in repr(request)


def test_the_library_loads_only_for_a_request():
    code = "import sys, arc.http; arc.http.Http('http://site.test'); print('httpx2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
