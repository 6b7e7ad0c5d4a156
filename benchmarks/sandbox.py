"""Measures what reviewd adds to a command that it runs in the sandbox.

    python -m benchmarks.sandbox CLONE...

The command is `true`, so all of the time is reviewd's: the self-test, packing the commit, the copy and the confinement.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from reviewd.config.sandbox import SandboxSettings
from reviewd.forges.clone import Clone
from reviewd.git.tree import Tree
from reviewd.home import Home
from reviewd.sandbox.sandbox import Sandbox

RUNS = 7


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(home: Home, clone: Clone) -> str:
    settings = SandboxSettings(repo=str(clone.path))
    tree = Tree(clone, clone.commit("HEAD") or "HEAD")
    self_test = statistics.median(timed(partial(Sandbox, home, settings)) for _ in range(RUNS))
    with closing(Sandbox(home, settings)) as sandbox:
        first, *later = (timed(partial(sandbox.run, tree, "true", sandbox.allowance())) for _ in range(1 + RUNS))
    figures = f"{self_test:.2f} s | {first:.2f} s | {statistics.median(later):.2f} s"
    return f"| {clone.repo.title} | {len(tree.entries):,} | {figures} |"


def main() -> None:
    print(f"Wall-clock time, at a load of {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.\n")
    print("| Repository | Files | Self-test | First run of a commit | Each further run |\n|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for path in sys.argv[1:]:
            print(measure(Home.at(Path(folder)).create(), Clone.at(path)))


if __name__ == "__main__":
    main()
