"""Which addresses may be asked, and which headers may go to them."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from arc.http.response import HttpError, Response, shown

if TYPE_CHECKING:
    import httpx2

DEFAULT_HEADERS = {"user-agent": "arc-dispatcher", "accept": "*/*", "accept-encoding": "gzip, deflate"}
VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
# Any other header may be a credential, whatever its name.
_HARMLESS = {*DEFAULT_HEADERS, *VALIDATORS.values(), "accept-language", "range"}


def parse(url: str) -> httpx2.URL:
    import httpx2

    with suppress(httpx2.InvalidURL, ValueError):
        parsed = httpx2.URL(url.strip())
        named = re.fullmatch(rb"[\w.:-]+", parsed.raw_host)
        if parsed.scheme in ("http", "https") and named and 0 <= (parsed.port or 0) < 65536:
            return parsed
    raise HttpError(f"{shown(url)!r} is not a web address; write it like https://host/path.", None, False)


def follow(response: Response, link: str) -> httpx2.URL:
    import httpx2

    try:
        return parse(str(httpx2.URL(response.url).join(link))).copy_with(userinfo=b"")
    except (httpx2.InvalidURL, ValueError, HttpError):
        raise HttpError(f"{shown(response.url)} points on to no http or https address.", response) from None


def same_origin(url: httpx2.URL, trusted: httpx2.URL) -> bool:
    """An upgrade to https on the usual ports counts as the same."""
    upgrade = url.scheme == "https" and url.port is None
    return (url.host, url.port) == (trusted.host, trusted.port) and (url.scheme == trusted.scheme or upgrade)


def headers_for(url: httpx2.URL, trusted: httpx2.URL, headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name in _HARMLESS or same_origin(url, trusted)}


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
