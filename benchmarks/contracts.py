"""Precision and recall of contracts, against labelled real commits.

    python -m benchmarks.contracts CLONES [LABELS...] [--only owner/name] [--list]

CLONES is a folder with a clone of each labelled repository, at `owner+name` or `owner+name/repo`. LABELS are files
like those in `benchmarks/contract_labels/`, which are the default:

    kinds = ["route"]               # only contracts of these kinds are scored
    labelled_by = "model"           # or the framework that judged

    [[commits]]
    repo = "owner/name"
    commit = "0123456789ab"         # compared with its first parent
    expected = ["added route GET /orders/{id}", "renamed column orders.total"]

An expected contract is its `change`, `kind` and `name`. `--list` prints each false and each missed one.
"""

import argparse
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

from reviewd.changemap import CodeIndex
from reviewd.contracts import ContractIndex, find_contracts
from reviewd.git.command import Git
from reviewd.git.workspace import Workspace

LABELS = Path(__file__).parent / "contract_labels"


def open_commit(clones: Path, repo: str, commit: str, cache: Path) -> ContractIndex:
    folder = clones / repo.replace("/", "+")
    git = Git(folder / "repo" if (folder / "repo").is_dir() else folder)
    base, head = git.text("rev-parse", f"{commit}^", commit).split()
    workspace = Workspace(git, base, head, lambda path, text: text)
    return ContractIndex(CodeIndex(workspace, cache), cache)


def score_file(labels: Path, options: argparse.Namespace, cache: Path) -> None:
    """Prints the figures of one label file, for each repository and each kind."""
    document = tomllib.loads(labels.read_text())
    commits = [entry for entry in document["commits"] if options.only in (None, entry["repo"])]
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    exact_commits = 0
    start = time.process_time()
    for entry in commits:
        index = open_commit(options.clones, entry["repo"], entry["commit"], cache)
        contracts = [contract for contract in find_contracts(index) if contract.kind in document["kinds"]]
        found = {f"{contract.change} {contract.kind} {contract.name}" for contract in contracts}
        expected = set(entry["expected"])
        exact_commits += found == expected
        for outcome, lines in (("right", found & expected), ("false", found - expected), ("missed", expected - found)):
            for line in sorted(lines):
                for group in (entry["repo"], f"kind {line.split()[1]}", "total"):
                    totals[group][outcome] += 1
                if options.list and outcome != "right":
                    print(f"{entry['repo']} {entry['commit']} {outcome}: {line}")
        if options.list:
            for unread in index.not_examined:
                print(f"{entry['repo']} {entry['commit']} not examined: {unread.subject} {unread.path} {unread.reason}")

    repositories = {entry["repo"] for entry in commits}
    print(f"\n{labels.name}: {len(commits)} commits of {len(repositories)} repositories, {exact_commits} exactly right")
    print(f"Labelled by {document['labelled_by']}. {time.process_time() - start:.1f} s of CPU, without git's.")
    for group in sorted(totals, key=lambda name: ("/" not in name, name)):
        print(f"  {group:48} {describe(totals[group])}")


def describe(counts: Counter[str]) -> str:
    right, found, expected = counts["right"], counts["right"] + counts["false"], counts["right"] + counts["missed"]
    precision = f"{right / found:.1%}" if found else "none found"
    recall = f"{right / expected:.1%}" if expected else "none expected"
    return f"precision {precision} ({right}/{found}), recall {recall} ({right}/{expected})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("labels", type=Path, nargs="*", default=sorted(LABELS.glob("*.toml")))
    parser.add_argument("--only", metavar="OWNER/NAME")
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        for labels in options.labels:
            score_file(labels, options, Path(cache))


if __name__ == "__main__":
    main()
