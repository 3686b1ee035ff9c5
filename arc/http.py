"""The one HTTP layer, for sensors and skills: bounded in time and size, and careful with credentials."""

from __future__ import annotations

import json as jsonlib
import re
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from arc import clock
from arc.errors import ArcError
from arc.text import decode, one_line

if TYPE_CHECKING:
    import socket
    import ssl

    import httpx2

MAX_REDIRECTS = 5
MAX_PAGES = 100
MAX_REMEMBERED = 500
MAX_RETRY_AFTER = 7 * 86400.0
_DEFAULT_HEADERS = {"user-agent": "arc-dispatcher", "accept": "*/*", "accept-encoding": "gzip, deflate"}
_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
# Any other header may be a credential, whatever its name.
_HARMLESS = {*_DEFAULT_HEADERS, *_VALIDATORS.values(), "accept-language", "range"}


@dataclass(repr=False)
class Response:
    status: int
    headers: Mapping[str, str]  # Names match in any letter case.
    content: bytes
    url: str  # after redirects
    _on_wrong_shape: Callable[[], object] = field(default=lambda: None, compare=False)

    @property
    def unchanged(self) -> bool:
        """A conditional request found nothing new; there is no content."""
        return self.status == 304

    @property
    def text(self) -> str:
        if named := re.search(r"charset=[\"']?([\w-]+)", self.headers.get("content-type", ""), re.IGNORECASE):
            with suppress(LookupError, ValueError):
                return self.content.decode(named[1], "replace").removeprefix("\ufeff")
        return decode(self.content)

    def json(self, shape: type = object) -> Any:
        """The content as JSON; an HttpError if it is not, or is not of `shape`, like list or dict."""
        with suppress(ValueError, RecursionError):
            if isinstance(value := jsonlib.loads(self.content), shape):
                return value
        self._on_wrong_shape()
        wanted = "JSON" if shape is object else f"a JSON {shape.__name__}"
        raise HttpError(f"{_shown(self.url)} did not answer with {wanted}; check the address.", self)


class HttpError(ArcError):
    """A request failed. `maybe_sent` is False only if it surely had no effect."""

    def __init__(self, message: str, response: Response | None = None, maybe_sent: bool = True) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status if response else None
        self.retry_after = _retry_after(response) if response else None
        self.maybe_sent = maybe_sent


