"""What coming back to a pull request costs.

    python -m benchmarks.rereview REPO... [--pulls 60] [--rounds 10]

Each merged pull request is replayed commit by commit, as if every commit had been a push.

1. For each push, the lines in the author's delta are counted against those in `git diff old..new`.
2. For pushes whose delta is 5 to 12% of a change of 500 lines or more, both rounds are run through the real engine
   and SDK. The stand-in reviewer makes three findings of ordinary length and then judges them, so that the second
   round pays for those too. What counts is the text of the prompts that each round newly sends to all models; system
   prompts, which do not depend on the change, count for neither.
"""

import argparse
import re
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from benchmarks.pulls import Pull, merged_pulls
from reviewd import agents
from reviewd.config import Settings
from reviewd.forges.clone import Clone
from reviewd.git.delta import author_delta
from reviewd.git.mirror import Mirror
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.review import Depth
from reviewd.rounds import RoundRunner, targets
from tests.standins.models import ModelServer, Submit

MOST_COMMITS = 30


@dataclass(frozen=True)
class Push:
    pull: Pull
    old: Workspace
    new: Workspace
    delta: int
    naive: int
    conflicted: bool

    @property
    def merged_target(self) -> bool:
        return self.old.base != self.new.base

    @property
    def size(self) -> int:
        return sum(file.added + file.removed for file in self.new.files)


def pushes(pull: Pull, mirror: Mirror) -> Iterator[Push]:
    commits = mirror.text("rev-list", "--first-parent", "--reverse", f"{pull.base}..{pull.head}").split()
    if len(commits) > MOST_COMMITS:
        return
    heads = (Workspace(mirror, mirror.base_of(pull.base, each), each, lambda path, text: text) for each in commits)
    for old, new in pairwise(heads):
        delta = author_delta(old, new, retargeted=False)
        naive = sum(map(int, re.findall(r"(\d+) (?:ins|del)", mirror.text("diff", "--shortstat", old.head, new.head))))
        yield Push(pull, old, new, delta.lines, naive, bool(delta.conflicts))


def reviewer(push: Push):
    added = [(file.path, line) for file in push.old.files for line in file.lines() if line.mark == "+"]
    lines = [(path, line) for path, line in added if len(line.text.strip()) > 20]
    places = [{"path": path, "line": line.new, "quote": line.text} for path, line in lines[:: len(lines) // 3 + 1]]
    words = {"title": "What happens here when the input is empty?", "body": "A sentence of the body. " * 15}
    findings = [
        place | words | {"severity": "warning", "rule": "Defects", "fix": "A short fix. " * 8} for place in places
    ]

    def script(request):
        if request.submit != "submit_review" or "You are a senior engineer" not in request.system:
            return None
        if len(request.prompts) == 1:
            return Submit(purpose="What the change is for, in a sentence. " * 2, findings=findings)
        earlier = re.findall(r"^### (F\d+)", request.prompt, re.MULTILINE)
        return Submit(
            findings=[],
            earlier=[{"id": each, "verdict": "not_checked", "reason": "A reason. " * 15} for each in earlier],
        )

    return script


def sent(push: Push, home: Home) -> tuple[int, int]:
    """Characters of prompt newly sent in the first round, and in the second."""
    totals = []
    with ModelServer(reviewer(push)) as server:
        settings = Settings(models=server.settings(), budget={"per_day": 1000})
        for workspace in (push.old, push.new):
            target = targets.between(Clone.at(push.pull.repo), push.pull.base, workspace.head)
            change = target.change.but(key=f"adhoc/{push.new.head}", title=push.pull.title, description="")
            server.requests.clear()
            RoundRunner(home, settings).review(change, target, agents.team(settings), depth=Depth.QUICK)
            totals.append(sum(len(request.prompt) for request in server.requests))
    return totals[0], totals[1]


def report(name: str, group: list[Push]) -> None:
    delta, naive = sum(push.delta for push in group), sum(push.naive for push in group)
    empty, conflicted = sum(not push.delta for push in group), sum(push.conflicted for push in group)
    sizes = f"delta {delta:,} lines, old..new {naive:,}"
    print(f"{name}: {len(group)} pushes, {sizes}; {empty} empty, {conflicted} conflicted")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repos", nargs="+", type=Path)
    parser.add_argument("--pulls", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, found = Home.at(Path(scratch)).create(), []
        for repo in arguments.repos:
            mirror = Mirror.of(home.repos, str(repo.resolve()))
            found += [push for pull in islice(merged_pulls(repo), arguments.pulls) for push in pushes(pull, mirror)]
        print(f"{len({push.pull for push in found})} pull requests had more than one commit.")
        report("Plain pushes", [push for push in found if not push.merged_target])
        report("Merges of the target", [push for push in found if push.merged_target])
        tenths = [push for push in found if push.size >= 500 and 0.05 <= push.delta / push.size <= 0.12]
        ratios = []
        for push in tenths[: arguments.rounds]:
            first, second = sent(push, home)
            ratios.append(second / first)
            text = f"{second:,} of {first:,} characters, {ratios[-1]:.0%}"
            print(f"#{push.pull.number}: {push.delta} of {push.size} lines; {text}")
        if ratios:
            print(f"Second round against first: median {statistics.median(ratios):.0%}, worst {max(ratios):.0%}")


if __name__ == "__main__":
    main()
