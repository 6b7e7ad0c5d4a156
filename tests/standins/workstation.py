"""The stages and the daemon in the test's own process, on a clock that is moved by hand.

station = Workstation(home, clock, local(repo), server.toml(), backlog=2)     # keywords go to [discovery]
station.discover(); station.review()
assert station["shop@fix"].state == "ready"
"""

import resource
from contextlib import contextmanager

import tomlkit

from reviewd.config.started import settings_of
from reviewd.stages import discovery, mapping, review
from reviewd.stages.context import StageContext
from reviewd.storage import write_atomically

CODE = "def total(prices):\n    return sum(prices)\n"


def configure(home, *tables, **discovery):
    """Write config.toml from pieces of TOML. A push needs no time to settle, unless `settle` is given."""
    write_atomically(home.settings, "\n".join([*tables, tomlkit.dumps({"discovery": {"settle": "0s"} | discovery})]))


def local(repo, **settings):
    return tomlkit.dumps({"sources": [{"forge": "local", "path": str(repo.path), **settings}]})


def open_branch(repo, name):
    """Make a change in a local clone, and return its head."""
    repo.branch(name, "main")
    return push(repo, name, {f"{name}.py": CODE})


def push(repo, name, files):
    repo.checkout(name)
    head = repo.commit(files, f"Work on {name}")
    repo.checkout("main")
    return head


@contextmanager
def no_room():
    """As on a full disk, no file can grow. Python ignores the signal, so a write fails with an `OSError`."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


class QueueView:
    """Looks at a home's queue and artifacts. A change is named by any ending of its key."""

    context: StageContext

    def __getitem__(self, ending):
        return next((item for item in self.context.queue.items() if item.key.endswith(ending)), None)

    def states(self):
        return {item.change.branch: item.state.value for item in self.context.queue.items()}

    def rounds(self, ending):
        change_stores = (
            [change_store.review(round) for round in change_store.rounds()] for change_store in self.context.artifacts
        )
        return next((reviews for reviews in change_stores if reviews and reviews[0].key.endswith(ending)), [])

    def streak(self, stage):
        return self.context.outcomes.summary(stage).streak


class Workstation(QueueView):
    def __init__(self, home, clock, *tables, **discovery):
        self.home = home
        self.clock = clock
        self.configure(*tables, **discovery)

    def configure(self, *tables, **discovery):
        configure(self.home, *tables, **discovery)
        self.context = StageContext(self.home, settings_of(self.home), self.clock)

    def discover(self):
        return discovery.run(self.context)

    def map(self):
        mapping.run(self.context)

    def review(self):
        """One slot, until nothing can be claimed."""
        review.work(self.context)
