"""How many real breaks are named as left behind, and how many ordinary commits get a false alarm.

    python -m benchmarks.left_behind CLONES [FACTS...] [--only owner/name] [--cache FOLDER]

CLONES is as for `benchmarks.contracts`. FACTS are files like those in `benchmarks/left_behind_facts/`, which are the
default. A commit is compared with its first parent.

    [[breaks]]                      # a later commit had to mend it
    repo = "owner/name"
    commit = "0123456789ab"
    name = "old_name"
    path = "the/file/that/still/uses.it"
    mended_in = "ba9876543210"

    [[ordinary]]                    # successive commits of the first-parent history, ending in `last`
    repo = "owner/name"
    last = "0123456789ab"
    count = 20
    true_alarms = ["0123456789 old_name"]

Every alarm on an ordinary commit is printed. It counts as false unless `true_alarms` lists its commit and name.
"""

import argparse
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

from benchmarks.contracts import open_commit
from reviewd.changemap import map_change
from reviewd.contracts import ContractIndex, find_contracts, find_left_behind
from reviewd.records.changemap import ChangeMap
from reviewd.records.contract import LeftBehind
from reviewd.records.left_behind import by_file

FACTS = Path(__file__).parent / "left_behind_facts"


def left_behind(index: ContractIndex) -> list[LeftBehind]:
    # The map takes most of the time, and adds only the uses of removed symbols.
    with index.working():
        removes_symbol = any(not edit.new for edit in index.code.edits)
    change_map = map_change(index.code) if removes_symbol else ChangeMap()
    places = find_left_behind(index, find_contracts(index), change_map, {}).places
    for unread in index.not_examined:
        if not unread.path:
            print(f"  {index.workspace.head[:10]} not examined: {unread.subject}: {unread.reason}")
    return places


def score_breaks(breaks: list[dict[str, Any]], clones: Path, cache: Path) -> None:
    named = 0
    for entry in breaks:
        places = left_behind(open_commit(clones, entry["repo"], entry["commit"], cache))
        is_named = any(
            place.path == entry["path"] and entry["name"] in f"{place.name} {place.text}" for place in places
        )
        named += is_named
        outcome = "named " if is_named else "MISSED"
        print(f"{outcome} {entry['repo']} {entry['commit']} {entry['name']} in {entry['path']}", flush=True)
        print_alarms("also", [place for place in places if place.path != entry["path"]][:5])
    print(f"{named} of {len(breaks)} breaks are named.")


def score_ordinary(runs: list[dict[str, Any]], clones: Path, cache: Path) -> None:
    commits = alarmed = falsely_alarmed = 0
    for run in runs:
        git = open_commit(clones, run["repo"], run["last"], cache).workspace.git
        for commit in git.text("rev-list", "--first-parent", f"-{run['count']}", run["last"]).split():
            places = left_behind(open_commit(clones, run["repo"], commit, cache))
            false = [place for place in places if f"{commit[:10]} {place.name}" not in run.get("true_alarms", [])]
            print_alarms(f"FALSE {run['repo']} {commit[:10]}", false)
            print_alarms(f"true {run['repo']} {commit[:10]}", [place for place in places if place not in false])
            commits += 1
            alarmed += bool(places)
            falsely_alarmed += bool(false)
    print(f"Of {commits} ordinary commits, {alarmed} get an alarm, and {falsely_alarmed} a false one.")


def print_alarms(prefix: str, places: list[LeftBehind]) -> None:
    for file in by_file(places):
        print(f"  {prefix}: {file.path}:{file.first.line} {file.problem} | {file.first.text[:100]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("facts", type=Path, nargs="*", default=sorted(FACTS.glob("*.toml")))
    parser.add_argument("--only", metavar="OWNER/NAME")
    parser.add_argument("--cache", type=Path, help="keep parsed files here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for facts in options.facts:
            print(f"\n{facts.name}")
            document = tomllib.loads(facts.read_text())
            start = time.process_time()
            for key, score in (("breaks", score_breaks), ("ordinary", score_ordinary)):
                if entries := [entry for entry in document.get(key, []) if options.only in (None, entry["repo"])]:
                    score(entries, options.clones, options.cache or Path(temporary))
            print(f"{time.process_time() - start:.0f} s of CPU, without git's.")


if __name__ == "__main__":
    main()
