"""How the dependencies and the broken boundaries of a repository have changed over a run of commits.

It starts from the imports at the tip, and undoes one commit after another.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import basename
from typing import NamedTuple

from reviewd.atlas.boundaries import BoundaryRule
from reviewd.atlas.history import LandedCommit
from reviewd.atlas.imports import FileImport
from reviewd.atlas.summaries import CommitDependencies, CommitSummary, ImportChange, ImportEdit, Summaries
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
    dependencies: Mapping[str, list[Dependency]] = field(default_factory=dict)
    """By the commit that did it, the dependencies that the period as a whole adds or removes."""
    crossings: Mapping[str, list[Crossing]] = field(default_factory=dict)
    """By commit, the forbidden imports that it added. It has every commit that was compared."""
    not_examined: Mapping[str, list[str]] = field(default_factory=dict)
    trends: list[BoundaryTrend] = field(default_factory=list)


class _Cause(NamedTuple):
    """A dependency that the page of a commit adds or removes."""

    commit: str
    link: Dependency


def find_drift(
    system: RepositorySystem,
    tip_imports: Mapping[str, list[FileImport]],
    commits: Sequence[tuple[LandedCommit, CommitSummary]],
    cached: Summaries,
) -> Drift:
    """`commits` start at the tip, and have no gap. It stops at one whose dependencies have not been computed."""
    graph = ImportGraph(system, tip_imports)
    rules = system.boundaries.rules
    runtime = Graph(graph.runtime_pairs())
    violations = [crossing for path, imports in tip_imports.items() for crossing in graph.crossings(path, imports)]
    counts = [[graph.violations[_ends(rule)]] for rule in rules]
    alterations = []
    crossings = {}
    for commit, summary in commits:
        change = graph.undo(commit, summary.import_edits)
        if change.marks:
            on_page = cached.dependencies(change, system.components)
            if on_page is None:
                break
            alterations.append((change, on_page))
        crossings[commit.id] = [crossing for edit in summary.import_edits for crossing in _new_crossings(graph, edit)]
        for rule, rule_counts in zip(rules, counts, strict=True):
            rule_counts.append(graph.violations[_ends(rule)])

    dependencies: dict[str, list[Dependency]] = {}
    for commit_id, link in _lasting_causes(graph, reversed(alterations)):
        runs = link.change is Mark.ADDED and not link.types_only
        is_cyclic = runs and link.source in runtime.reachable_from([link.target])
        dependencies.setdefault(commit_id, []).append(link.but(new_cycle=is_cyclic))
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
    not_examined = {change.commit.id: on_page.not_examined for change, on_page in alterations}
    return Drift(dependencies, crossings, not_examined, trends)


class ImportGraph:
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

    def undo(self, commit: LandedCommit, edits: Sequence[ImportEdit]) -> ImportChange:
        """Returns what the commit had done."""
        pairs = sorted({(self.name_of(path), self.name_of(target)) for edit in edits for path, target in edit.ends()})
        exists_after = {pair: self.pairs[pair] > 0 for pair in pairs if pair[0] != pair[1]}
        for edit in edits:
            self._replace(edit.path, [])
        for edit in edits:
            self._replace(edit.old_path, edit.before)
        altered = (pair for pair, exists in exists_after.items() if exists != (self.pairs[pair] > 0))
        marks = {pair: Mark.ADDED if exists_after[pair] else Mark.REMOVED for pair in altered}
        return ImportChange(commit, edits, marks)

    def _replace(self, path: str, imports: list[FileImport]) -> None:
        source = self.name_of(path)
        for counted, step in ((self._imports.get(path, []), -1), (imports, 1)):
            for found in counted:
                self.pairs[source, self.name_of(found.target)] += step
            for crossing in self.crossings(path, counted):
                self.violations[_ends(crossing)] += step
        self._imports[path] = imports


def _lasting_causes(
    graph: ImportGraph, oldest_first: Iterable[tuple[ImportChange, CommitDependencies]]
) -> list[_Cause]:
    """Returns the dependencies that a commit's page adds or removes and no other commit restores.

    A new dependency is still new after its code has moved to another component. One that has moved away is new if it
    is added again, since there are then two.
    """
    # The pairs that differ from the start. One that has only moved has no cause.
    net: dict[Pair, _Cause | None] = {}
    moved_away: set[Pair] = set()
    for change, on_page in oldest_first:
        causes = {_ends(link): _Cause(change.commit.id, link) for link in on_page.altered}
        undone = {pair: net.pop(pair) for pair in change.marks if pair in net}
        carried = [pair for pair, mark in change.marks.items() if mark is Mark.ADDED and pair not in causes]
        origins = _origins(graph, change) if carried or any(undone.values()) else {}
        added_again = {pair for pair in moved_away & causes.keys() if change.marks.get(pair) is Mark.ADDED}
        moved_away -= change.marks.keys()
        moved_away.update(origins[pair] for pair in carried if pair in origins and origins[pair] not in undone)
        for pair in (pair for pair in change.marks if pair not in undone or pair in added_again):
            net[pair] = None
            if pair in causes and causes[pair].link.change is change.marks[pair]:
                net[pair] = causes[pair]
            elif pair in origins and (cause := undone.get(origins[pair])):
                net[pair] = _Cause(cause.commit, cause.link.but(source=pair[0], target=pair[1]))
    return list(filter(None, net.values()))


def _origins(graph: ImportGraph, change: ImportChange) -> dict[Pair, Pair]:
    """Matches each pair that comes with the most alike one that goes, and the reverse, in case its code has moved."""
    files: defaultdict[Pair, set[str]] = defaultdict(set)
    imports: defaultdict[Pair, set[tuple[str, str]]] = defaultdict(set)
    for edit in change.edits:
        for path, target in edit.ends():
            pair = graph.name_of(path), graph.name_of(target)
            files[pair] |= {edit.path, target}
            imports[pair].add((edit.path, basename(target)))
    origins = {}
    for pair, mark in change.marks.items():
        likeness = {
            other: (len(imports[pair] & imports[other]), len(files[pair] & files[other]))
            for other, other_mark in change.marks.items()
            if other_mark is not mark and (pair[0] == other[0] or pair[1] == other[1] or imports[pair] & imports[other])
        }
        if likeness:
            origins[pair] = max(likeness, key=likeness.__getitem__)
    return origins


def _new_crossings(graph: ImportGraph, edit: ImportEdit) -> list[Crossing]:
    """A file that has no more forbidden imports than before has only followed what it imports to a new place."""
    before = list(graph.crossings(edit.old_path, edit.before))
    after = list(graph.crossings(edit.path, edit.after))
    known = {crossing.imported for crossing in before}
    return [crossing for crossing in after if crossing.imported not in known] if len(after) > len(before) else []


def _ends(link: BoundaryRule | Crossing | Dependency) -> Pair:
    return link.source, link.target
