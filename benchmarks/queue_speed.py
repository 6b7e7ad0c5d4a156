"""How long a queue transaction takes, and what an idle daemon costs.

    python -m benchmarks.queue_speed [--items 200] [--history 5000] [--idle SECONDS]

A transaction is the whole of `Queue.update`: lock, read, validate, change one item, write, fsync, rename. Items are as
full as reviewed ones get. It is timed 300 times on an empty history, and again once `--history` changes have passed
through the queue into the artifacts. A process validates only the items that it has not seen as they are, so it is also
timed with the file's bytes changed before each, and with nothing remembered, as in a new process.

With `--idle`, the real `reviewd up` then runs on a queue of that size with nothing to do, and its CPU time and resident
memory are read from the OS.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from reviewd.artifacts import Artifacts
from reviewd.home import Home
from reviewd.queue import Queue, moves
from tests.acceptance.harness import RealDaemon
from tests.standins.models import ModelServer
from tests.standins.workstation import configure, local, open_branch
from tests.support import Repository, a_change

TITLE = "Round refunds to the currency's smallest unit before they are issued"
OBSERVATION = "Moves rounding from the API layer into RefundService, and also touches the ledger's export."


def fill(queue, numbers):
    with queue.transaction() as transaction:
        for number in numbers:
            url = f"https://forge.test/alice/shop/pulls/{number}"
            change = a_change(number, title=TITLE, url=url, labels=["payments", "bug"], comments=4, ci="passing")
            item = moves.found(change, transaction.now)
            known = {"mapped": item.revision, "reviewed": item.revision, "round": 1, "replies": 3, "counted": 4}
            transaction.put(item.but(observation=OBSERVATION, **known))


def pass_through(home, numbers):
    queue, artifacts = Queue(home), Artifacts(home)
    fill(queue, numbers)
    with queue.transaction() as transaction:
        for number in numbers:
            transaction.remove(a_change(number).key, archive=lambda item: artifacts[item.key].close(item.change))


def write_elsewhere(queue):
    with queue.store.path.open("a") as file:
        file.write(" ")


def forget(queue):
    type(queue.store)._latest = None


def time_transactions(queue, before=lambda queue: None):
    walls, cpu = [], time.process_time()
    for _ in range(300):
        before(queue)
        started = time.perf_counter()
        queue.update(a_change(1).key, lambda item: item.but(new_replies=item.new_replies + 1))
        walls.append((time.perf_counter() - started) * 1000)
    cpu = (time.process_time() - cpu) * 1000 / len(walls)
    p95 = statistics.quantiles(walls, n=20)[-1]
    return f"median {statistics.median(walls):.1f} ms, p95 {p95:.1f} ms, CPU {cpu:.1f} ms"


def idle(folder, items, seconds):
    """One real review comes first, so that the SDK, the parsers and Graphviz are in memory."""
    home = Home.at(folder / "idle").create()
    os.environ["REVIEWD_HOME"] = str(home.data)
    repo = Repository(folder / "shop")
    repo.commit({"README.md": "# Shop\n"})
    open_branch(repo, "fix")
    with ModelServer() as models:
        configure(home, local(repo), models.toml())
        with RealDaemon(home) as daemon:
            daemon.reviewed("fix")
            fill(daemon.context.queue, range(1, items))
            time.sleep(5)
            process = psutil.Process(daemon.process.pid)
            before = sum(process.cpu_times()[:4])
            time.sleep(seconds)
            share = (sum(process.cpu_times()[:4]) - before) / seconds
            return f"{share:.2%} of a core over {seconds} s, {process.memory_info().rss / 2**20:.0f} MiB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=200)
    parser.add_argument("--history", type=int, default=5000)
    parser.add_argument("--idle", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home.at(Path(folder, "home")).create()
        fill(Queue(home), range(1, options.items + 1))
        print(f"{options.items} open, no history: {time_transactions(Queue(home))}")
        pass_through(home, range(options.items + 1, options.items + 1 + options.history))
        print(f"{options.items} open, {options.history} closed: {time_transactions(Queue(home))}")
        print(f"after another process's write: {time_transactions(Queue(home), write_elsewhere)}")
        print(f"first in a process: {time_transactions(Queue(home), forget)}")
        if options.idle:
            print(f"idle daemon: {idle(Path(folder), options.items, options.idle)}")


if __name__ == "__main__":
    main()
