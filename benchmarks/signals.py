"""What the machine checks raise, mask and skip in real merged pull requests, and what masking costs.

    python -m benchmarks.signals REPO... [--pulls 60] [--touching .yml .yaml] [--list]

Takes each repository's latest merged pull requests, with the default settings. Git does not keep descriptions, so
the messages of a pull request's commits stand in for one. `--list` prints every signal, masked line and skipped file,
to be read and judged. Then `redact` is timed, in CPU time, on the files that those pull requests change and on hostile
text of two sizes; and random keys, assigned to a telling name, show how many it takes for a name.
"""

import argparse
import random
import string
import time
from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from benchmarks.pulls import Pull, merged_pulls
from reviewd import signals
from reviewd.config.checks import CheckSettings
from reviewd.git.command import Git
from reviewd.records.change import Change, ForgeKind, Repo
from reviewd.signals.secrets import MASK

HOSTILE = [
    "token=",
    "secret='a",
    "secret=",
    "eyJ-",
    "sk-",
    "a-",
    "://a:",
    "bearer ",
    "BEGIN PRIVATE KEY a: bcde\n",
    " ",
]
ALPHABETS = {"hex": "0123456789abcdef", "base36": string.ascii_lowercase + string.digits}
ALPHABETS["base62"] = string.ascii_letters + string.digits


class TimedRedact:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.lines = 0

    def __call__(self, path: str, text: str) -> str:
        start = time.process_time()
        masked = signals.redact(path, text)
        self.seconds += time.process_time() - start
        self.lines += text.count("\n")
        return masked


def change_of(pull: Pull) -> Change:
    repo = Repo(forge=ForgeKind.LOCAL, host="local", name=pull.repo.parent.name, url=str(pull.repo))
    bodies = Git(pull.repo).text("log", "--format=%b", f"{pull.base}..{pull.head}")
    now = datetime.now(UTC)
    facts = {"title": pull.title, "description": bodies, "head": pull.head, "created_at": now, "updated_at": now}
    return Change(key=f"{repo.name}#{pull.number}", repo=repo, **facts)


def observe(pull: Pull, redact: TimedRedact) -> list[tuple[str, str]]:
    """Each thing that the checks did: its kind, and a line to read."""
    workspace, change = pull.workspace(redact), change_of(pull)
    raised = signals.scan(workspace, change, CheckSettings())
    seen = [(each.check, f"{each.path}:{each.line} {each.message}") for each in raised]
    seen += [("skipped", f"{path} {why}") for path, why in signals.skipped(workspace, CheckSettings()).items()]
    for file in workspace.files:
        seen += [("masked", f"{file.path} {line.text.strip()[:160]}") for line in file.lines() if MASK in line.text]
    return [(kind, f"{change.key} {text}") for kind, text in seen]


def report_hostile() -> None:
    for size in (500_000, 2_000_000):
        times = {}
        for unit in HOSTILE:
            redact = TimedRedact()
            redact(".env", unit * (size // len(unit)) + "(")
            times[unit] = redact.seconds
        worst = max(times, key=times.get)
        print(f"hostile text of {size:,} characters: at worst {times[worst]:.2f} s, for {worst!r} repeated")


def report_misses(trials: int = 2000) -> None:
    generator = random.Random(0)
    for name, alphabet in ALPHABETS.items():
        for length in (20, 32, 40):
            keys = ("".join(generator.choices(alphabet, k=length)) for _ in range(trials))
            missed = sum(key in signals.redact("a.py", f'api_key = "{key}"') for key in keys)
            print(f"random {name} keys of {length} characters: {missed / trials:.1%} missed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repos", nargs="+", type=Path)
    parser.add_argument("--pulls", type=int, default=60)
    parser.add_argument("--touching", nargs="+", default=[])
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    pulls = [
        pull for repo in options.repos for pull in islice(merged_pulls(repo, tuple(options.touching)), options.pulls)
    ]
    redact, counts, reached = TimedRedact(), Counter(), Counter()
    for pull in pulls:
        seen = observe(pull, redact)
        counts.update(kind for kind, _ in seen)
        reached.update({kind for kind, _ in seen})
        for kind, text in seen if options.list else ():
            print(f"{kind}\t{text}")
    print(f"{len(pulls)} pull requests")
    for kind, count in sorted(counts.items()):
        print(f"{kind}: {count} in {reached[kind]} pull requests")
    print(f"redact: {redact.seconds / max(redact.lines, 1) * 2e6:.1f} ms per 2,000 lines, over {redact.lines:,} lines")
    report_hostile()
    report_misses()


if __name__ == "__main__":
    main()
