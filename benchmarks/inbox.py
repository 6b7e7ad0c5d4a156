"""How quickly the inbox is served with 200 open and 5,000 past reviews: `python -m benchmarks.inbox`.

Each review is the tests' sample round under a key of its own. The past ones were decided, and merged over two years.
Pages are fetched over loopback from the real server, which runs in this process. CPU time is that of client and
server together, and a busy machine distorts it less. "After a write" has a decision logged before each
request.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from reviewd.artifacts import ClosedChange
from reviewd.artifacts.index import ChangeIndex
from reviewd.home import Home
from reviewd.queue import moves
from reviewd.records.change import ChangeState
from reviewd.records.decision import Decision
from reviewd.records.diff import StoredCode
from tests.inbox.support import Served, a_round
from tests.pages.samples import FILES, full_review
from tests.support import NOON, FakeClock


def fill(served: Served, open: int, past: int) -> None:
    """Written directly, since the dossiers' own writes would sync 20,000 files to the disk."""
    sample, listing = full_review(), StoredCode(files=FILES).model_dump_json()
    with served.context.queue.transaction() as transaction:
        for number in range(1, open + past + 1):
            at = NOON - timedelta(days=730) * max(number - open, 0) / past
            review = a_round(number, sample, finished_at=at)
            folder = served.context.artifacts[review.key].folder
            (folder / "1").mkdir(parents=True)
            (folder / "1" / "review.json").write_text(review.model_dump_json())
            (folder / "1" / "listing.json").write_text(listing)
            if number <= open:
                transaction.put(moves.reviewed(moves.found(review.change, at), review))
                continue
            call = Decision(at=at, round=1, action="call", call="approve", recommendation=review.recommendation)
            (folder / "decisions.jsonl").write_text(f"{call.model_dump_json()}\n")
            merged = review.change.but(state=ChangeState.MERGED, closed_at=at)
            (folder / "change.json").write_text(ClosedChange(change=merged).model_dump_json())


def measure(name: str, work, runs: int, before=lambda: None) -> None:
    wall, cpu = [], []
    for _ in range(runs):
        before()
        started = time.perf_counter(), time.process_time()
        work()
        wall.append(1000 * (time.perf_counter() - started[0]))
        cpu.append(1000 * (time.process_time() - started[1]))
    figures = (f"{statistics.median(each):7.0f} {sorted(each)[int(0.95 * (runs - 1))]:7.0f}" for each in (wall, cpu))
    print(f"{name:<34}", *figures, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--open", type=int, default=200)
    parser.add_argument("--past", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=41)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home.at(Path(folder)).create()
        served, first = Served(home, FakeClock()), a_round(1)
        fill(served, options.open, options.past)
        print(f"{'ms':<34} {'wall':>7} {'p95':>7} {'CPU':>7} {'p95':>7}")
        measure("Index, without its cache", lambda: ChangeIndex(home).entries(), 1, lambda: shutil.rmtree(home.cache))
        measure("Index, at a start", lambda: ChangeIndex(home).entries(), 1)
        with served.running():

            def fetch(address):
                return lambda: served.get(address).raise_for_status()

            review = fetch(f"/reviews/{served.context.artifacts[first.key].folder.name}/1")
            review()
            measure("Inbox", fetch("/"), options.runs)
            measure("Inbox, after a write", fetch("/"), options.runs, lambda: served.decide(first, "read"))
            measure("Search", fetch("/search?q=ledger+%234000"), options.runs)
            measure("A review's page", review, options.runs)


if __name__ == "__main__":
    main()
