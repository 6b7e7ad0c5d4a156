"""A forge on loopback that never finishes an answer."""

import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import tomlkit

from reviewd.config.sources import Source


class SlowForge(ThreadingTCPServer):
    """Says nothing or, if it is given the `start` of an answer, sends that and then drips bytes."""

    daemon_threads = True

    def __init__(self, start=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.start = start
        self.requests = 0
        self.stopped = threading.Event()
        table = {"forge": "gitea", "url": f"http://127.0.0.1:{self.server_address[1]}", "repos": ["a/one", "a/two"]}
        self.source = Source(**table)
        self.toml = tomlkit.dumps({"sources": [table]})
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        self.server.requests += 1
        with suppress(OSError):
            self.request.sendall(self.server.start or b"")
            while not self.server.stopped.wait(0.02):
                self.request.sendall(b" " if self.server.start else b"")
