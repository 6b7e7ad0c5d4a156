"""One real daemon with a forge and models, to which faults can be done one after another."""

import os
from datetime import timedelta
from itertools import count

import tomlkit

from reviewd import healthcheck
from reviewd.clock import now
from reviewd.config import Settings
from reviewd.config.started import settings_of
from reviewd.errors import Failure
from reviewd.home import Home
from reviewd.records.outcome import Stage
from tests.acceptance.harness import RealDaemon, configure
from tests.standins.models import Call


def diligent(request):
    """A reviewer who opens a file before it submits."""
    return Call("read", path="README.md") if request.submit == "submit_review" and not request.results else None


class Site:
    def __init__(self, folder, shop, models):
        self.folder, self.shop, self.models = folder, shop, models
        self.home = Home.at(folder / "home").create()
        self.daemon = RealDaemon(self.home)
        self.queue = self.daemon.context.queue
        self.bin = folder / "bin"
        self.bin.mkdir()
        self.environment = shop.environment | {
            "REVIEWD_HOME": str(self.home.data),
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
        }
        self.ahead = timedelta(0)
        """How much later than now health is asked for."""
        self._files = count()
        models.script = diligent
        configure(self.home, shop.toml(write=False), models.toml())

    def configure(self, *more, models=None, **tables):
        """Edit the settings, and wait until the daemon has read them. With no arguments, put them back."""
        usual = self.shop.toml(write=False), models or self.models.toml(), tomlkit.dumps(tables)
        self.edit(lambda: configure(self.home, *usual, *more))

    def edit(self, write):
        before = self.daemon.streak(Stage.SETTINGS).last_run
        write()
        self.daemon.until(lambda: self.daemon.streak(Stage.SETTINGS).last_run != before)

    def open(self):
        """Open a pull request, and return its key."""
        return self.shop.key(self.shop.open({f"file{next(self._files)}.txt": "A line.\n"}))

    def run(self):
        """One discovery, one attempt at whatever can be claimed, and the checkup that follows a discovery."""
        read = self.daemon.discover()
        self.daemon.until(self._at_rest)
        self.daemon.until(lambda: self._began(Stage.HEALTH) >= read.at - timedelta(milliseconds=2))

    def report(self):
        try:
            settings = settings_of(self.home)
        except Failure:
            settings = Settings()
        return healthcheck.report(self.home, settings, lambda: now() + self.ahead)

    def _at_rest(self):
        return not any(item.state == "running" or item.claimable(now()) for item in self.queue.items())

    def _began(self, stage):
        latest = self.daemon.context.outcomes.summary(stage).latest
        return latest.at - timedelta(seconds=latest.seconds) if latest else now() - timedelta(days=1)
