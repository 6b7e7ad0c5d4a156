"""Which components import which, and what a change does to that."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reviewd.changemap.components import Components
from reviewd.changemap.facts import Import
from reviewd.changemap.graphs import Graph
from reviewd.changemap.language import Language
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.changemap import Component, Dependency, Mark
from reviewd.records.diff import FileDiff

Pair = tuple[str, str]

AROUND = 12
"""Unchanged neighbours are added until the map has this many components."""


@dataclass
class ComponentImports:
    """All those from one component to another."""

    path: str
    line: int
    count: int = 0
    types_only: bool = True


def imports_between(
    snapshot: Snapshot, components: Components, languages: Iterable[Language]
) -> dict[Pair, ComponentImports]:
    """What tests import is no dependency, and their outlines leave it out."""
    found: dict[Pair, ComponentImports] = {}
    for language in languages:
        for file, outline in snapshot.skims(language).items():
            source = components.of(file.path)
            for each in outline.imports:
                for target in {components.of(module) for module in _modules(file, each)} - {source}:
                    imports = found.setdefault((source, target), ComponentImports(file.path, each.line))
                    if imports.types_only and not each.types_only:
                        imports.path, imports.line, imports.types_only = file.path, each.line, False
                    imports.count += 1
    return found


def _modules(file: SourceFile, imported: Import) -> Iterator[str]:
    layout = file.layout
    if not imported.test and (module := layout.module(imported.specifier, file.path)) is not None:
        yield from [layout.submodule(module, name) or module for name in imported.names] or [module]


def compare(
    old: Mapping[Pair, ComponentImports], new: Mapping[Pair, ComponentImports], components: Components
) -> dict[Pair, Dependency]:
    newly_cyclic = _cyclic(new) - _cyclic(old)
    return {
        pair: Dependency(
            source=components.name(pair[0]),
            target=components.name(pair[1]),
            change=_mark(pair in old, pair in new, Mark.UNCHANGED),
            new_cycle=pair in newly_cyclic,
            imports=imports.count,
            types_only=imports.types_only,
            path=imports.path,
            line=imports.line,
        )
        for pair, imports in sorted({**old, **new}.items())
    }


def _cyclic(imports: Mapping[Pair, ComponentImports]) -> set[Pair]:
    """The dependencies that lie on a cycle when the program runs."""
    pairs = [pair for pair, each in imports.items() if not each.types_only]
    graph = Graph(pairs)
    reach = {source: graph.reachable_from([source]) for source in graph.targets}
    return {(source, target) for source, target in pairs if source in reach.get(target, ())}


def touched(diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot, components: Components) -> dict[str, Component]:
    before, after = ({components.of(path) for path in snapshot.paths} for snapshot in (base, head))
    grouped: dict[str, list[FileDiff]] = {}
    for diff in diffs:
        home = components.of(diff.path)
        grouped.setdefault(home, []).append(diff)
        if diff.old_path and (former := components.of(diff.old_path)) != home:
            grouped.setdefault(former, []).append(diff.but(hunks=[]))
    return {
        path: untouched(path, components).but(
            change=_mark(path in before, path in after, Mark.CHANGED),
            files=len(files),
            added=sum(file.added for file in files),
            removed=sum(file.removed for file in files),
        )
        for path, files in grouped.items()
    }


def untouched(path: str, components: Components) -> Component:
    return Component(name=components.name(path), path=path, change=Mark.UNCHANGED, test=components.is_test(path))


def neighbours(changed: Collection[str], dependencies: Mapping[Pair, Dependency]) -> list[str]:
    """Both ends of all that the change does to dependencies, then the components most closely tied to the changed."""
    news = [pair for pair, each in dependencies.items() if each.change is not Mark.UNCHANGED or each.new_cycle]
    needed = [end for end in dict.fromkeys(end for pair in news for end in pair) if end not in changed]
    ties: Counter[str] = Counter()
    for pair, dependency in dependencies.items():
        for one, other in (pair, pair[::-1]):
            if one in changed and other not in changed and other not in needed:
                ties[other] += dependency.imports
    return needed + [path for path, _ in ties.most_common(max(AROUND - len(changed) - len(needed), 0))]


def _mark(before: bool, after: bool, both: Mark) -> Mark:
    return both if before == after else Mark.ADDED if after else Mark.REMOVED
