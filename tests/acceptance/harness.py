"""The real `reviewd up`, in a process of its own.

    configure(home, shop.toml(write=False), server.toml())
    with RealDaemon(home) as daemon:
        daemon.discover()
        daemon.until(lambda: daemon["#1"].state == "ready")
        visit(daemon.link)

It inherits the test's scrubbed environment. Leaving the block stops it, and checks that it stopped cleanly.
"""

import re
import subprocess
import sys
import time
from contextlib import suppress

from reviewd.config import Settings
from reviewd.queue import QueueDamaged
from reviewd.records.outcome import Stage
from reviewd.stages.context import StageContext
from tests.standins.workstation import QueueView, configure

__all__ = ["RealDaemon", "configure", "until"]

PATIENCE = 90


def until(condition, explain=lambda: ""):
    """The first result of `condition` that is true."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(QueueDamaged):
            if result := condition():
                return result
        time.sleep(0.05)
    raise AssertionError(f"It did not happen in time.\n{explain()}")


class RealDaemon(QueueView):
    def __init__(self, home, *arguments, cwd=None, browse=False):
        self.context = StageContext(home, Settings())
        self._command = [sys.executable, "-m", "reviewd", "up", "--port", "0", *map(str, arguments)]
        self._command += [] if browse else ["--no-open"]
        self._cwd = cwd
        self._log = home.data.with_name("daemon.log")

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        if failure:
            self.kill()
        else:
            assert self.stop() == 0, self.output
            self._require_no_bug()

    @property
    def output(self):
        """All that it has printed since it was last started."""
        return self._log.read_text()

    def start(self):
        """Returns once the inbox is served and the first discovery has ended."""
        passes = self._passes()
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self.link = self.until(lambda: re.search(r"Inbox: (\S+)\n", self.output))[1]
            self.until(lambda: self._passes() > passes)
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def until(self, condition):
        def alive_and_true():
            assert self.process.poll() is None, f"The daemon has ended:\n{self.output}"
            self._require_no_bug()
            return condition()

        return until(alive_and_true, lambda: f"{self.output}\n{self.context.queue.items()}")

    def discover(self):
        """Press Refresh, and return the outcome of a discovery that began afterwards."""
        asked = self.context.clock().timestamp()
        self.context.queue.refresh()

        def later():
            latest = self.context.outcomes.summary(Stage.DISCOVERY).latest
            return latest.at.timestamp() - latest.seconds >= asked - 0.002 and latest

        return self.until(later)

    def reviewed(self, ending, round=1):
        """Wait until the item is ready with this round, and return the round."""
        self.until(lambda: (item := self[ending]) and item.round >= round and item.state in ("ready", "decided"))
        return self.rounds(ending)[-1]

    def _require_no_bug(self):
        assert not re.search("Traceback|This is a bug in reviewd", self.output), self.output

    def _passes(self):
        return len(list(self.context.outcomes.read(Stage.DISCOVERY)))
