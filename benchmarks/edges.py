"""Judges the map's call edges against an independent resolver, on real merged pull requests.

    python -m benchmarks.edges python REPO... [--pulls 15] [--answers FOLDER] [--show]

The judge is the `Judge` of benchmarks/edges_<language>.py. It finds calls with its own parser, in a copy of the head.

Method. An edge is a pair of symbols, one of them added or changed; a constructor counts as its type, and recursion is
left out. Only the spans of symbols come from reviewd.
- Recall: the judge resolves every call in a changed symbol, and every call elsewhere that is spelt like one (a seeded
  sample, past 400 in a pull request). Each that ends at a symbol of the repository is an edge to find. Where the judge
  gives several targets, any of them will do.
- Precision: an edge of the map is right if the judge resolves a call in its source to its target, and wrong if it
  resolves the edge's own call to something else. Where it cannot resolve that call, or does not read its file (as
  with Vue and Svelte), the edge is unjudged.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

from benchmarks.pulls import Pull, merged_pulls
from reviewd.changemap import CodeIndex, map_change
from reviewd.git.command import decode_path
from reviewd.records.changemap import Edge, EdgeKind, Mark, Node, NodeKind

SAMPLE = 400


class Place(NamedTuple):
    """Where a name is written: the callee's last name in a call, or the name in a declaration."""

    path: str
    line: int
    column: int
    name: str


class Judge(Protocol):
    suffixes: tuple[str, ...]
    constructors: tuple[str, ...]
    compiler: str | None

    def __init__(self, folder: Path) -> None: ...

    def calls(self, paths: Sequence[str]) -> list[Place]: ...

    def declarations(self, calls: Sequence[Place]) -> list[list[Place] | None]:
        """For each call, those in the folder: empty if it leads elsewhere, None if the judge cannot tell."""


class Trial:
    """One pull request."""

    def __init__(self, pull: Pull, judge_type: type[Judge], folder: Path, answers: Path) -> None:
        self.index = CodeIndex(pull.workspace(), folder.parent / "cache")
        self.map = map_change(self.index)
        live = (node for node in self.map.nodes if node.change in (Mark.ADDED, Mark.CHANGED))
        symbols = (node for node in live if node.kind is not NodeKind.FILE)
        self.changed = {node.id: node for node in symbols if node.path.endswith(judge_type.suffixes)}
        gone = {node.id for node in self.map.nodes if node.change is Mark.REMOVED}
        self.edges = [edge for edge in self.map.edges if self._counts(edge) and edge.target not in gone]
        self.sources = _copy(self.index, folder, judge_type.suffixes)
        self.judge = judge_type(folder)
        self.answers = answers / f"{pull.head}.json"

    def verdicts(self) -> Iterator[tuple[str, str]]:
        """Pairs of a verdict and the edge that it is on."""
        calls = self.judge.calls(self._relevant_files())
        sought, lines = self._sought(calls), {(edge.path, edge.line) for edge in self.edges}
        resolved = self._resolve([*sought, *(call for call in calls if call[:2] in lines)])
        targets = {call: self._targets(places or []) for call, places in resolved.items()}
        true = {self._folded(self._source(call), target) for call, found in targets.items() for target in found}
        ours = {self._folded(edge.source, edge.target): edge for edge in self.edges}
        for pair, edge in ours.items():
            if pair[0] != pair[1]:
                is_unsure = edge.path not in self.sources or _unsure(edge, pair[1], resolved)
                verdict = "right" if pair in true else "unjudged" if is_unsure else "wrong"
                yield verdict, f"{edge.path}:{edge.line} {edge.source} -> {edge.target}"
        for options, call in self._expected(sought, targets).items():
            yield "missed" if options.isdisjoint(ours) else "found", f"{call.path}:{call.line} {min(options)}"

    def _counts(self, edge: Edge) -> bool:
        touches = edge.source in self.changed or edge.target in self.changed
        return touches and edge.kind is EdgeKind.CALL and edge.change is not Mark.REMOVED

    def _names(self) -> set[str]:
        return {self._type_of(node.name).rpartition(".")[2] for node in self.changed.values()}

    def _relevant_files(self) -> list[str]:
        paths = {node.path for node in self.changed.values()} | {edge.path for edge in self.edges}
        if words := "\n".join(self._names()):
            head, flags = self.index.workspace.tree(), ("-I", "-l", "-z", "-w", "-F", "--no-color", "-f", "-")
            found = head.git.run("grep", *flags, head.commit, stdin=words.encode(), ok=(0, 1))
            paths.update(decode_path(row.partition(b":")[2]) for row in found.split(b"\0")[:-1])
        return sorted(paths & self.sources)

    def _sought(self, calls: list[Place]) -> list[Place]:
        names, paths = self._names(), {node.path for node in self.changed.values()}
        within = {call for call in calls if call.path in paths and self._source(call) in self.changed}
        alike = [call for call in calls if call.name in names and call not in within]
        return [*sorted(within), *random.Random(0).sample(alike, min(len(alike), SAMPLE))]

    def _expected(self, sought: list[Place], targets: dict[Place, set[str]]) -> dict[frozenset, Place]:
        changed = {*self.changed, *map(self._type_of, self.changed)}
        expected = {}
        for call in sought:
            source = self._source(call)
            options = frozenset(self._folded(source, target) for target in targets[call])
            if options and all(a != b for a, b in options) and (source in self.changed or targets[call] & changed):
                expected.setdefault(options, call)
        return expected

    def _resolve(self, calls: list[Place]) -> dict[Place, list[Place] | None]:
        """Judges are slow, so their answers are kept."""
        stored = json.loads(self.answers.read_text()) if self.answers.exists() else []
        known = {Place(*call): places and [Place(*place) for place in places] for call, places in stored}
        missing = sorted(set(calls) - known.keys())
        known |= zip(missing, self.judge.declarations(missing), strict=True)
        self.answers.write_text(json.dumps(list(known.items())))
        return {call: known[call] for call in calls}

    def _source(self, call: Place) -> str:
        return self.index.node_at(call.path, call.line).id

    def _targets(self, places: list[Place]) -> set[str]:
        """A parameter, a local or a field is no symbol."""
        nodes: list[tuple[Node, str]] = [(self.index.node_at(each.path, each.line), each.name) for each in places]
        return {node.id for node, name in nodes if node.name.rpartition(".")[2] == name}

    def _type_of(self, name: str) -> str:
        owner, _, last = name.rpartition(".")
        return owner if last in self.judge.constructors else name

    def _folded(self, source: str, target: str) -> tuple[str, str]:
        return source, source if target == source else self._type_of(target)


