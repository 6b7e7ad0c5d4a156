import socket
import socketserver
import threading
from contextlib import contextmanager

import httpx2
import pytest

from reviewd import network
from tests.agents.tasks import a_task, critic


class Proxy(socketserver.StreamRequestHandler):
    """Speaks HTTP, SOCKS 4 or SOCKS 5, and then answers the request itself. It connects to nothing."""

    def handle(self):
        version = self.rfile.peek(1)[0]
        if version == 4:
            address = self.rfile.read(8)[4:]
            self._until_nul()
            self.server.asked.append(self._until_nul() if address == b"\0\0\0\1" else socket.inet_ntoa(address))
            self.wfile.write(b"\0\x5a" + bytes(6))
        elif version == 5:
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            self.server.asked.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2].decode())
            self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.server.asked.append(self.rfile.readline().decode().split()[1])
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nOK")

    def _until_nul(self):
        return b"".join(iter(lambda: self.rfile.read(1), b"\0")).decode()


@contextmanager
def proxy():
    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as server:
        server.asked = []
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", server.asked
        finally:
            server.shutdown()
            thread.join()


@pytest.mark.parametrize(
    ("variable", "scheme", "asked"),
    [
        ("HTTP_PROXY", "http://", ["http://models.test/v1"]),
        ("http_proxy", "", ["http://models.test/v1"]),
        ("ALL_PROXY", "socks5://", ["models.test", "/v1"]),
        ("all_proxy", "socks5h://", ["models.test", "/v1"]),
        ("ALL_PROXY", "socks4a://me@", ["models.test", "/v1"]),
        ("ALL_PROXY", "socks4://", ["127.0.0.9", "/v1"]),
        ("ALL_PROXY", "socks://", ["127.0.0.9", "/v1"]),
    ],
)
def test_every_kind_of_proxy_is_used(monkeypatch, variable, scheme, asked):
    monkeypatch.setattr(socket, "gethostbyname", {"models.test": "127.0.0.9"}.get)
    with proxy() as (address, requests), httpx2.Client(transport=network.RoutingTransport()) as client:
        monkeypatch.setenv(variable, f"{scheme}{address}")
        assert client.get("http://models.test/v1").text == "OK"
    assert requests == asked


@pytest.mark.parametrize("provider", ["anthropic", "openai", "openai-compatible"])
def test_a_model_on_this_machine_is_reached_directly(models, monkeypatch, provider):
    with proxy() as (address, requests):
        monkeypatch.setenv("HTTP_PROXY", f"http://{address}")
        monkeypatch.setenv("ALL_PROXY", f"socks5://{address}")
        critic(models, provider).run(a_task())
    assert (requests, len(models.requests)) == ([], 1)


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_direct"),
    [
        ("http://localhost:11434", "", True),
        ("http://[::1]:8080", "", True),
        ("http://0.0.0.0:8080", "", True),
        ("http://notlocalhost", "", False),
        ("https://llm.corp.test", "a.test, .corp.test", True),
        ("https://llm.corp.test", "*.CORP.test", True),
        ("https://llm.notcorp.test", "corp.test", False),
        ("https://llm.test", "llm.test:443", True),
        ("https://llm.test", "llm.test:8443", False),
        ("http://10.1.2.3:8000", "10.0.0.0/8", True),
        ("http://11.1.2.3:8000", "10.0.0.0/8,fd00::/8", False),
        ("https://llm.test", "*", True),
    ],
)
def test_which_addresses_skip_the_proxy(monkeypatch, url, no_proxy, is_direct):
    monkeypatch.setenv("ALL_PROXY", "http://proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (network.proxy_for(httpx2.URL(url)) is None) == is_direct


def test_a_proxy_that_cannot_be_used_is_explained_without_its_password(models, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://me:s3cret@127.0.0.1:1")
    problem = critic(models, base_url="http://models.test/v1").probe().problem
    assert "Check HTTPS_PROXY, ALL_PROXY" in problem.fix
    assert "s3cret" not in str(problem)
