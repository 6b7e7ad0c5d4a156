"""What `review --map-only` costs in CPU time, git included, side by side with an earlier release.

    python -m benchmarks.cost RELEASE [--generated] [--clones CLINE RAGFLOW] [--flask FLASK --pr-agent PROGRAM]

RELEASE is a checkout, which runs on this interpreter and this PYTHONPATH: d91bffa needs the package `graphviz` there.
Each run is a new process. The two versions take turns, and each has a home of its own.

--generated: a one-line change in generated Python repositories of 3,000 and 30,000 files. One change is mapped first,
unmeasured. Before each of the others the default branch moves on, by an edit or by a new file.

--clones: the latest `--commits` first-parent commits of each clone, oldest first, after as many unmeasured ones. So the
caches have seen the repository at nearby commits, and never the change itself.

--flask: pull request 5928 without any mirror or cache, against PR-Agent. See `benchmarks.speed` for the models.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.speed import Bench, answer, flask_clone, once
from tests.standins.models import ModelServer

THIS_CHECKOUT = Path(__file__).parents[1]
SIZES = (3_000, 30_000)
FILES_PER_FOLDER = 15
PACKAGES = 20


class Version:
    """One checkout of reviewd, with its own home."""

    def __init__(self, checkout: Path, home: Path) -> None:
        home.mkdir(parents=True, exist_ok=True)
        search_path = os.pathsep.join([str(checkout), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
        self.variables = {"PATH": os.environ["PATH"], "PYTHONPATH": search_path}
        self.home = home

    def map(self, repo: Path, base: str, head: str) -> float:
        command = [sys.executable, "-m", "reviewd", "review", "--map-only", f"{base}...{head}", "--repo", repo]
        return once(command, self.variables | {"HOME": str(self.home), "REVIEWD_HOME": str(self.home)}, (0,)).cpu


class GeneratedRepository:
    """Packages of modules. Each module calls the one before it, one in another package, and a shared one."""

    def __init__(self, folder: Path, files: int) -> None:
        self.folder = folder
        self.files = files
        self._numbers = count(1)
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
        modules = {self._path(number): self._module(number) for number in range(files)}
        packages = {f"{parent}/__init__.py": "" for path in modules for parent in Path(path).parents[:-1]}
        self._commit("main", {"shop/shared.py": "def clamp(value):\n    return max(value, 0)\n"} | packages | modules)

    def next_change(self, *, adds_file: bool) -> tuple[str, str]:
        """Moves the default branch on, and returns the names of it and of a new branch that edits one line."""
        step = next(self._numbers)
        elsewhere = self.files if adds_file else self.files // 2
        self._commit("main", {self._path(elsewhere + step): self._module(elsewhere + step, step)}, parent="main")
        edited = 97 * step
        self._commit(f"topic{step}", {self._path(edited): self._module(edited, step)}, parent="main")
        return "main", f"topic{step}"

    def _path(self, number: int) -> str:
        folder = number // FILES_PER_FOLDER
        return f"shop/area{folder % PACKAGES}/part{folder}/module{number}.py"

    def _module(self, number: int, rate: int = 0) -> str:
        used = (max(number - 1, 0), max(number - FILES_PER_FOLDER, 0))
        imports = [f"from {self._path(other)[:-3].replace('/', '.')} import price{other}\n" for other in used]
        return (
            f"from shop.shared import clamp\n{''.join(imports)}\n\n"
            f"def price{number}(order):\n"
            f"    total = price{used[0]}(order) + price{used[1]}(order)\n"
            f"    return clamp(total + {rate})\n"
        )

    def _commit(self, branch: str, files: dict[str, str], parent: str | None = None) -> None:
        lines = [f"commit refs/heads/{branch}", "committer A <a@example.com> 1700000000 +0000", "data 4", "Edit"]
        lines += [f"from refs/heads/{parent}^0"] if parent else []
        lines += [f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
        stream = "\n".join(lines).encode() + b"\n"
        subprocess.run(["git", "-C", self.folder, "fast-import", "--quiet"], input=stream, check=True)


def medians(runs: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def generated_rows(versions: list[Version], scratch: Path, runs: int) -> Iterator[str]:
    repos = [GeneratedRepository(scratch / f"generated{files}", files) for files in SIZES]

    def map_next(*, adds_file: bool) -> list[float]:
        changes = [(repo.folder, *repo.next_change(adds_file=adds_file)) for repo in repos]
        return [version.map(*change) for version in versions for change in changes]

    map_next(adds_file=False)
    for name, adds_file in (("an edit", False), ("a new file", True)):
        seconds = medians([map_next(adds_file=adds_file) for _ in range(runs)])
        cells = [f"{large:.2f} s / {small:.2f} s = {large / small:.2f}" for small, large in (seconds[:2], seconds[2:])]
        yield f"| One line in 30,000 files against 3,000, after {name} | {' | '.join(cells)} | 1.5 |"


def clone_row(versions: list[Version], clone: Path, commits: int) -> str:
    steps = reversed(range(2 * commits))
    runs = [[version.map(clone, f"HEAD~{back + 1}", f"HEAD~{back}") for version in versions] for back in steps]
    before, now = medians(runs[commits:])
    total_before, total_now = map(sum, zip(*runs[commits:], strict=True))
    ratios = f"{now / before:.2f} of the median, {total_now / total_before:.2f} of the total"
    return f"| {clone.name}, median of {commits} commits | {before:.2f} s | {now:.2f} s: {ratios} | 0.5 |"


def flask_rows(versions: list[Version], scratch: Path, flask: Path, pr_agent: Path, runs: int) -> Iterator[str]:
    with ModelServer(answer) as server:
        bench = Bench(scratch, server, runs)
        repo = flask_clone(flask, scratch / "flask")
        baseline = bench.pr_agent(pr_agent, repo).cpu
        bench.use("openai", "openai-compatible")

        def forget() -> None:
            for folder in (bench.home.artifacts, bench.home.repos, bench.home.cache, bench.home.atlas):
                shutil.rmtree(folder, ignore_errors=True)

        review = ("review", "main...topic", "--repo", repo)
        rows = [("flask, the map", (*review, "--map-only"), 0.2), ("flask, a review with one SDK", review, 0.35)]
        rows += [(f"`{command}`", (command,), 0.06) for command in ("--help", "queue", "health")]
        for name, arguments, target in rows:
            command = (sys.executable, "-m", "reviewd", *arguments)
            costs = [bench.measure(*command, before=forget, ok=(0, 1), **version.variables) for version in versions]
            cells = [f"{cost.cpu:.2f} s = {cost.cpu / baseline:.3f}" for cost in costs]
            yield f"| {name}, against PR-Agent's {baseline:.2f} s | {' | '.join(cells)} | {target} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("--generated", action="store_true")
    parser.add_argument("--clones", type=Path, nargs="*", default=[])
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--flask", type=Path)
    parser.add_argument("--pr-agent", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="of which each figure is the median")
    options = parser.parse_args()
    if bool(options.flask) != bool(options.pr_agent):
        parser.error("--flask and --pr-agent go together")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        versions = [Version(options.release.absolute(), scratch / "release"), Version(THIS_CHECKOUT, scratch / "this")]
        print("| Work | The release | This checkout | Target |\n|---|---|---|---|", flush=True)
        if options.generated:
            print(*generated_rows(versions, scratch, options.runs), sep="\n", flush=True)
        for clone in options.clones:
            print(clone_row(versions, clone.absolute(), options.commits), flush=True)
        if options.flask:
            print(*flask_rows(versions, scratch, options.flask, options.pr_agent.absolute(), options.runs), sep="\n")


if __name__ == "__main__":
    main()