class Http:
    """A client. Nothing is retried, and `timeout` covers a whole request, redirects included.

    `headers` go only to the origin of `base_url`, or without one to that of the URL asked for.
    With `allow_private=False` names are looked up here, and plain http uses no proxy.
    """

    def __init__(
        self,
        base_url: str = "",
        headers: Mapping[str, str] | None = None,
        timeout: float = 15,
        max_bytes: int = 10_000_000,
        allow_private: bool = True,
        state: dict[str, Any] | None = None,
    ) -> None:
        self.base_url, self.timeout, self.max_bytes = base_url, timeout, max_bytes
        self.headers, self.allow_private = _lowered(headers), allow_private
        self.state = {} if state is None else state

    def get(self, url: str = "", **options: Any) -> Response:
        return self.request("GET", url, **options)

    def post(self, url: str = "", **options: Any) -> Response:
        return self.request("POST", url, **options)

    def request(
        self,
        method: str,
        url: str = "",
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        data: Mapping[str, Any] | None = None,
        content: bytes | str | None = None,
        accept: Collection[int] = (),
        conditional: bool = False,
    ) -> Response:
        """Send one request. A status that is neither 2xx nor in `accept` is an HttpError."""
        target, sent = self._prepare(url, params, headers)
        asked = self._validators(target) if conditional else {}
        accept = (*accept, 304) if asked else accept
        response = self._send(method, target, sent | asked, accept, json=json, data=data, content=content)
        if conditional:
            self._remember(target, response)
        return response

    def pages(
        self,
        url: str = "",
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        conditional: bool = False,
        max_pages: int = MAX_PAGES,
    ) -> Iterator[Response]:
        """Each page, by `Link: rel="next"`; none if `conditional` and the first is unchanged.

        More than `max_pages` is an HttpError, so that a part is never taken for the whole.
        """
        start, sent = self._prepare(url, params, headers)
        asked = self._validators(start) if conditional else {}
        first = page = self._send("GET", start, sent | asked, (304,) if asked else ())
        if first.unchanged:
            return
        yield first
        count = 1
        while link := _next_link(page):
            if (count := count + 1) > max_pages:
                raise _endless(page, max_pages)
            target = _follow(page, link)
            page = self._send("GET", target, _headers_for(target, start, sent), ())
            yield page
        if conditional:
            self._remember(start, first)

    def offset_items(
        self,
        url: str = "",
        *,
        key: str | None = None,
        params: Mapping[str, Any] | None = None,
        offset: int = 0,
        limit: int = 50,
        names: tuple[str, str] = ("offset", "limit"),
        max_pages: int = MAX_PAGES,
    ) -> Iterator[Any]:
        """Each item of a JSON list, the whole answer or under `key`, that is paged by offset.

        Only an empty page ends it: a short one may be the server's own limit.
        """
        previous, count = None, 0
        while True:
            page = self.get(url, params={**(params or {}), names[0]: offset, names[1]: limit})
            items = page.json(list) if key is None else page.json(dict).get(key)
            if not isinstance(items, list):
                raise HttpError(f"{_shown(page.url)} sent no list under {key!r}; check the address.", page)
            if not items:
                return
            if items == previous:
                raise HttpError(f"{_shown(page.url)} sent a page twice; does it take {names[0]!r}?", page)
            if (count := count + 1) > max_pages:
                raise _endless(page, max_pages)
            yield from items
            previous, offset = items, offset + len(items)

    def _prepare(
        self, url: str, params: Mapping[str, Any] | None, headers: Mapping[str, str] | None
    ) -> tuple[httpx2.URL, dict[str, str]]:
        from base64 import b64encode

        if self.base_url and not re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", url):
            url = f"{self.base_url.rstrip('/')}/{url.lstrip('/')}" if url else self.base_url
        target = _parse(url)
        if given := {name: value for name, value in (params or {}).items() if value is not None}:
            target = target.copy_merge_params(given)
        own = _headers_for(target, _parse(self.base_url) if self.base_url else target, self.headers)
        if target.userinfo:
            login = b64encode(f"{target.username}:{target.password}".encode()).decode()
            own = {"authorization": f"Basic {login}", **own}
        return target.copy_with(userinfo=b""), _DEFAULT_HEADERS | own | _lowered(headers)

    def _send(
        self, method: str, url: httpx2.URL, headers: dict[str, str], accept: Collection[int], **body: Any
    ) -> Response:
        return _Exchange(self, f"{method.upper()} {_shown(str(url))}", accept).run(
            method.upper(), url, headers, body
        )

    def _validators(self, url: httpx2.URL) -> dict[str, str]:
        return dict(self.state.get("http", {}).get(_state_key(url), {}))

    def _remember(self, url: httpx2.URL, response: Response) -> None:
        if response.status // 100 != 2:
            return
        known, key = self.state.setdefault("http", {}), _state_key(url)
        known.pop(key, None)
        if found := {ask: response.headers[n] for n, ask in _VALIDATORS.items() if n in response.headers}:
            known[key] = {name: value for name, value in found.items() if value.isascii()}
        for oldest in list(known)[:-MAX_REMEMBERED]:
            del known[oldest]
        # Otherwise an answer that could not be read would count as "unchanged" from then on.
        response._on_wrong_shape = lambda: known.pop(key, None)


