"""reviewd's speed and memory, with PR-Agent beside it on the same change.

    python -m benchmarks.speed FLASK --pr-agent VENV/bin/pr-agent [--runs 7]

FLASK is a clone of pallets/flask, and the change is its pull request 5928. Every model is a stand-in on loopback that
answers at once, with one finding. Each command is a new process, run once to warm the disk and then `--runs` times;
the figure is the median wall-clock time, and the peak resident size of the largest process. The mirror and the parse
cache exist, as they do after a repository's first review, except in the row that says otherwise. The daemon's figure is
the duration that it records for a whole review, from its claim to its filed page.

Scaling is a cold `review` of a generated change of 2,000 lines and of one ten times as large, with no parse cache.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from reviewd.home import Home
from reviewd.records.outcome import Stage
from tests.acceptance.harness import RealDaemon
from tests.standins.models import ModelServer, Prose, Submit
from tests.support import Repository

BASE, HEAD = "c34d6e81^1", "c34d6e81^2"
FINDING = {
    "path": "src/flask/helpers.py",
    "line": 660,
    "quote": "self.errors.append(exc_val)",
    "title": "Is SystemExit meant to be collected too?",
    "severity": "warning",
    "rule": "Defects",
}
PR_AGENT_REVIEW = (
    "review:\n  estimated_effort_to_review_[1-5]: 2\n  key_issues_to_review: []\n  security_concerns: 'No'\n"
)
REVIEWD = Path(sys.executable).with_name("reviewd")


class Cost(NamedTuple):
    seconds: float
    mib: float = 0
    cpu: float = 0
    """Seconds, with those of its children."""


def answer(request):
    if request.submit is None:
        return Prose(PR_AGENT_REVIEW)
    return Submit(findings=[FINDING]) if request.submit == "submit_review" and "helpers.py" in request.prompt else None


def once(command: list, environment: dict[str, str], ok: tuple[int, ...]) -> Cost:
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, env=environment, cwd=environment["HOME"], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        assert process.returncode in ok, output.read().decode()
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


class Bench:
    def __init__(self, folder: Path, server: ModelServer, runs: int) -> None:
        self.folder, self.server, self.runs = folder, server, runs
        self.home = Home.at(folder / "home").create()
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "REVIEWD_HOME": str(self.home.data)}
        self.environment |= {name: value for name, value in server.environment().items() if name.endswith("KEY")}

    def measure(self, *command, before: Callable[[], None] = lambda: None, ok=(0,), **variables: str) -> Cost:
        costs = []
        for _ in range(self.runs + 1):
            before()
            self.server.requests.clear()
            costs.append(once(list(command), self.environment | variables, ok))
        return Cost(*(statistics.median(column) for column in zip(*costs[1:], strict=True)))

    def review(self, repo: Path, *flags: str, without: tuple[Path, ...] = (), ok=(0,)) -> Cost:
        def forget() -> None:
            for folder in (self.home.artifacts, *without):
                shutil.rmtree(folder, ignore_errors=True)

        return self.measure(REVIEWD, "review", "main...topic", "--repo", repo, *flags, before=forget, ok=ok)

    def use(self, reviewer: str, critic: str, more: str = "") -> None:
        self.home.settings.write_text(
            f"[budget]\nper_day = 1000\n{self.server.toml(reviewer=reviewer, critic=critic)}{more}"
        )

    def pr_agent(self, program: Path, repo: Path) -> Cost:
        patch = self.folder / "change.diff"
        patch.write_bytes(subprocess.check_output(["git", "-C", repo, "diff", "main...topic"]))
        (tokenizers,) = program.parents[1].glob("lib/python3.??/site-packages/litellm/litellm_core_utils/tokenizers")
        variables = {"OPENAI__API_BASE": f"{self.server.url}/v1", "OPENAI__KEY": "dummy", "CONFIG__MODEL": "gpt-4o"}
        variables |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "TIKTOKEN_CACHE_DIR": str(tokenizers)}
        cost = self.measure(program, "--diff-file", patch, "review", **variables)
        assert len(self.server.requests) == 1 and not self.server.rejections, "PR-Agent did not get its answer"
        return cost

    def in_daemon(self, repo: Path) -> Cost:
        """Each run is a branch of its own on the same commit, asked for while nothing else runs."""
        names = [f"copy-{number}" for number in range(self.runs + 1)]
        for name in names:
            subprocess.run(["git", "-C", repo, "branch", name, "topic"], check=True)
        self.use("anthropic", "openai", f'[[sources]]\nforge = "local"\npath = "{repo}"\ntrigger = "manual"\n')
        os.environ.clear()
        os.environ.update(self.environment)
        with RealDaemon(self.home) as daemon:
            daemon.until(lambda: len(list(daemon.context.artifacts)) >= len(names) + 6)
            time.sleep(2)
            for name in names:
                subprocess.run([REVIEWD, "queue", "retry", daemon[f"@{name}"].key], check=True, capture_output=True)
                while daemon[f"@{name}"].state != "ready":
                    time.sleep(1)
            seconds = [each.seconds for each in daemon.context.outcomes.read(Stage.REVIEW) if each.key]
        return Cost(statistics.median(seconds[:-1]))


def flask_clone(source: Path, folder: Path) -> Path:
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", source, folder], check=True)
    for command in (
        ["checkout", "--quiet", "-B", "main", BASE],
        ["branch", "topic", HEAD],
        ["remote", "remove", "origin"],
    ):
        subprocess.run(["git", "-C", folder, *command], check=True)
    return folder


def generated(folder: Path, modules: int) -> Path:
    """Each module has 50 functions that call into the module before it, and the change rewrites a line of each."""

    def files(step: int) -> dict[str, str]:
        body = "def f{n}(x):\n    y = x + {step}\n    return before.f{n}(y)\n\n\n"
        return {
            f"pkg/part{m // 10}/m{m}.py": f"from pkg.part{max(m - 1, 0) // 10} import m{max(m - 1, 0)} as before\n\n\n"
            + "".join(body.format(n=n, step=step + m) for n in range(50))
            for m in range(modules)
        }

    repo = Repository(folder)
    repo.commit(files(1))
    repo.branch("topic")
    repo.commit(files(1001))
    return folder


def row(name: str, cost: Cost, baseline: Cost, limit: float | None = None) -> None:
    memory = f"{cost.mib:.0f} MiB ({cost.mib / baseline.mib:.2f} ×)" if cost.mib else ""
    print(
        f"| {name} | {cost.seconds:.2f} s | {cost.seconds / baseline.seconds:.3f} × | {limit or ''} | {memory} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("flask", type=Path)
    parser.add_argument("--pr-agent", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ModelServer(answer) as server:
        bench = Bench(Path(scratch), server, arguments.runs)
        repo, home = flask_clone(arguments.flask, bench.folder / "flask"), bench.home
        baseline = bench.pr_agent(arguments.pr_agent.absolute(), repo)
        print("| Work | Time | Against PR-Agent | Target | Memory |\n|---|---|---|---|---|")
        row("PR-Agent", baseline, baseline)
        row("`review --map-only`", bench.review(repo, "--map-only"), baseline, 0.2)
        row(
            "The same, with no mirror or cache",
            bench.review(repo, "--map-only", without=(home.repos, home.cache)),
            baseline,
        )
        bench.use("openai", "openai-compatible")
        row("`review`, openai SDK alone", bench.review(repo), baseline, 0.45)
        bench.use("anthropic", "openai")
        row("`review`, both SDKs", bench.review(repo), baseline, 0.75)
        row("A whole review in the daemon", bench.in_daemon(repo), baseline, 0.15)
        for command in ("--help", "queue", "health"):
            row(f"`reviewd {command}`", bench.measure(REVIEWD, command, ok=(0, 1)), baseline, 0.06)
        bench.use("openai", "openai-compatible")
        bench.runs = 3
        small, large = (
            bench.review(generated(bench.folder / f"generated{modules}", modules), without=(home.cache,), ok=(0, 1))
            for modules in (20, 200)
        )
        print(f"\n2,000 lines: {small.seconds:.1f} s, {small.mib:.0f} MiB.")
        print(f"20,000 lines: {large.seconds:.1f} s, {large.mib:.0f} MiB.")


if __name__ == "__main__":
    main()
