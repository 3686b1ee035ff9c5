"""The sandbox's proxy on one connection, with stand-ins at both ends."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from arc.access import network

TUNNEL = b"CONNECT good.example:443 HTTP/1.1\r\n\r\n"


@pytest.fixture
def far_end(monkeypatch):
    """Where every connection leads; nothing is looked up, and nothing leaves this process."""
    near, far = socket.socketpair()
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, port, **_: [(0, 0, 0, "", (host, port))])
    monkeypatch.setattr(socket, "create_connection", lambda *_: near)
    with near, far:
        yield far


@contextmanager
def asking(request):
    client, served = socket.socketpair()

    def serve():
        with served:
            network._forward(served, ["good.example"])

    with ThreadPoolExecutor() as pool, client:
        done = pool.submit(serve)
        client.sendall(request)
        yield client
        done.result()


def rest(peer):
    return b"".join(iter(lambda: peer.recv(65_536), b""))


def test_no_second_request_reaches_the_owners_proxy(far_end):
    os.environ["http_proxy"] = "proxy.example:3128"
    first = b"POST http://good.example/ HTTP/1.1\r\nContent-Length: 999\r\nContent-Length: 2\r\n\r\nhi"
    far_end.shutdown(socket.SHUT_WR)
    with asking(first + b"GET http://other.example/ HTTP/1.1\r\n\r\n"):
        assert rest(far_end).endswith(b"\r\n\r\nhi")


@pytest.mark.parametrize(("status", "passed"), [(b"200 OK", b"early"), (b"407 Who are you", b"")])
def test_bytes_follow_a_connect_only_once_the_owners_proxy_has_opened_the_tunnel(far_end, status, passed):
    os.environ["https_proxy"] = "proxy.example:3128"
    answer = b"HTTP/1.1 %s\r\n\r\n" % status
    with asking(TUNNEL + b"early") as client:
        assert far_end.recv(65_536).endswith(b"Connection: close\r\n\r\n")
        far_end.sendall(answer)
        client.shutdown(socket.SHUT_WR)
        assert rest(far_end) == passed
        far_end.close()
        assert rest(client) == answer


def test_a_listed_host_that_is_down_is_a_bad_gateway(far_end, monkeypatch):
    def refuse(*_):
        raise ConnectionRefusedError("nobody listens")

    monkeypatch.setattr(socket, "create_connection", refuse)
    with asking(TUNNEL) as client:
        answer = rest(client)
    assert answer.startswith(b"HTTP/1.1 502 ") and b"good.example: nobody listens" in answer


def test_a_head_without_end_is_dropped(far_end):
    with pytest.raises(ConnectionError), asking(TUNNEL[:-2] + b"x" * network.MAX_HEAD_BYTES):
        pass
