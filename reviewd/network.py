"""How HTTP requests leave this machine: directly or through a proxy from the environment, and with TCP keepalive."""

import ipaddress
import socket
import struct
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.request import getproxies

import httpcore2
import httpx2

PROXY_ADVICE = (
    "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
    " A proxy's address starts with http://, https://, socks4://, socks4a://, socks5:// or socks5h://."
)

# Home routers forget a connection after one to five minutes of silence, and a model may think for longer than that.
# macOS calls the first option TCP_KEEPALIVE.
_KEEPALIVE_TIMINGS = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 6}
KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in _KEEPALIVE_TIMINGS.items()
    if hasattr(socket, name)
]

# As in curl, `socks://` means version 4, and a proxy without a port is on 1080.
_SOCKS4_SCHEMES = ("socks", "socks4", "socks4a")
_SOCKS_PORT = 1080
_SOCKS4_GRANTED = 0x5A


class UnusableProxy(httpx2.TransportError):
    """The proxy or certificate settings are wrong. The message leaves them out, since they may hold a password."""


class RoutingTransport(httpx2.BaseTransport):
    """Sends each request through the proxy that the environment names for its address, or else directly."""

    def __init__(self) -> None:
        self._by_proxy: dict[str | None, httpx2.HTTPTransport] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = proxy_for(request.url)
        with self._lock:
            if proxy not in self._by_proxy:
                self._by_proxy[proxy] = _open_transport(proxy)
        return self._by_proxy[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._by_proxy.values():
            transport.close()


def proxy_for(url: httpx2.URL) -> str | None:
    """Returns the address of the proxy for a URL. This machine itself is always reached directly."""
    proxies = getproxies()
    exemptions = proxies.get("no", "").replace(",", " ").split()
    if is_loopback(url.host) or any(_is_exempted_by(entry, url) for entry in exemptions):
        return None
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        # Local servers announce themselves as 0.0.0.0, and people copy that.
        return address.is_loopback or address.is_unspecified
    return f".{host.rstrip('.')}".endswith(".localhost")


def _is_exempted_by(entry: str, url: httpx2.URL) -> bool:
    """An entry of NO_PROXY is `*`, an address, a range of addresses, or a domain with an optional port."""
    if entry == "*":
        return True
    with suppress(ValueError):
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    domain = entry.lower().lstrip("*.")
    port = url.port or (443 if url.scheme == "https" else 80)
    return any(f".{name}".endswith(f".{domain}") for name in (url.host, f"{url.host}:{port}"))


def _open_transport(proxy: str | None) -> httpx2.HTTPTransport:
    try:
        url = httpx2.URL(proxy) if proxy else None
        if url and url.scheme.startswith("socks"):
            url = url.copy_with(port=url.port or _SOCKS_PORT)
        if url and url.scheme in _SOCKS4_SCHEMES:
            return _Socks4Transport(url)
        return httpx2.HTTPTransport(proxy=url, socket_options=KEEPALIVE)
    except (OSError, ValueError, httpx2.InvalidURL):
        raise UnusableProxy("The proxy or certificate settings cannot be used.") from None


class _Socks4Transport(httpx2.HTTPTransport):
    """httpx2 speaks only version 5 of SOCKS, while git and curl also take version 4."""

    def __init__(self, proxy: httpx2.URL) -> None:
        self._pool = httpcore2.ConnectionPool(
            ssl_context=httpx2.create_ssl_context(), network_backend=_Socks4Backend(proxy)
        )


class _Socks4Backend(httpcore2.SyncBackend):
    def __init__(self, proxy: httpx2.URL) -> None:
        self._proxy = proxy

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.NetworkStream:
        request = self._connect_request(host, port)
        stream = super().connect_tcp(self._proxy.host, self._proxy.port or _SOCKS_PORT, timeout, None, KEEPALIVE)
        stream.write(request, timeout)
        reply = b""
        while len(reply) < 8 and (chunk := stream.read(8 - len(reply), timeout)):
            reply += chunk
        if len(reply) < 8 or reply[1] != _SOCKS4_GRANTED:
            stream.close()
            raise httpcore2.ProxyError("The SOCKS proxy refused the connection.")
        return stream

    def _connect_request(self, host: str, port: int) -> bytes:
        header = struct.pack("!BBH", 4, 1, port)
        user = self._proxy.username.encode() + b"\0"
        if self._proxy.scheme == "socks4a":  # The address 0.0.0.1 asks the proxy to resolve the name.
            return header + b"\0\0\0\1" + user + host.encode() + b"\0"
        try:
            return header + socket.inet_aton(socket.gethostbyname(host)) + user
        except OSError as error:
            raise httpcore2.ConnectError(str(error)) from None
