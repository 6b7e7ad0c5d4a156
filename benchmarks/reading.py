"""How soon a change of 2,000 files is usable in the inbox, and how long expanding takes.

    python -m benchmarks.reading [--files 2000] [--keep FOLDER]

The change is generated: Python files of 200 lines in 40 folders, each with one edited function. It is mapped and
stored as any round is, and opened in headless Chromium from the real server, which runs in this process. The page
counts as usable once its script has run and the last file's diff has been loaded by a click in the rail. CPU time
is that of this process, plus that of the page's main thread.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import CDPSession, Page

from reviewd.clock import now
from reviewd.home import Home
from tests.inbox.support import Served
from tests.standins.browser import browser
from tests.support import Repository, reviewd

SETTLE_MS = 1000

SHOW_FILE = """async (index) => {
    const entry = [...document.querySelectorAll(".rail-file")].at(index);
    const file = document.querySelector(entry.getAttribute("href"));
    entry.click();
    while (!file.querySelector("[data-ready]")) await new Promise(requestAnimationFrame);
}"""
EXPAND = """() => new Promise((resolve) => {
    document.addEventListener("rows", () => requestAnimationFrame(resolve), { once: true });
    document.querySelector(".file:target [data-does=above]").click();
})"""


def source(number: int, *, is_edited: bool) -> str:
    functions = [f"def step{number}_{index}(value):\n    return value + {index}\n\n\n" for index in range(50)]
    if is_edited:
        functions[25] = f"def step{number}_25(value):\n    scaled = value * {number}\n    return scaled\n\n\n"
    return "".join(functions)


def store_round(folder: Path, served: Served, files: int) -> Path:
    """Returns the folder of the stored round."""
    repo = Repository(folder / "shop")
    for is_edited in (False, True):
        repo.commit({f"part{n % 40}/file{n}.py": source(n, is_edited=is_edited) for n in range(files)})
    reviewd("review", "HEAD^...HEAD", "--repo", repo.path, "--map-only")
    return next(served.context.home.artifacts.glob("*/1"))


def timed(work: Callable[[], object], session: CDPSession, *, loads_page: bool = False) -> tuple[float, float, float]:
    """Returns the milliseconds on the clock, of the server's CPU, and of the page's."""

    def page_cpu() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    page_before = 0 if loads_page else page_cpu()
    clock_before, server_before = time.perf_counter(), time.process_time()
    work()
    clock, server = time.perf_counter() - clock_before, time.process_time() - server_before
    return 1000 * clock, 1000 * server, 1000 * (page_cpu() - page_before)


def report(name: str, runs: list[tuple[float, float, float]]) -> None:
    print(f"{name:<34}", *(f"{statistics.median(column):10.0f}" for column in zip(*runs, strict=True)), flush=True)


def open_and_show_last_file(page: Page, address: str) -> None:
    page.goto(address)
    page.evaluate(SHOW_FILE, -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="a folder in which the round is stored, and found the next time")
    options = parser.parse_args()
    files = options.files
    with tempfile.TemporaryDirectory() as temporary:
        scratch = str(options.keep or temporary)
        os.environ["REVIEWD_HOME"] = scratch
        served = Served(Home.locate().create(), now)
        stored = next(Path(scratch).glob("artifacts/*/1"), None) or store_round(Path(scratch), served, files)
        print(f"The offline file has {(stored / 'index.html').stat().st_size / 1e6:.1f} MB.")
        print(f"{'Median, in ms':<34} {'clock':>10} {'server CPU':>10} {'page CPU':>10}")
        with served.running(), browser() as chromium:
            served.get("/")
            address = served.link.replace("/?", f"/reviews/{stored.parent.name}/1?")
            for name in ("Usable, at the first visit", "Usable, at a later visit"):
                page = chromium.new_page(viewport={"width": 1440, "height": 900})
                page.set_default_timeout(0)
                session = page.context.new_cdp_session(page)
                session.send("Performance.enable", {"timeDomain": "threadTicks"})
                report(name, [timed(partial(open_and_show_last_file, page, address), session, loads_page=True)])
                if "first" in name:
                    page.close()
            expansions = []
            for index in range(0, files, files // 7):
                page.evaluate(SHOW_FILE, index)
                page.wait_for_timeout(SETTLE_MS)
                expansions.append(timed(partial(page.evaluate, EXPAND), session))
            report("Expanding, the first time", expansions[:1])
            report("Expanding, in other files", expansions[1:])


if __name__ == "__main__":
    main()
