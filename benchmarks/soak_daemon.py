"""The daemon of `benchmarks.soak`, on a clock that its parent sets.

Each line of input is the clock's offset in seconds. Once it has nothing left to do, it answers with the number of
blocks that Python has allocated, which is about the number of its objects.
"""

import sys
import threading
from datetime import timedelta
from functools import cached_property

from reviewd.clock import now
from reviewd.config.started import settings_of
from reviewd.daemon import Daemon
from reviewd.home import Home
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import StoredCode
from reviewd.records.outcome import Stage
from reviewd.records.review import Review, ReviewStatus
from reviewd.rounds import RoundRunner
from reviewd.stages.context import StageContext


class MixedRounds(RoundRunner):
    def map(self, change, origin, why):
        if "thin" not in change.repo.name:
            return super().map(change, origin, why)
        return self._thin(change, ReviewStatus.MAP_ONLY)

    def review(self, change, origin, team, **options):
        if "thin" not in change.repo.name:
            return super().review(change, origin, team, **options)
        team.require()
        return self._thin(change, ReviewStatus.COMPLETE)

    def _thin(self, change, status):
        change_store = self.artifacts[change.key]
        with change_store.making_round():
            last = change_store.latest()
            if last and last.reviewed and last.head == change.head:
                return last
            known = {"key": change.key, "base": "", "head": change.head, "change": change, "status": status}
            round = last.round + last.reviewed if last else 1
            review = Review(round=round, finished_at=self.clock(), files=[], map=ChangeMap(), **known)
            return change_store.store_round(review, StoredCode(files=[]), "<html>A thin round.</html>", {})


class Mixed(StageContext):
    @cached_property
    def rounds(self):
        return MixedRounds(self.home, self.settings, self.clock)


def settle(daemon):
    """Tick as `up` does, whenever a run ends, until nothing runs and nothing is due."""
    woken = threading.Event()
    daemon.wake = woken.set
    woken.set()
    while woken.is_set() or threading.active_count() > 1:
        if woken.wait(0.01):
            woken.clear()
            daemon.context.attempt(Stage.DISCOVERY, lambda _: daemon.tick())


def main():
    home, offset = Home.locate(), timedelta(seconds=float(input()))

    def clock():
        return now() + offset

    with Heartbeat(home, clock).alone():
        daemon = Daemon(Mixed(home, settings_of(home), clock))
        print(sys.getallocatedblocks(), flush=True)
        for line in sys.stdin:
            offset = timedelta(seconds=float(line))
            settle(daemon)
            print(sys.getallocatedblocks(), flush=True)
        daemon.stop(0)


if __name__ == "__main__":
    main()
