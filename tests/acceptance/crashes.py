"""Processes that race for a queue, and are killed at random. Run as `python -m tests.acceptance.crashes`.

The workers are forked from one process that has made all the imports, so that a kill lands in real work and not in
start-up. That process must have no threads, and so cannot be pytest's. It prints what it counted, as JSON.
"""

import argparse
import json
import os
import random
import signal
import time
from collections import Counter
from functools import cached_property

from reviewd.config.started import settings_of
from reviewd.home import Home
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import StoredCode
from reviewd.records.review import Review, ReviewStatus
from reviewd.stages import review
from reviewd.stages.context import StageContext
from reviewd.storage import append_line, read_lines


class ThinRounds:
    """Files a round without git or a model. It takes no lock of its own, so only the claim prevents a second one."""

    def __init__(self, context):
        self._context = context

    def review(self, change, forge, team, *, callbacks, again):
        change_store = self._context.artifacts[change.key]
        if latest := change_store.latest():
            return latest
        for step in ("drafting", "critiquing"):
            callbacks.step(step)
            callbacks.check()
        known = {"key": change.key, "base": "", "head": change.head, "change": change, "files": [], "map": ChangeMap()}
        record = Review(round=1, status=ReviewStatus.COMPLETE, finished_at=self._context.clock(), **known)
        append_line(self._context.home.data / "worked", change.key)
        return change_store.store_round(record, StoredCode(files=[]), "", {})


class Thin(StageContext):
    @cached_property
    def rounds(self):
        return ThinRounds(self)


def start(context):
    if pid := os.fork():
        return pid
    try:
        review.run(context)
    finally:
        os._exit(0)


def progress(context):
    items = context.queue.store.read().items.values()
    return sum(item.state == "ready" for item in items) / len(items)


def kill_at_random(context, processes, kills, longest):
    """The kills keep pace with the work, on a machine of any speed. Returns how many hit a live worker."""
    chance, workers, hits = random.Random(1), [start(context) for _ in range(processes)], 0
    while hits < kills and (done := progress(context)) < 1:
        if done <= 0.8 * hits / kills:
            time.sleep(chance.uniform(0, longest))
        if done >= 0.6 * hits / kills:
            victim = workers.pop(chance.randrange(processes))
            os.kill(victim, signal.SIGKILL)
            hits += os.WIFSIGNALED(os.waitpid(victim, 0)[1])
            workers.append(start(context))
    for worker in workers:
        os.waitpid(worker, 0)
    return hits


def count(context):
    items = context.queue.items()
    worked = Counter(read_lines(context.home.data / "worked"))
    outcomes = list(context.outcomes.read("review"))
    rounds = [
        [change_store.review(round).status for round in change_store.rounds()] for change_store in context.artifacts
    ]
    return {
        "states": Counter(item.state for item in items),
        "filed once": rounds.count(["complete"]),
        "worked twice": sum(times > 1 for times in worked.values()),
        "faults": sorted({str(outcome.fault) for outcome in outcomes if outcome.fault}),
        "damage": len(list(context.outcomes.read("queue"))),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=8)
    parser.add_argument("--kills", type=int, default=0)
    parser.add_argument("--longest", type=float, default=0.1, help="the longest random delay of a kill, in seconds")
    parser.add_argument("--real", action="store_true", help="make whole rounds, with git and the settings' models")
    options = parser.parse_args()
    if options.real:
        import reviewd.agents.api.chat  # noqa: F401 (the SDK)
    home = Home.locate()
    context = (StageContext if options.real else Thin)(home, settings_of(home))
    kills = kill_at_random(context, options.processes, options.kills, options.longest)
    print(json.dumps({"kills": kills} | count(context)))


if __name__ == "__main__":
    main()
