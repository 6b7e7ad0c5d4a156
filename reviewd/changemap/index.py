"""Answers questions about the code at both ends of a change."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from posixpath import basename

from reviewd.changemap.cache import ParseCache
from reviewd.changemap.components import Components
from reviewd.changemap.edits import SymbolEdit, find_edits
from reviewd.changemap.facts import FILE
from reviewd.changemap.kept_lines import find_mostly_kept
from reviewd.changemap.languages import language_of
from reviewd.changemap.links import Link, Linker
from reviewd.changemap.lookup import find_definitions
from reviewd.changemap.moves import with_moves_joined
from reviewd.changemap.paths import is_product, is_test, is_vendored
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.search import UsageSearch
from reviewd.changemap.snapshot import FILE_COST, ParsedBlobs, Snapshot
from reviewd.changemap.successors import RenamesInPlace
from reviewd.changemap.values import Definition, Module
from reviewd.git.build_output import is_minified, may_be_minified
from reviewd.git.workspace import Workspace
from reviewd.records.changemap import WHOLE_FILE_MARKS, Edge, EdgeKind, Mark, Node, NodeKind
from reviewd.records.diff import FileDiff, Side

MAX_CHANGED_BYTES = 4_000_000
MAX_CHANGED_LINES = 60_000
"""Changed source files that do not fit into both of these limits are mapped as wholes."""

PUBLIC = "public API"

_LOOKUP_BYTES = 6_000_000


class CodeIndex:
    """The code at both commits of a change. Nothing is read until it is needed. Threads may share one."""

    def __init__(self, workspace: Workspace, cache: Path, components: Components | None = None) -> None:
        self.workspace = workspace
        self._components = components
        self._cache = ParseCache(cache)
        self._lock = threading.RLock()
        blobs = ParsedBlobs(workspace.contents, self._cache)
        self.base = Snapshot(workspace.tree(Side.OLD), blobs)
        self.head = Snapshot(workspace.tree(Side.NEW), blobs)
        self.linker = Linker(Resolver())

    def definitions(self, name: str) -> list[Node]:
        """Returns the symbols at the head with this name: bare, `Class.method`, or a node's id."""
        with self.locked():
            found = {definition.id: definition for definition in self._find(name)}
            return [self.node(definition, with_signature=True) for definition in found.values()]

    def callers(self, name: str) -> list[Edge]:
        """Returns the edges into the symbols with this name, and into the methods that they override."""
        with self.locked():
            targets = self._find(name)
            dispatches = [link for target in targets for link in self.linker.dispatches_to(target)]
            targets += [link.source for link in dispatches]
            ids = {target.id for target in targets}
            links = [*UsageSearch(self.head, self.linker).users(targets, _LOOKUP_BYTES), *dispatches]
            edges = (edge_of(link, self._mark_of(link)) for link in links if link.target.id in ids)
            distinct = {(edge.source, edge.target, edge.kind, edge.line): edge for edge in edges}
            return list(distinct.values())

    def node_at(self, path: str, line: int, side: Side = Side.NEW) -> Node:
        """Returns the innermost symbol at a line, or else the file."""
        with self.locked():
            diff = self.workspace.file(path)
            snapshot = self.head if side is Side.NEW else self.base
            file = snapshot.files.get(diff.path_on(side) if diff else path)
            self._promote_symbols()
            if file and (number := file.symbol_at(line)) != FILE:
                return self.node(Definition(file, number))
            return self.file_node(diff.path if diff else path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the lock, and saves the cache at the end. Every member below must be used inside it."""
        with self._lock:
            try:
                yield
            finally:
                self._cache.close()

    @cached_property
    def components(self) -> Components:
        return self._components or Components(self.workspace.paths)

    @cached_property
    def minified_paths(self) -> set[str]:
        """The changed files that are minified at either commit."""
        paths = set()
        for side in Side:
            scripts = {diff.path_on(side): diff.path for diff in self.workspace.files if may_be_minified(diff.path)}
            contents = self.workspace.tree(side).read(scripts)
            paths |= {scripts[path] for path, content in contents.items() if is_minified(path, content)}
        return paths

    @cached_property
    def parsed_diffs(self) -> list[FileDiff]:
        """The changed files that are mapped by symbol."""
        diffs = [diff for diff in self.workspace.files if is_source(diff) and diff.path not in self.minified_paths]
        diffs.sort(key=lambda diff: (not diff.hunks, not is_product(diff.path)))
        sizes = self.workspace.contents.sizes(diff.blob for diff in diffs)
        parsed = []
        bytes_left, lines_left = MAX_CHANGED_BYTES, MAX_CHANGED_LINES
        for diff in diffs:
            size, lines = sizes[diff.blob] + FILE_COST, diff.added + diff.removed
            if size <= bytes_left and lines <= lines_left:
                parsed.append(diff)
                bytes_left -= size
                lines_left -= lines
        return parsed

    @cached_property
    def edits(self) -> list[SymbolEdit]:
        return list(with_moves_joined(find_edits(self.base, self.head, self.parsed_diffs)))

    def edit_of(self, definition: Definition) -> SymbolEdit | None:
        return self._edits.get((definition.file.snapshot, definition.id))

    def whole_file_edit(self, definition: Definition) -> SymbolEdit | None:
        """Returns the edit of a symbol's file, if that file is compared as a whole."""
        edit = self.edit_of(Definition(definition.file, FILE))
        return edit if edit and edit.is_whole_file else None

    def edit_with_id(self, node_id: str) -> SymbolEdit | None:
        return self._edits.get((self.head, node_id))

    def at_head(self, definition: Definition) -> Definition:
        """Returns a symbol of either commit as it is at the head, wherever it moved; or as it was, if it is gone."""
        if edit := self.edit_of(definition):
            return edit.definition
        file = self.head.files.get(definition.file.path)
        if file and file.blob == definition.file.blob:
            return Definition(file, definition.number)
        return self._namesake_at_head(definition) or definition

    def _namesake_at_head(self, former: Definition) -> Definition | None:
        """Returns the only symbol at the head with the same bare name, in a file that is compared as a whole."""
        whole = self.whole_file_edit(former) if former.file.snapshot is self.base else None
        if whole is None:
            return None
        file = whole.definition.file
        numbers = [number for number, symbol in enumerate(file.facts.symbols) if symbol.bare == former.symbol.bare]
        return Definition(file, numbers[0]) if len(numbers) == 1 else None

    def node(self, definition: Definition, *, with_signature: bool = False) -> Node:
        """Returns the node of a symbol. An unchanged one has no signature unless asked: redacting each is slow."""
        edit = self.edit_of(definition)
        definition = self.at_head(definition)
        if definition.number == FILE:
            return self._top_level_node(definition, edit)
        node = self._symbol_node(definition, edit.mark if edit else self._mark_without_edit(definition))
        if edit and edit.old and edit.has_moved:
            node = node.but(old_id=edit.old.main.id)
        signature = definition.symbol.signature
        if edit and edit.mark is not Mark.UNCHANGED:
            old_signature, signature = _changed_signature(edit) or (None, signature)
            node = node.but(added=edit.added, removed=edit.removed, old_lines=edit.old_lines)
            node = node.but(other_definitions=tuple(edit.other_definitions()))
            node = node.but(old_signature=self.redacted(node.path, old_signature))
            node = node.but(successor=self._renames.successors.get(node.id), overload_change=_overload_change(edit))
            node = node.but(former_definitions=tuple(self._renames.former.get(node.id, ())))
            node = node.but(keeps_most_lines=node.id in self._mostly_kept)
        if with_signature or node.change is not Mark.UNCHANGED:
            node = node.but(signature=self.redacted(node.path, signature))
        return node

    def old_place_node(self, definition: Definition) -> Node:
        """Returns a removed node for the place at the base from which a symbol moved."""
        return self._symbol_node(definition, Mark.REMOVED)

    def _symbol_node(self, definition: Definition, change: Mark) -> Node:
        symbol = definition.symbol
        path = definition.file.path
        return Node(
            id=definition.id,
            path=path,
            name=self.workspace.redact(path, symbol.name) if symbol.entry else symbol.name,
            line=symbol.line,
            end_line=symbol.end_line,
            change=change,
            kind=symbol.kind,
            component=self.components.name_of(path),
            entry=self.redacted(path, symbol.entry) or (PUBLIC if self._is_public(definition) else None),
            test=definition.test,
        )

    def file_node(self, path: str) -> Node:
        diff = self.workspace.file(path)
        path = diff.path if diff else path
        return Node(
            id=path,
            path=path,
            name=basename(path),
            line=1,
            end_line=1,
            change=WHOLE_FILE_MARKS.get(diff.status, Mark.CHANGED) if diff else Mark.UNCHANGED,
            kind=NodeKind.FILE,
            component=self.components.name_of(path),
            test=is_test(path),
            added=diff.added if diff else 0,
            removed=diff.removed if diff else 0,
        )

    def redacted(self, path: str, text: str | None) -> str | None:
        return self.workspace.redact(path, text) if text else None

    def _find(self, name: str) -> list[Definition]:
        self._promote_symbols()
        return list(find_definitions(self.head, name, _LOOKUP_BYTES))

    def _promote_symbols(self) -> None:
        """Finding the edits may add symbols to changed files (see `promotion.py`), so it precedes any look-up."""
        _ = self.edits

    @cached_property
    def _edits(self) -> dict[tuple[Snapshot, str], SymbolEdit]:
        versions = ((version.main, edit) for edit in self.edits for version in (edit.old, edit.new) if version)
        return {(definition.file.snapshot, definition.id): edit for definition, edit in versions}

    @cached_property
    def _renames(self) -> RenamesInPlace:
        return RenamesInPlace(self.edits)

    @cached_property
    def _mostly_kept(self) -> set[str]:
        return find_mostly_kept(self.edits)

    def _top_level_node(self, definition: Definition, edit: SymbolEdit | None) -> Node:
        """Returns a file's node. If the file has changed symbols, the node counts only the lines outside them."""
        node = self.file_node(definition.file.path).but(entry=definition.symbol.entry)
        if edit and node.path in self._with_changed_symbols:
            return node.but(change=edit.mark, added=edit.added, removed=edit.removed)
        return node

    @cached_property
    def _with_changed_symbols(self) -> set[str]:
        changed = (edit for edit in self.edits if edit.mark is not Mark.UNCHANGED)
        return {edit.diff.path for edit in changed if edit.definition.number != FILE}

    def _mark_without_edit(self, definition: Definition) -> Mark:
        """In a file that is compared as a whole, a symbol that other code leads to is changed if its lines are.

        It comes or goes if its first line is edited, and the other commit's text lacks its name.
        """
        file, symbol = definition.file, definition.symbol
        whole = self.whole_file_edit(definition)
        if whole is None:
            return Mark.UNCHANGED
        is_at_head = file.snapshot is self.head
        edited = whole.diff.changed(Side.NEW if is_at_head else Side.OLD)
        other = whole.old if is_at_head else whole.new
        if other and symbol.line in edited and not other.has_name(symbol.name):
            return Mark.ADDED if is_at_head else Mark.REMOVED
        return Mark.UNCHANGED if edited.isdisjoint(range(symbol.line, symbol.end_line + 1)) else Mark.CHANGED

    def _mark_of(self, link: Link) -> Mark:
        ends = (self.edit_of(link.source), self.edit_of(link.target))
        return Mark.ADDED if any(edit and edit.mark is Mark.ADDED for edit in ends) else Mark.UNCHANGED

    def _is_public(self, definition: Definition) -> bool:
        """Whether a library exports the symbol, or the type that it belongs to."""
        file, symbol = definition.file, definition.symbol
        resolver = self.linker.resolver
        if symbol.private or symbol.test or symbol.kind is NodeKind.VALUE or not is_product(file.path):
            return False
        if symbol.owner:
            owner = resolver.owner(definition)
            return owner is not None and owner != definition and self._is_public(owner)
        modules = (Module(file.snapshot, file.language, path) for path in file.layout.public_modules(file.path))
        exports = (resolver.member(module, symbol.name) for module in modules)
        return any(isinstance(export, Definition) and export.id == definition.id for export in exports)


def is_source(diff: FileDiff) -> bool:
    """Whether a changed file is the repository's own code, in a language that has a grammar."""
    return language_of(diff.path) is not None and not diff.opaque and not is_vendored(diff.path)


def edge_of(link: Link, change: Mark) -> Edge:
    path = (link.target if link.kind is EdgeKind.DISPATCH else link.source).file.path
    edge = Edge(source=link.source.id, target=link.target.id, kind=link.kind, change=change, path=path, line=link.line)
    return edge.but(is_through_super=True) if link.is_through_super else edge


def _overload_change(edit: SymbolEdit) -> Mark | None:
    if not edit.old or not edit.new or edit.has_moved:
        return None
    # A field is a symbol only where the other commit has a method of its name.
    for version, mark in ((edit.new, Mark.REMOVED), (edit.old, Mark.ADDED)):
        if version.main.symbol.promoted and not version.is_touched:
            return mark
    marks = {Mark.CHANGED if old and new else Mark.ADDED if new else Mark.REMOVED for old, new in edit.by_definition}
    return marks.pop() if marks in ({Mark.ADDED}, {Mark.REMOVED}) else None


def _changed_signature(edit: SymbolEdit) -> tuple[str, str] | None:
    """Returns a signature that the change alters, before and after. An overload that comes or goes alters none."""
    pairs = [(old.symbol.signature, new.symbol.signature) for old, new in edit.by_definition if old and new]
    return next(((old, new) for old, new in reversed(pairs) if old != new), None)
