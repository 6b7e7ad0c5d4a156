"""Builds the map of a change."""

from collections.abc import Collection, Iterator, Sequence

from reviewd.changemap.call_order import find_call_orders
from reviewd.changemap.dependencies import (
    changed_components,
    compare_imports,
    folder_changes,
    folder_dependencies,
    imports_before_and_after,
    neighbours,
    unchanged_component,
)
from reviewd.changemap.entry_points import RouteLookup
from reviewd.changemap.flow import FlowBuilder
from reviewd.changemap.imports import new_unresolved_imports
from reviewd.changemap.index import CodeIndex, is_source
from reviewd.changemap.languages import is_code
from reviewd.changemap.moved_dependencies import with_moves_marked
from reviewd.changemap.paths import is_test
from reviewd.changemap.relocation import CodeMove, moved_files
from reviewd.changemap.repeats import find_repeated_edits
from reviewd.changemap.syntax import MARKUP_SUFFIXES
from reviewd.changemap.words import join_some
from reviewd.records.changemap import ChangeMap, Coverage, Dependency, PartlyRead, SymbolMove
from reviewd.records.diff import FileDiff, Side

_LIMIT_SENTENCES = {
    Coverage.OVER_LIMIT: "Too much changed to parse it all: {} went on the map as whole files.",
    Coverage.UNPARSED: "The map does not read the code in {}.",
    Coverage.MINIFIED: "The map does not read the minified code in {}.",
    Coverage.SYNTAX_ERRORS: "Parts of {} could not be parsed, so symbols and calls there may be missing.",
    Coverage.SCRIPTS_ONLY: "Calls in the markup of {} are not followed.",
    Coverage.OUTLINED: "Only some calls are followed in {}: a method called on a variable is missed.",
}


def map_change(index: CodeIndex, route_of: RouteLookup = lambda _: None, skipped: Collection[str] = ()) -> ChangeMap:
    """Returns the map of a change. Every changed file is in it, as symbols or as a file node.

    Callers are followed no further than to a symbol for which `route_of` has a route.
    Repeated edits are not counted in the `skipped` files.
    """
    with index.locked():
        flow = FlowBuilder(index, route_of)
        partly_read = list(_partly_read(index))
        limits = [*_describe(partly_read), *flow.limits()]
        moves = list(_moves(index))
        around = _components_around_change(index, moves)
        return around.but(
            nodes=flow.nodes(),
            edges=flow.edges(),
            call_orders=find_call_orders(index),
            moves=moves,
            repeated_edits=find_repeated_edits([diff for diff in index.workspace.files if diff.path not in skipped]),
            partly_read=partly_read,
            unresolved_imports=list(dict.fromkeys(_unresolved_imports(index))),
            has_tests=any(map(is_test, index.head.paths)),
            limits=limits,
        )


def altered_dependencies(index: CodeIndex) -> list[Dependency]:
    """Returns the dependencies that a change's map calls added or removed, without following any call."""
    with index.locked():
        return _components_around_change(index, list(_moves(index))).altered_dependencies


def _components_around_change(index: CodeIndex, symbol_moves: Sequence[SymbolMove]) -> ChangeMap:
    components = index.components
    diffs = index.workspace.files
    before, after = imports_before_and_after(diffs, index.base, index.head, components)
    dependencies = compare_imports(before, after, components)
    moves = {
        *moved_files(diffs),
        *(CodeMove(move.old_path, move.path, move.old_name, move.name) for move in symbol_moves),
    }
    dependencies = with_moves_marked(dependencies, before, moves, index)
    shown = changed_components(diffs, index.base, index.head, components)
    shown |= {path: unchanged_component(path, components) for path in neighbours(shown, dependencies)}
    between_folders = folder_dependencies(diffs, index.base, index.head, components, moves)
    return ChangeMap(
        components=list(shown.values()),
        dependencies=[dependency for pair, dependency in dependencies.items() if shown.keys() >= set(pair)],
        folder_dependencies=between_folders,
        folder_changes=folder_changes(between_folders, diffs, index.base, index.head),
    )


def _moves(index: CodeIndex) -> Iterator[SymbolMove]:
    """Yields the symbols that went to another file."""
    for edit in index.edits:
        if edit.old and edit.new and not edit.old_lines and not edit.definition.test:
            old, new = edit.old.main, index.node(edit.definition)
            old_name = index.workspace.redact(old.file.path, old.symbol.name)
            yield SymbolMove(old_name=old_name, name=new.name, old_path=old.file.path, path=new.path, line=new.line)


def _unresolved_imports(index: CodeIndex) -> Iterator[str]:
    for diff in index.parsed_diffs:
        if file := index.head.files.get(diff.path):
            specifiers = new_unresolved_imports(file, index.base.files.get(diff.path_on(Side.OLD)))
            yield from (index.workspace.redact(diff.path, specifier) for specifier in specifiers)


def _partly_read(index: CodeIndex) -> Iterator[PartlyRead]:
    parsed = {diff.path for diff in index.parsed_diffs}
    for diff in index.workspace.files:
        if is_code(diff.path) and (coverage := _coverage(index, diff, is_parsed=diff.path in parsed)):
            yield PartlyRead(path=diff.path, coverage=coverage)


def _coverage(index: CodeIndex, diff: FileDiff, *, is_parsed: bool) -> Coverage | None:
    """Returns how a changed source file falls short of being fully read, or None if it does not."""
    if diff.path in index.minified_paths:
        return Coverage.MINIFIED
    if not is_parsed:
        return Coverage.OVER_LIMIT if is_source(diff) else Coverage.UNPARSED
    old_file = index.base.files.get(diff.path_on(Side.OLD))
    file = index.head.files.get(diff.path) or old_file
    if file is None:  # It is a symbolic link.
        return None
    if file.facts.broken or (old_file and old_file.facts.broken):
        return Coverage.SYNTAX_ERRORS
    if file.suffix in MARKUP_SUFFIXES:
        return Coverage.SCRIPTS_ONLY
    return Coverage.OUTLINED if file.language.outlined else None


def _describe(files: Sequence[PartlyRead]) -> Iterator[str]:
    for coverage, sentence in _LIMIT_SENTENCES.items():
        if paths := [file.path for file in files if file.coverage is coverage]:
            yield sentence.format(join_some(paths, 3))
