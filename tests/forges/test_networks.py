"""Company networks: ssh aliases and rewrites, private certificate authorities, proxies, and servers that hang."""

import socket
import ssl
import subprocess
import threading
from contextlib import closing, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from reviewd import forges
from reviewd.errors import Cause, Pause
from reviewd.forges import connection
from reviewd.git.command import Git
from reviewd.git.mirror import Mirror, Remote
from reviewd.rounds.fetching import fetch
from tests.standins.slow_forge import SlowForge
from tests.support import program


@pytest.fixture
def kind():
    return "gitlab"


def changed_paths(home, source):
    """Uses both the forge's API and git."""
    with closing(forges.connect(source)) as forge:
        [change] = forge.scan([]).changes
        return [file.path for file in fetch(home, change, forge.refs(change)).files]


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@github-work:acme/shop.git", "https://github.com/acme/shop"),
        ("github-work:acme/shop.git", "https://github.com/acme/shop"),
        ("ssh://git@github.com-home/acme/shop", "https://github.com/acme/shop"),
        ("git@gitlab.acme.test:acme/shop.git", "https://gitlab.acme.test/acme/shop"),
    ],
)
def test_an_ssh_alias_stands_for_the_host_that_ssh_gives(repo, tmp_path, remote, address):
    hosts = {"github-work": "github.com", "github.com-home": "ssh.github.com", "gitlab.acme.test": "127.0.0.1"}
    (tmp_path / "ssh_config").write_text("".join(f"Host {alias}\n HostName {host}\n" for alias, host in hosts.items()))
    repo.git("config", "core.sshCommand", f"{program('ssh')} -F {tmp_path / 'ssh_config'}")
    repo.git("remote", "add", "origin", remote)
    assert f"`reviewd add {address}`" in forges.how_to_connect(forges.source_for(str(repo.path)))


def test_a_rewrite_to_ssh_without_a_key_works_with_the_token_or_names_ssh(shop, home, monkeypatch):
    shop.open({"a.py": "x = 1\n"})
    Git(Path.home()).run("config", "--global", "url.git@forge.test:.insteadOf", f"{shop.url}/")
    monkeypatch.setenv("GIT_SSH_COMMAND", "echo 'git@forge.test: Permission denied (publickey).' >&2; exit 255; :")
    assert changed_paths(home, shop.source()) == ["a.py"]
    url = f"{shop.url}/{shop.name}.git"
    with pytest.raises(Pause, match=r"over ssh.*ssh-add") as refusal:
        Mirror.of(home.repos, url).fetch(Remote(url), {"HEAD": "refs/reviewd/tip"})
    assert "token" not in refusal.value.fix


def test_one_variable_makes_the_api_and_git_trust_a_companys_certificate(shop, home, tmp_path, monkeypatch):
    shop.open({"a.py": "x = 1\n"})
    certificate, key = tmp_path / "company.pem", tmp_path / "company.key"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=company -days 1"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *files], capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    source = shop.source(url=shop.server.use_tls(context))
    url = f"{source.address}/{shop.name}.git"

    with pytest.raises(Pause, match="set SSL_CERT_FILE"):
        changed_paths(home, source)
    with pytest.raises(Pause, match="set SSL_CERT_FILE"):
        Mirror.of(home.repos, url).fetch(Remote(url, shop.read_token), {"HEAD": "refs/reviewd/tip"})
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert changed_paths(home, source) == ["a.py"]


@pytest.fixture
def proxy(shop):
    """An HTTP, SOCKS 4a and SOCKS 5 proxy that takes every connection to the stand-in forge."""

    class Handler(StreamRequestHandler):
        def handle(self):
            server.connections += 1
            version = self.rfile.peek(1)[0]
            if version == 5:
                self.rfile.read(self.rfile.read(2)[1])
                self.wfile.write(b"\5\0")
                self.rfile.read(self.rfile.read(5)[4] + 2)
                self.wfile.write(b"\5\0\0\1" + bytes(6))
            elif version == 4:
                self.rfile.read1()
                self.wfile.write(b"\0\x5a" + bytes(6))
            with socket.create_connection(("127.0.0.1", int(shop.url.rpartition(":")[2]))) as forge:
                threading.Thread(target=relay, args=(self.rfile.read1, forge.sendall), daemon=True).start()
                relay(forge.recv, self.wfile.write)
            self.connection.shutdown(socket.SHUT_RDWR)

    def relay(read, write):
        with suppress(OSError, ValueError):
            while data := read(65536):
                write(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.connections = 0
        server.daemon_threads = True
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("http_proxy", "http://"), ("http_proxy", ""), ("ALL_PROXY", "socks5h://"), ("all_proxy", "socks4a://")],
)
def test_a_forge_is_reached_through_the_proxy_and_loopback_directly(shop, home, proxy, monkeypatch, variable, scheme):
    shop.open({"a.py": "x = 1\n"})
    monkeypatch.setenv(variable, scheme + proxy.address)
    assert (changed_paths(home, shop.source()), proxy.connections) == (["a.py"], 0)
    assert changed_paths(home, shop.source(url="http://forge.test")) == ["a.py"]


@pytest.mark.parametrize(
    "start", [None, b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n"]
)
def test_a_forge_that_is_silent_or_drips_costs_one_deadline_and_is_named(monkeypatch, start):
    monkeypatch.setattr(connection, "DEADLINE", 0.3)
    with SlowForge(start) as slow, closing(forges.connect(slow.source)) as forge:
        with pytest.raises(Pause, match=f"{slow.source.host} gave no complete answer") as late:
            forge.scan([])
        assert (late.value.cause, slow.requests <= 1) == (Cause.TIMEOUT, True)