def _unsure(edge: Edge, target: str, resolved: dict[Place, list[Place] | None]) -> bool:
    """Whether the judge failed on the edge's own call: the one spelt like its target, or else any on its line."""
    calls = [call for call in resolved if call[:2] == (edge.path, edge.line)]
    alike = [call for call in calls if target.endswith((f".{call.name}", f":{call.name}"))]
    return any(resolved[call] is None for call in alike or calls)


def _copy(index: CodeIndex, folder: Path, suffixes: tuple[str, ...]) -> set[str]:
    """Write the head's sources and settings, and return the sources' paths."""
    tree = index.workspace.tree()
    wanted = (path for path in tree.entries if path.endswith((*suffixes, ".json", "go.mod")))
    contents = tree.read(path for path in wanted if ".." not in path.split("/"))
    for path, content in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return {path for path in contents if path.endswith(suffixes)}


def _judged(repo: Path, judge: type[Judge], answers: Path | None) -> Iterator[tuple[Pull, list[tuple[str, str]]]]:
    """Only pull requests in which either side sees an edge."""
    with tempfile.TemporaryDirectory() as scratch:
        for pull in merged_pulls(repo, judge.suffixes):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                if verdicts := list(Trial(pull, judge, Path(folder), answers or Path(scratch)).verdicts()):
                    yield pull, verdicts


def _report(name: str, tally: Counter) -> None:
    judged, expected = tally["right"] + tally["wrong"], tally["found"] + tally["missed"]
    print(
        f"{name}: {tally['pulls']} pull requests;"
        f" precision {tally['right'] / max(judged, 1):.1%} ({tally['right']}/{judged}, {tally['unjudged']} unjudged);"
        f" recall {tally['found'] / max(expected, 1):.1%} ({tally['found']}/{expected})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("language")
    parser.add_argument("repos", nargs="+", type=Path)
    parser.add_argument("--pulls", type=int, default=15, help="how many of each repository's latest")
    parser.add_argument("--answers", type=Path, help="an existing folder in which to keep the judge's answers")
    parser.add_argument("--compiler", help="for a judge that needs one: see its docstring")
    parser.add_argument("--show", action="store_true", help="list the edges that are wrong, missed or unjudged")
    options = parser.parse_args()
    judge, total = import_module(f"benchmarks.edges_{options.language}").Judge, Counter()
    judge.compiler = options.compiler
    for repo in options.repos:
        tally = Counter()
        for pull, verdicts in islice(_judged(repo, judge, options.answers), options.pulls):
            tally.update(["pulls", *(verdict for verdict, _ in verdicts)])
            for verdict, edge in verdicts:
                if options.show and verdict not in ("right", "found"):
                    print(f"  #{pull.number} {pull.head[:8]} {verdict} {edge}", flush=True)
        _report(str(repo), tally)
        total += tally
    _report("all", total)


if __name__ == "__main__":
    main()
