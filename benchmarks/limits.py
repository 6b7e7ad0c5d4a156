"""What the largest changes cost: 50,000 changed lines in one file, and changes just under and just over the limits.

    python -m benchmarks.limits [SHAPE ...] [--beside CHECKOUT]

Each shape is a generated change, reviewed once by `reviewd review` in a new process with an empty home. The models are
stand-ins that answer at once. CPU time includes git's. Memory is the peak resident size of the largest process. Stored
is the size of the artifacts, without the mirror and the caches. `--beside` also runs the code of another checkout.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from reviewd.git.contents import MAX_FILE_BYTES
from reviewd.git.diff import MAX_DIFF_BYTES, MAX_FILES, MAX_LINES, MAX_TEXT_BYTES
from reviewd.home import Home
from tests.standins.large_changes import ONE_FILE, create_repository
from tests.standins.models import ModelServer

CHECKOUT = Path(__file__).parents[1]


def modules(count: int, lines: int, version: int) -> Iterator[tuple[str, str]]:
    """Python modules whose diffs have `lines` lines each. Every function changes, and calls the module before."""
    body = "def f{n}(x):\n    amount = x + {step}\n    return before.f{n}(amount)\n"
    for m in range(count):
        head = f"from pkg.part{max(m - 1, 0) // 100} import m{max(m - 1, 0)} as before\n"
        functions = (body.format(n=n, step=2 * m + version) for n in range((lines - 6) // 4))
        yield f"pkg/part{m // 100}/m{m}.py", head + "".join(functions)


def texts(count: int, width: int, total_bytes: int, version: int) -> Iterator[tuple[str, str]]:
    """New source files of `total_bytes` in all, whose lines are `width` characters of random words."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(5000)]
    for m in range(count * version):
        rows = (" ".join(chance.choices(words, k=width // 8 - 1)) for _ in range(total_bytes // count // width))
        yield f"pkg/part{m // 100}/text{m}.py", "".join(f'say("{row}")\n' for row in rows)


def small_edits(count: int, version: int) -> Iterator[tuple[str, str]]:
    """One line changes in each of `count` files that are almost as large as a file may be."""
    for m in range(count):
        rows = (f"value_{n:06} = load({m:04}, {n:06})\n" for n in range(MAX_FILE_BYTES // 35))
        yield f"pkg/large{m}.py", f"VERSION = {version}\n" + "".join(rows)


SHAPES = {name: partial(shape, 50_000) for name, shape in ONE_FILE.items()} | {
    "many-files": partial(modules, MAX_FILES, MAX_LINES // MAX_FILES),
    "many-lines": partial(modules, 100, MAX_LINES // 100),
    "long-lines": partial(texts, 20, 8000, MAX_DIFF_BYTES),
    "all-limits": partial(texts, MAX_FILES, 56, MAX_DIFF_BYTES * 83 // 100),
    "large-files": partial(small_edits, MAX_TEXT_BYTES // MAX_FILE_BYTES // 2),
    "too-many-files": partial(modules, MAX_FILES + 1, 10),
    "too-many-lines": partial(modules, 100, MAX_LINES // 90),
    "too-many-bytes": partial(texts, 40, 8000, 2 * MAX_DIFF_BYTES),
}


def review(checkout: Path, repository: Path, server: ModelServer) -> str:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
        home = Home.at(Path(scratch, "home")).create()
        home.settings.write_text(f"[budget]\nper_day = 1000\n{server.toml()}")
        variables = {"PATH": os.environ["PATH"], "HOME": scratch, "REVIEWD_HOME": str(home.data)}
        command = [sys.executable, "-m", "reviewd", "review", "main...topic", "--repo", repository]
        process = subprocess.Popen(command, cwd=checkout, env=variables, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        server.requests.clear()
        stored = sum(path.stat().st_size for path in home.artifacts.rglob("*") if path.is_file())
        figures = f"{usage.ru_utime + usage.ru_stime:.1f} s | {usage.ru_maxrss * 1024 / 1e6:.0f} MB"
        if any(home.artifacts.rglob("conversations")):
            return f"{figures} | {stored / 1e6:.1f} MB"
        errors.seek(0)
        return f"{figures} | {' '.join(errors.read().splitlines()[-2:])}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"Default: all of {', '.join(SHAPES)}.")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT")
    options = parser.parse_args()
    checkouts = [CHECKOUT, *filter(None, [options.beside])]
    print("| Shape |" + " CPU | Memory | Stored |" * len(checkouts))
    print("|---|" + "---|" * 3 * len(checkouts))
    with ModelServer() as server:
        for name in options.shapes or SHAPES:
            with tempfile.TemporaryDirectory() as folder:
                create_repository(Path(folder), SHAPES[name])
                figures = [review(checkout, Path(folder), server) for checkout in checkouts]
            print(f"| {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
