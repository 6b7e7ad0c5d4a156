"""How the dependencies and the broken boundaries of a repository have changed over a run of commits.

It starts from the imports at the tip, and undoes one commit after another.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from reviewd.atlas.boundaries import BoundaryRule
from reviewd.atlas.history import LandedCommit
from reviewd.atlas.imports import FileImport
from reviewd.atlas.summaries import CommitSummary, ImportEdit
from reviewd.atlas.system import RepositorySystem
from reviewd.changemap.graphs import Graph
from reviewd.records.base import Record
from reviewd.records.changemap import Dependency, Mark
from reviewd.records.system import Crossing

Pair = tuple[str, str]
"""The names of an importing and an imported component."""


class BoundaryTrend(Record):
    """The imports that break one boundary at the tip, and how their number has changed."""

    source: str
    target: str
    because: str
    violations: list[Crossing]
    counts: list[int]
    """Their number before the oldest commit that has been read, and after each later one."""


@dataclass(frozen=True)
class Drift:
    dependencies: Mapping[str, list[Dependency]]
    """By the commit that did it, the dependencies that the period as a whole adds or removes."""
    crossings: Mapping[str, list[Crossing]]
    """By commit, the forbidden imports that it added."""
    trends: list[BoundaryTrend]


def find_drift(
    system: RepositorySystem,
    tip_imports: Mapping[str, list[FileImport]],
    commits: Sequence[tuple[LandedCommit, CommitSummary]],
) -> Drift:
    """`commits` start at the tip, and have no gap."""
    graph = _ImportGraph(system, tip_imports)
    rules = system.boundaries.rules
    at_tip = set(+graph.pairs)
    runtime = Graph(graph.runtime_pairs())
    violations = [crossing for path, imports in tip_imports.items() for crossing in graph.crossings(path, imports)]
    counts = [[graph.violations[_ends(rule)]] for rule in rules]
    last_altered: dict[Pair, tuple[str, Dependency]] = {}
    crossings = {}
    for commit, summary in commits:
        edits = summary.import_edits
        crossings[commit.id] = [crossing for edit in edits for crossing in _new_crossings(graph, edit)]
        sites = {(link.source, link.target): link for edit in edits for link in _import_sites(graph, edit)}
        existed_after = {pair: graph.pairs[pair] > 0 for pair in sites}
        graph.undo(edits)
        for pair, link in sites.items():
            if existed_after[pair] != (graph.pairs[pair] > 0):
                last_altered.setdefault(pair, (commit.id, link))
        for rule, rule_counts in zip(rules, counts, strict=True):
            rule_counts.append(graph.violations[_ends(rule)])

    dependencies: dict[str, list[Dependency]] = {}
    for (source, target), (commit_id, link) in last_altered.items():
        is_present = (source, target) in at_tip
        if is_present != (graph.pairs[source, target] > 0):
            is_cyclic = is_present and not link.types_only and source in runtime.reachable_from([target])
            altered = link.but(change=Mark.ADDED if is_present else Mark.REMOVED, new_cycle=is_cyclic)
            dependencies.setdefault(commit_id, []).append(altered)
    trends = [
        BoundaryTrend(
            source=rule.source,
            target=rule.target,
            because=rule.because,
            violations=[crossing for crossing in violations if _ends(crossing) == _ends(rule)],
            counts=rule_counts[::-1],
        )
        for rule, rule_counts in zip(rules, counts, strict=True)
    ]
    return Drift(dependencies, crossings, trends)


class _ImportGraph:
    """The imports of every file at one commit, counted by pair of components and by boundary."""

    def __init__(self, system: RepositorySystem, imports: Mapping[str, list[FileImport]]) -> None:
        self.name_of = system.components.name_of
        self.crossings = system.boundaries.crossings
        self.pairs: Counter[Pair] = Counter()
        self.violations: Counter[Pair] = Counter()
        self._imports: dict[str, list[FileImport]] = {}
        for path, file_imports in imports.items():
            self._replace(path, file_imports)

    def runtime_pairs(self) -> set[Pair]:
        imports = ((path, found) for path, file_imports in self._imports.items() for found in file_imports)
        return {(self.name_of(path), self.name_of(found.target)) for path, found in imports if not found.types_only}

    def undo(self, edits: Sequence[ImportEdit]) -> None:
        for edit in edits:
            self._replace(edit.path, [])
        for edit in edits:
            self._replace(edit.old_path, edit.before)

    def _replace(self, path: str, imports: list[FileImport]) -> None:
        source = self.name_of(path)
        for counted, step in ((self._imports.get(path, []), -1), (imports, 1)):
            for found in counted:
                self.pairs[source, self.name_of(found.target)] += step
            for crossing in self.crossings(path, counted):
                self.violations[_ends(crossing)] += step
        self._imports[path] = imports


def _import_sites(graph: _ImportGraph, edit: ImportEdit) -> Iterator[Dependency]:
    """Yields the file's imports of other components, first as they were and then as they are."""
    old_sites = ((edit.old_path, found) for found in edit.before)
    new_sites = ((edit.path, found) for found in edit.after)
    for path, found in chain(old_sites, new_sites):
        source, target = graph.name_of(path), graph.name_of(found.target)
        if source != target:
            yield Dependency(
                source=source,
                target=target,
                change=Mark.UNCHANGED,
                types_only=found.types_only,
                path=path,
                line=found.line,
            )


def _new_crossings(graph: _ImportGraph, edit: ImportEdit) -> list[Crossing]:
    """A file that has no more forbidden imports than before has only followed what it imports to a new place."""
    before = list(graph.crossings(edit.old_path, edit.before))
    after = list(graph.crossings(edit.path, edit.after))
    known = {crossing.imported for crossing in before}
    return [crossing for crossing in after if crossing.imported not in known] if len(after) > len(before) else []


def _ends(boundary: BoundaryRule | Crossing) -> Pair:
    return boundary.source, boundary.target