class _Exchange:
    """One request and its redirects, in a thread: socket timeouts bound neither a look-up nor a trickle."""

    def __init__(self, http: Http, label: str, accept: Collection[int]) -> None:
        self.http, self.label, self.accept = http, label, accept
        self.lock = threading.Lock()
        self.sent = self.abandoned = False
        self.socket: socket.socket | None = None
        self.outcome: Response | Exception | None = None

    def run(self, *request: Any) -> Response:
        self.tls = _tls()  # This loads the libraries, which is no part of the server's time.
        worker = threading.Thread(target=self._work, args=request, daemon=True)
        worker.start()
        try:
            worker.join(self.http.timeout)
            outcome = self.outcome
        finally:
            with self.lock:
                self.abandoned = True
                self._hang_up()
        if isinstance(outcome, Response):
            return outcome
        raise self._explain(outcome or TimeoutError()) from None

    def _work(self, *request: Any) -> None:
        try:
            self.outcome = self._follow_redirects(*request)
        except Exception as error:
            self.outcome = error

    def _follow_redirects(
        self, method: str, url: httpx2.URL, headers: dict[str, str], body: dict[str, Any]
    ) -> Response:
        import httpx2

        for hop in range(MAX_REDIRECTS + 1):
            response = self._fetch(httpx2.Request(method, url, headers=headers, **body))
            status, reading = response.status, method in ("GET", "HEAD")
            if status // 100 == 2 or status in self.accept:
                return response
            # Following a write's 301 or 302 with a GET would report success for what was never done.
            followed = (301, 302, 303, 307, 308) if reading else (303, 307, 308)
            if status not in followed or "location" not in response.headers:
                refused = hop == 0 and 400 <= status < 499
                reason = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()
                raise HttpError(f"{self.label}: {reason}.{_advice(status)}", response, not refused)
            target = _follow(response, response.headers["location"])
            if status == 303 and not reading:
                method, body = "GET", {}
            elif not _same_origin(target, url) and any(part is not None for part in body.values()):
                raise HttpError(f"{self.label}: redirected to another site; check the address.", response)
            url, headers = target, _headers_for(target, url, headers)
        raise self._failure(f"more than {MAX_REDIRECTS} redirects; check the address")

    def _fetch(self, request: httpx2.Request) -> Response:
        import httpx2

        url, guarded = request.url, not self.http.allow_private
        request.extensions = {"timeout": httpx2.Timeout(self.http.timeout).as_dict(), "trace": self._trace}
        # A proxy can tunnel to the checked address, but for plain http it would need the name.
        proxy = None if guarded and url.scheme == "http" else _proxy_for(url)
        with httpx2.HTTPTransport(verify=self.tls, proxy=proxy) as transport:
            answer = self._to_public(transport, request) if guarded else transport.handle_request(request)
            content = bytearray()
            with closing(answer):
                for chunk in answer.iter_bytes():
                    content += chunk
                    if len(content) > self.http.max_bytes:
                        raise self._failure(f"the answer is over the limit of {self.http.max_bytes:,} bytes")
        return Response(answer.status_code, answer.headers, bytes(content), str(url))

    def _to_public(self, transport: httpx2.HTTPTransport, request: httpx2.Request) -> httpx2.Response:
        """Look the name up once and connect to what was checked; Host and TLS keep the name."""
        import socket

        import httpx2

        url, host = request.url, request.url.raw_host.decode()
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        *others, last = addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if not all(is_public(address) for address in addresses):
            raise self._failure(f"{one_line(host)} is a private address; only public ones are allowed here")
        request.extensions = {**request.extensions, "sni_hostname": host}
        for address in others:
            request.url = url.copy_with(host=address)
            with suppress(httpx2.ConnectError):
                return transport.handle_request(request)
        request.url = url.copy_with(host=last)
        return transport.handle_request(request)

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        """Under the lock, so that a request reported as not sent can't go out afterwards."""
        with self.lock:
            if event.endswith("connect_tcp.complete") and not self.abandoned:
                self._hang_up()
                # A copy, because starting TLS detaches the original.
                self.socket = info["return_value"].get_extra_info("socket").dup()
            elif event.endswith("send_request_headers.started"):
                if self.abandoned:
                    raise TimeoutError
                self.sent = self.sent or info["request"].method != b"CONNECT"

    def _hang_up(self) -> None:
        import socket

        if self.socket:
            with self.socket, suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)
            self.socket = None

    def _failure(self, cause: str) -> HttpError:
        return HttpError(f"{self.label}: {cause}.", maybe_sent=self.sent)

    def _explain(self, error: Exception) -> Exception:
        """The library's own messages are used only where they can't quote a header or a URL."""
        import httpx2

        if isinstance(error, TimeoutError | httpx2.TimeoutException):
            return self._failure(f"no complete answer within {self.http.timeout:g}s; try again later")
        if isinstance(error, OSError | httpx2.ConnectError):
            return self._failure(f"can't connect ({one_line(str(error))}); check the address and the network")
        if isinstance(error, httpx2.LocalProtocolError | UnicodeError):
            return self._failure("a header or the host's name has a character that HTTP does not allow")
        if isinstance(error, httpx2.ProxyError | ImportError):
            return self._failure("the proxy refused or is not supported; check HTTPS_PROXY and HTTP_PROXY")
        if isinstance(error, httpx2.HTTPError):
            return self._failure(f"the answer was cut off or malformed ({type(error).__name__})")
        return error


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet, whichever way IPv6 may wrap it."""
    from ipaddress import IPv4Address, ip_address, ip_network

    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in ip_network("192.0.0.0/24")
    nat64 = IPv4Address(ip.packed[-4:]) if ip in ip_network("64:ff9b::/96") else None
    if inner := ip.ipv4_mapped or ip.sixtofour or nat64:
        return is_public(str(inner))
    return ip.is_global and ip in ip_network("2000::/3")


@cache
def _tls() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()


def _proxy_for(url: httpx2.URL) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _parse(url: str) -> httpx2.URL:
    import httpx2

    with suppress(httpx2.InvalidURL, ValueError):
        parsed = httpx2.URL(url.strip())
        named = re.fullmatch(rb"[\w.:-]+", parsed.raw_host)
        if parsed.scheme in ("http", "https") and named and 0 <= (parsed.port or 0) < 65536:
            return parsed
    raise HttpError(f"{_shown(url)!r} is not a web address; write it like https://host/path.", None, False)


def _follow(response: Response, link: str) -> httpx2.URL:
    import httpx2

    try:
        return _parse(str(httpx2.URL(response.url).join(link))).copy_with(userinfo=b"")
    except (httpx2.InvalidURL, ValueError, HttpError):
        raise HttpError(f"{_shown(response.url)} points on to no http or https address.", response) from None


def _shown(url: str) -> str:
    """`url` without its login, query and fragment, also if it is malformed."""
    if not re.match(r"https?://(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?(?:[/?#]|$)", url):
        url = re.sub(r"^(\w+://)?.*@", r"\1", url, flags=re.DOTALL)
    return one_line(re.split("[?#]", url)[0])


def _lowered(headers: Mapping[str, str] | None) -> dict[str, str]:
    return {name.lower(): value.strip() for name, value in (headers or {}).items()}


def _same_origin(url: httpx2.URL, trusted: httpx2.URL) -> bool:
    """An upgrade to https on the usual ports counts as the same."""
    upgrade = url.scheme == "https" and url.port is None
    return (url.host, url.port) == (trusted.host, trusted.port) and (url.scheme == trusted.scheme or upgrade)


def _headers_for(url: httpx2.URL, trusted: httpx2.URL, headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name in _HARMLESS or _same_origin(url, trusted)}


def _state_key(url: httpx2.URL) -> str:
    """A digest, because a URL may hold a key."""
    from hashlib import sha256

    return sha256(str(url).encode()).hexdigest()[:24]


def _next_link(page: Response) -> str | None:
    for link, attributes in re.findall(r"<([^<>]*)>([^<]*)", page.headers.get("link", "")):
        relation = re.search(r';\s*rel\s*=\s*("[^"]*"|\w+)', attributes.lower())
        if relation and "next" in relation[1].strip('"').split():
            return str(link)
    return None


def _endless(page: Response, limit: int) -> HttpError:
    return HttpError(
        f"{_shown(page.url)} has more than {limit} pages; ask for less, or raise max_pages.", page
    )


def _advice(status: int) -> str:
    if status in (401, 403):
        return " Check the credentials and what they allow."
    return " Try again later." if status == 429 or status >= 500 else " Check the address and the request."


def _retry_after(response: Response) -> float | None:
    from calendar import timegm
    from email.utils import parsedate_tz

    written = response.headers.get("retry-after", "")
    # GitHub sends its reset time with every answer; it counts only once the quota is spent.
    if not written and (response.status == 429 or response.headers.get("x-ratelimit-remaining", "0") == "0"):
        written = response.headers.get("x-ratelimit-reset", "")
    try:
        date = parsedate_tz(written)
        seconds = timegm(date[:6]) - (date[9] or 0) if date else float(written)
    except (ValueError, OverflowError):
        return None
    if seconds > 1e8:  # Not a delay but a time, in seconds or milliseconds since 1970.
        seconds = (seconds / 1000 if seconds > 1e11 else seconds) - clock.now().timestamp()
    return min(max(0.0, seconds), MAX_RETRY_AFTER)
