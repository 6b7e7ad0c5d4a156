"""Finds which components import which, and what a change does to that."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from posixpath import dirname

from reviewd.changemap.components import Components, group_label
from reviewd.changemap.graphs import Graph
from reviewd.changemap.imports import (
    ChangeImports,
    ResolvedImports,
    import_contexts,
    imported_only_in,
    modules_in_strings,
    resolve_file_imports,
)
from reviewd.changemap.language import Language
from reviewd.changemap.languages import language_of
from reviewd.changemap.paths import is_vendored
from reviewd.changemap.relocation import CodeMove, Pair, Relocation, SameModules
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.changemap import Component, Dependency, Mark
from reviewd.records.diff import FileDiff, Side

MAX_SHOWN = 12
"""Unchanged neighbours are added until the map has this many components."""


@dataclass
class ComponentImports:
    """All the imports from one component to another. `path` and `line` are those of the first that runs."""

    path: str
    line: int
    count: int = 0
    types_only: bool = True


def imports_before_and_after(
    diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot, components: Components
) -> tuple[dict[Pair, ComponentImports], dict[Pair, ComponentImports]]:
    """Returns the imports between components at the base and at the head, in the languages of the changed files."""
    before: dict[Pair, ComponentImports] = {}
    after: dict[Pair, ComponentImports] = {}
    for language in dict.fromkeys(filter(None, (language_of(diff.path) for diff in diffs))):
        imports = ChangeImports(base, language, diffs)
        _add_imports(after, head, language, imports.at_head, components)
        _add_imports(before, base, language, imports.at_base, components)
    unedited_new = _without_edited_import(after.keys() - before, diffs, Side.NEW, head, base, components.of)
    unedited_old = _without_edited_import(before.keys() - after, diffs, Side.OLD, base, head, components.of)
    unedited_old -= SameModules(diffs, base, head, components).among(unedited_old, after)
    before |= {pair: after[pair] for pair in after.keys() - before if _is_used_unimported(after[pair], head, base)}
    after |= {pair: before[pair] for pair in before.keys() - after if _is_used_unimported(before[pair], base, head)}
    before |= {pair: after[pair] for pair in _named_in_strings(after.keys() - before, diffs, base, components.of)}
    after |= {pair: before[pair] for pair in _named_in_strings(before.keys() - after, diffs, head, components.of)}
    before |= {pair: after[pair] for pair in unedited_new}
    return {pair: imports for pair, imports in before.items() if pair in after or pair not in unedited_old}, after


def _without_edited_import(
    pairs: set[Pair],
    diffs: Sequence[FileDiff],
    side: Side,
    snapshot: Snapshot,
    other: Snapshot,
    key_of: Callable[[str], str],
) -> set[Pair]:
    """Returns the pairs whose imports at `side` all stand in the other commit too, where they only lead elsewhere."""
    sources = {source for source, _ in pairs}
    edited: set[Pair] = set()
    for path in (diff.path_on(side) for diff in diffs):
        file = snapshot.files.get(path)
        if file and key_of(path) in sources:
            targets = imported_only_in(file, other.files.get(path))
            edited |= {(key_of(path), key_of(target)) for target in targets}
    return pairs - edited


def _named_in_strings(
    pairs: set[Pair], diffs: Sequence[FileDiff], snapshot: Snapshot, key_of: Callable[[str], str]
) -> set[Pair]:
    """Returns the pairs that a changed file may join at run time, by importing a module that it names in a string."""
    sources = {source for source, _ in pairs}
    changed = map(snapshot.files.get, {diff.path_on(side) for diff in diffs for side in Side})
    files = [file for file in changed if file and not file.test and key_of(file.path) in sources]
    return pairs & {(key_of(file.path), key_of(path)) for file in files for path in modules_in_strings(file)}


def _is_used_unimported(imports: ComponentImports, importing: Snapshot, other: Snapshot) -> bool:
    """Whether the importing file, at the commit that lacks the import, names a type that the import supplies."""
    file, other_file = importing.files[imports.path], other.files.get(imports.path)
    if other_file is None:
        return False
    statements = (imported for imported in file.skim.imports if imported.line == imports.line)
    supplied = (path for imported in statements for path in file.layout.usable_unimported(imported, file.path))
    return any(path in other.paths and other_file.mentions(PurePosixPath(path).stem) for path in supplied)


def _add_imports(
    found: dict[Pair, ComponentImports],
    snapshot: Snapshot,
    language: Language,
    resolve: Callable[[SourceFile], ResolvedImports],
    components: Components,
) -> None:
    def count_in_batch(files: Iterable[SourceFile]) -> dict[Pair, tuple[str, int, int, bool]]:
        counted: dict[Pair, ComponentImports] = {}
        for file in files:
            source = components.of(file.path)
            for imported, paths in resolve(file):
                for target in set(map(components.of, paths)) - {source}:
                    _count(counted, (source, target), file.path, imported.line, 1, imported.types_only)
        return {pair: (each.path, each.line, each.count, each.types_only) for pair, each in counted.items()}

    contexts = import_contexts(snapshot, language)
    for in_batch in snapshot.summaries(f"imports {components.digest}", language, count_in_batch, contexts):
        for pair, counted in in_batch.items():
            _count(found, pair, *counted)


def _count(found: dict[Pair, ComponentImports], pair: Pair, path: str, line: int, count: int, types_only: bool) -> None:
    if pair not in found:
        found[pair] = ComponentImports(path, line)
    imports = found[pair]
    if imports.types_only and not types_only:
        imports.path = path
        imports.line = line
        imports.types_only = False
    imports.count += count


def compare_imports(
    old: Mapping[Pair, ComponentImports], new: Mapping[Pair, ComponentImports], components: Components
) -> dict[Pair, Dependency]:
    """Returns every dependency of either commit, marked with what the change does to it."""
    newly_cyclic = on_one_cycle(new, running_pairs(new)) - on_one_cycle(old, new)
    dependencies = {}
    for pair, imports in sorted({**old, **new}.items()):
        source, target = map(components.name, pair)
        change = _mark(pair in old, pair in new, Mark.UNCHANGED)
        dependencies[pair] = _dependency(source, target, change, imports).but(new_cycle=pair in newly_cyclic)
    return dependencies


def folder_dependencies(
    diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot, components: Components, moves: Collection[CodeMove]
) -> list[Dependency]:
    """Returns the imports between two folders of one component that the change adds or removes."""
    folders = {dirname(diff.path_on(side)) for diff in diffs for side in Side}
    old = _imports_within_components(base, folders, components)
    new = _imports_within_components(head, folders, components)
    at_base, at_head = partial(_folder_of, base), partial(_folder_of, head)
    doubtful = _named_in_strings(new.keys() - old, diffs, base, at_base)
    doubtful |= _named_in_strings(old.keys() - new, diffs, head, at_head)
    doubtful |= _without_edited_import(new.keys() - old, diffs, Side.NEW, head, base, at_head)
    doubtful |= _without_edited_import(old.keys() - new, diffs, Side.OLD, base, head, at_base)
    backward = Relocation(map(CodeMove.reversed, moves), head, base, at_head)
    doubtful |= backward.carried(new.keys() - old, (diff.path for diff in diffs))
    forward = Relocation(moves, base, head, at_base)
    doubtful |= forward.carried(old.keys() - new, (diff.path_on(Side.OLD) for diff in diffs))
    found = []
    for pair, imports in sorted({**old, **new}.items()):
        importing, other = (head, base) if pair in new else (base, head)
        if (pair in old) == (pair in new) or pair in doubtful or _is_used_unimported(imports, importing, other):
            continue
        if not _joins_subfolders(pair, other, components):
            found.append(_dependency(*pair, Mark.ADDED if pair in new else Mark.REMOVED, imports))
    return found


def folder_changes(
    dependencies: Iterable[Dependency], diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot
) -> dict[str, Mark]:
    """Returns what the change does to each folder at an end of these dependencies."""
    edited = {dirname(diff.path_on(side)) for diff in diffs for side in Side}
    marks = {}
    for folder in (end for link in dependencies for end in (link.source, link.target)):
        if_both = Mark.CHANGED if folder in edited else Mark.UNCHANGED
        marks[folder] = _mark(_has_folder(base, folder), _has_folder(head, folder), if_both)
    return marks


def _folder_of(snapshot: Snapshot, path: str) -> str:
    return path if path in snapshot.folders else dirname(path)


def _has_folder(snapshot: Snapshot, folder: str) -> bool:
    return not folder or folder in snapshot.folders or any(one.startswith(f"{folder}/") for one in snapshot.folders)


def _joins_subfolders(pair: Pair, snapshot: Snapshot, components: Components) -> bool:
    """Whether an import joins two folders if their subfolders count as parts of them."""
    source, target = map(PurePosixPath, pair)
    if source.is_relative_to(target):
        return False
    inside = (folder for folder in snapshot.folders if f"{folder}/".startswith(f"{source}/"))
    folders = [folder for folder in inside if not PurePosixPath(folder).is_relative_to(target)]
    imported = (folder for _, folder in _imports_within_components(snapshot, folders, components))
    return any(PurePosixPath(folder).is_relative_to(target) for folder in imported)


def _imports_within_components(
    snapshot: Snapshot, folders: Collection[str], components: Components
) -> dict[Pair, ComponentImports]:
    found: dict[Pair, ComponentImports] = {}
    own_paths = (
        path for folder in sorted(folders) for path in snapshot.folders.get(folder, ()) if not is_vendored(path)
    )
    files = list(filter(None, map(snapshot.files.get, own_paths)))
    snapshot.blobs.skims(files)  # Loads them at once, and not file by file.
    for file in files:
        folder = dirname(file.path)
        for imported, paths in resolve_file_imports(file):
            for path in paths:
                target = _folder_of(snapshot, path)
                if target != folder and components.of(path) == components.of(file.path):
                    _count(found, (folder, target), file.path, imported.line, 1, imported.types_only)
    return found


def _dependency(source: str, target: str, change: Mark, imports: ComponentImports) -> Dependency:
    return Dependency(
        source=source,
        target=target,
        change=change,
        imports=imports.count,
        types_only=imports.types_only,
        path=imports.path,
        line=imports.line,
    )


def running_pairs(imports: Mapping[Pair, ComponentImports | Dependency]) -> list[Pair]:
    return [pair for pair, between in imports.items() if not between.types_only]


def on_one_cycle(imports: Mapping[Pair, ComponentImports | Dependency], pairs: Iterable[Pair]) -> set[Pair]:
    """Returns the pairs whose two components lead to each other through `imports` when the program runs."""
    graph = Graph(running_pairs(imports))
    reachable = {source: graph.reachable_from([source]) for source in graph.targets}
    return {(one, other) for one, other in pairs if one in reachable.get(other, ()) and other in reachable.get(one, ())}


def first_new_cycle(dependencies: Mapping[Pair, Dependency]) -> list[str]:
    """Returns the components along one new cycle, with the first again at the end, or nothing if there is none."""
    running = {
        pair: link for pair, link in dependencies.items() if link.change is not Mark.REMOVED and not link.types_only
    }
    closing = [pair for pair, link in running.items() if link.new_cycle]
    if not closing:
        return []
    source, target = min(closing, key=lambda pair: running[pair].change is not Mark.ADDED)
    way_back = Graph(running).shortest_path(target, source)
    return [source, *way_back] if way_back else []


def changed_components(
    diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot, components: Components
) -> dict[str, Component]:
    """Returns the components that the change touches, by key."""
    grouped: dict[str, list[FileDiff]] = {}
    moved: Counter[str] = Counter()
    for diff in diffs:
        component = components.of(diff.path)
        grouped.setdefault(component, []).append(diff)
        former = components.of(diff.path_on(Side.OLD))
        if former != component:
            grouped.setdefault(former, []).append(diff.but(hunks=[]))
            moved.update((former, component))
    return {
        path: unchanged_component(path, components).but(
            change=_mark(has_files(path, base, components), has_files(path, head, components), Mark.CHANGED),
            files=len(files),
            moved_files=moved[path],
            added=sum(file.added for file in files),
            removed=sum(file.removed for file in files),
        )
        for path, files in grouped.items()
    }


def has_files(component: str, snapshot: Snapshot, components: Components) -> bool:
    """Whether any file of a commit belongs to the component."""
    return any(path in snapshot.paths for path in components.files.get(component, ()))


def unchanged_component(key: str, components: Components) -> Component:
    return Component(
        name=components.name(key),
        path=components.path(key),
        group=group_label(components.group(key)),
        change=Mark.UNCHANGED,
        test=components.is_test(key),
    )


def neighbours(changed: Collection[str], dependencies: Mapping[Pair, Dependency]) -> list[str]:
    """Returns the unchanged components to show: the ends of altered dependencies, then the most closely tied."""
    altered = [pair for pair, link in dependencies.items() if link.change is not Mark.UNCHANGED or link.new_cycle]
    ends = dict.fromkeys([*(end for pair in altered for end in pair), *first_new_cycle(dependencies)])
    needed = [end for end in ends if end not in changed]
    ties: Counter[str] = Counter()
    for pair, dependency in dependencies.items():
        for one, other in (pair, pair[::-1]):
            if one in changed and other not in changed and other not in needed:
                ties[other] += dependency.imports
    room = max(MAX_SHOWN - len(changed) - len(needed), 0)
    return needed + [path for path, _ in ties.most_common(room)]


def _mark(before: bool, after: bool, if_both: Mark) -> Mark:
    if before == after:
        return if_both
    return Mark.ADDED if after else Mark.REMOVED
