"""Measures the atlas on a real repository: how soon it shows a month of commits, and whether its map holds still.

    python -m benchmarks.atlas month CLONE [--days 30] [--home FOLDER]
    python -m benchmarks.atlas places CLONE [--commits 100]

`month` serves the inbox from an empty home, with the clock set to the clone's last commit. It times the first request
for the atlas, the reading in the background, and later requests. While the reading goes on, and again afterwards, it
maps one commit, as a review does first. CPU time includes git's, and is the steadier figure on a busy machine.

`places` makes the system's map for each of the last commits in turn, oldest first, as their pages would. A component
has moved if it is on two successive maps, at different places.
"""

import argparse
import resource
import shutil
import statistics
import tempfile
import threading
import time
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import httpx2

from reviewd import inbox
from reviewd.atlas.building import build_atlas, find_period
from reviewd.atlas.history import BranchHistory
from reviewd.atlas.system import RepositorySystem
from reviewd.config import Settings
from reviewd.forges.clone import Clone
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.signals import redact
from reviewd.stages import atlas as stage
from reviewd.stages.context import StageContext


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(work):
    """Returns the seconds that `work` takes, on the wall and of CPU time."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    work()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def report(label, runs):
    walls, cpus = zip(*runs, strict=True)
    print(f"{label}: {statistics.median(walls):.2f} s, {statistics.median(cpus):.2f} s of CPU", flush=True)


def wait_for_reading():
    for thread in threading.enumerate():
        if thread.name.startswith("atlas of"):
            thread.join()


def month(clone: Clone, home: Home, days: int):
    tip = clone.log("-1", clone.default_branch().commit)[0]
    settings = Settings(sources=[{"forge": "local", "path": str(clone.path)}])
    context = StageContext(home, settings, lambda: tip.at + timedelta(hours=1))

    def map_tip():
        for folder in home.artifacts.glob("adhoc*"):
            shutil.rmtree(folder)
        stage.make_page(context, clone.repo, tip.id)

    with inbox.serve(lambda: context, 0) as link, httpx2.Client(follow_redirects=True, trust_env=False) as client:
        client.get(link, timeout=600)

        def open_atlas():
            client.get(f"{link.partition('/?')[0]}/atlas?days={days}", timeout=600).raise_for_status()

        report("First picture", [timed(open_atlas)])
        started = time.perf_counter(), cpu_seconds()
        map_tip()  # It fills the parse cache, for both of the timings below.
        report("Mapping a commit while reading (median of 3)", [timed(map_tip) for _ in range(3)])
        wait_for_reading()
        report("Reading, and those 4 maps", [(time.perf_counter() - started[0], cpu_seconds() - started[1])])
        report("Mapping it afterwards (median of 3)", [timed(map_tip) for _ in range(3)])
        report("Opening the atlas afterwards (median of 5)", [timed(open_atlas) for _ in range(5)])

    since = context.clock() - timedelta(days=days)
    history = BranchHistory(home, clone.repo)
    atlas = build_atlas(history, find_period(history, context.clock(), since))
    in_git = clone.log(f"--since={since.isoformat()}", tip.id)
    print(f"{len(atlas.commits)} commits ({len(in_git)} in git log), {len(atlas.components)} components")
    print("All were read." if atlas.complete else "NOT ALL WERE READ.", *atlas.notices)


def places(clone: Clone, home: Home, count: int):
    commits = clone.log(f"-{count}", clone.default_branch().commit)[::-1]
    maps = []
    for commit in commits:
        system = RepositorySystem.of_change(home, clone.repo, Workspace(clone, commit.parents[0], commit.id, redact))
        cells = ((group, cell) for group in system.map.groups for cell in group.cells)
        maps.append(
            {
                system.components.key_named(cell.name): (group.row, group.column, group.width, cell.index)
                for group, cell in cells
            }
        )
    added = sum(len(after.keys() - before.keys()) for before, after in pairwise(maps))
    removed = sum(len(before.keys() - after.keys()) for before, after in pairwise(maps))
    moved = sum(before[key] != after[key] for before, after in pairwise(maps) for key in before.keys() & after.keys())
    print(f"{len(commits)} commits up to {commits[-1].id[:10]}, {len(maps[0])} components at first")
    print(f"{added} added, {removed} removed, {moved} moved")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["month", "places"])
    parser.add_argument("clone")
    parser.add_argument("--days", type=int, choices=[7, 30, 90], default=30)
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--home", type=Path, help="An empty folder, to keep the home for a look afterwards.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Home.at(arguments.home or Path(scratch)).create()
        if arguments.what == "month":
            month(Clone.at(arguments.clone), home, arguments.days)
        else:
            places(Clone.at(arguments.clone), home, arguments.commits)


if __name__ == "__main__":
    main()
