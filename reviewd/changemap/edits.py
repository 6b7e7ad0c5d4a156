"""Finds the symbols that a change adds, alters, moves and removes."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import dirname

from reviewd.changemap.facts import FILE
from reviewd.changemap.overloads import MIN_SIMILARITY, DefinitionEdit, edited_definitions, similarity, words_in
from reviewd.changemap.paths import nearness
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Mark, NodeKind
from reviewd.records.diff import FileDiff, FileStatus, Side

_MIN_LINES_FOR_NEW_OWNER = 3
_MAX_MOVE_CANDIDATES = 20
_INDENT_CODE_REST = re.compile(rb"""(\s*)([^"'`]*)(.*)""", re.DOTALL)


@dataclass
class SymbolVersion:
    """Every definition of one name in one file, at one commit."""

    definitions: list[Definition] = field(default_factory=list)
    text: list[bytes] = field(default_factory=list)
    """Its own lines: not the blank ones, nor those of the symbols in it."""
    edited: Counter[Definition] = field(default_factory=Counter)
    """How many lines of each definition the diff touches."""

    @cached_property
    def main(self) -> Definition:
        """The definition that stands for the name: of several overloads, the last that was edited."""
        edited = [definition for definition in self.definitions if definition in self.edited]
        return (edited or self.definitions)[-1]

    @cached_property
    def words(self) -> Counter[bytes]:
        return words_in(self.text)

    def has_name(self, name: str) -> bool:
        """Whether its text has the last part of a qualified name."""
        return words_in([name.rpartition(".")[2].encode()]).keys() <= self.words.keys()


@dataclass(frozen=True)
class SymbolEdit:
    """One symbol at both commits. If it moved, `old` is in another file or has another owner."""

    diff: FileDiff
    old: SymbolVersion | None
    new: SymbolVersion | None

    @cached_property
    def mark(self) -> Mark:
        if not self.old or not self.new:
            return Mark.ADDED if self.new else Mark.REMOVED
        same_name = self.old.main.symbol.name == self.new.main.symbol.name
        return Mark.UNCHANGED if same_name and _is_same_code(self.old.text, self.new.text) else Mark.CHANGED

    @cached_property
    def by_definition(self) -> list[DefinitionEdit]:
        """The edits of its definitions. Overloads that stay as they are have none."""
        return edited_definitions(self.old.definitions if self.old else [], self.new.definitions if self.new else [])

    @property
    def has_moved(self) -> bool:
        """Whether it went to another file, owner or visibility. The renaming of its whole file does not count."""
        if not self.old or not self.new:
            return False
        old = self.old.main
        return old.file.path != self.diff.path_on(Side.OLD) or old.symbol.name != self.new.main.symbol.name

    @property
    def is_in_place(self) -> bool:
        """Whether it keeps its file and its owner, even if not its name."""
        if not self.old or not self.new:
            return False
        old = self.old.main
        return old.file.path == self.diff.path_on(Side.OLD) and old.symbol.owner == self.new.main.symbol.owner

    @property
    def old_lines(self) -> tuple[int, int] | None:
        """Its first and its last line at the base, if it is in this file at both commits."""
        if not self.old or not self.new or self.old.main.file.path != self.diff.path_on(Side.OLD):
            return None
        return self.old.main.symbol.line, self.old.main.symbol.end_line

    @property
    def latest(self) -> SymbolVersion:
        version = self.new or self.old
        assert version
        return version

    @property
    def definition(self) -> Definition:
        return self.latest.main

    @property
    def added(self) -> int:
        return self.new.edited.total() if self.new else 0

    @property
    def removed(self) -> int:
        return self.old.edited.total() if self.old else 0


def find_edits(base: Snapshot, head: Snapshot, diffs: Sequence[FileDiff]) -> list[SymbolEdit]:
    """Returns an edit for each symbol of these files, changed or not, and for each file's code outside symbols."""
    before = [None if diff.status is FileStatus.ADDED else base.files.get(diff.path_on(Side.OLD)) for diff in diffs]
    after = [None if diff.status is FileStatus.DELETED else head.files.get(diff.path) for diff in diffs]
    head.blobs.contents([file.blob for file in (*before, *after) if file])  # Reads them all with one run of git.
    _promote_former_functions(before, after)
    _promote_former_functions(after, before)
    edits = []
    for diff, old_file, new_file in zip(diffs, before, after, strict=True):
        old = _versions(old_file, diff.changed(Side.OLD))
        new = _versions(new_file, diff.changed(Side.NEW))
        edits += [SymbolEdit(diff, old.get(name), new.get(name)) for name in new | old]
    return list(_with_moves_joined(edits))


def _promote_former_functions(files: Sequence[SourceFile | None], others: Sequence[SourceFile | None]) -> None:
    """Where a function of `files` is a field or a local in the other commit's `others`, makes that a symbol too."""
    missing = [_functions_missing(file, other) for file, other in zip(files, others, strict=True)]
    # In Go and Rust, a method may be declared in another file than its type's fields.
    by_type: dict[tuple[str, str], set[str]] = {}
    for file, names in zip(files, missing, strict=True):
        if file and file.facts.extensions:
            for name in names:
                by_type.setdefault((dirname(file.path), name.rpartition(".")[0]), set()).add(name)

    for other, names in zip(others, missing, strict=True):
        if other is None or not other.language.bindings:
            continue
        methods = {name for type_ in other.types for name in by_type.get((dirname(other.path), type_), ())}
        candidates = (names | methods) - {symbol.name for symbol in other.facts.symbols}
        if mentioned := [name for name in candidates if other.mentions(name.rpartition(".")[2])]:
            other.promote(mentioned)


def _functions_missing(file: SourceFile | None, other: SourceFile | None) -> set[str]:
    """Returns the names of the methods and inner functions of `file` that are no symbols of `other`."""
    if file is None:
        return set()
    functions = {symbol.name for symbol in file.facts.symbols if symbol.kind is NodeKind.FUNCTION and symbol.owner}
    return functions - {symbol.name for symbol in other.facts.symbols} if other else functions


def _versions(file: SourceFile | None, edited: set[int]) -> dict[str, SymbolVersion]:
    """Returns a file's symbols by qualified name. The code outside them has the empty name."""
    if file is None:
        return {}
    lines = file.snapshot.blobs.content(file).removeprefix(BOM_UTF8).split(b"\n")
    versions = {"": SymbolVersion([Definition(file, FILE)])}
    for index, symbol in enumerate(file.facts.symbols):
        versions.setdefault(symbol.name, SymbolVersion()).definitions.append(Definition(file, index))
    owners = file.facts.symbols_by_line(len(lines))
    for number, line in enumerate(lines, 1):
        index = owners[number]
        version = versions["" if index == FILE else file.facts.symbols[index].name]
        if line.strip():
            version.text.append(line.rstrip())
        if number in edited:
            version.edited[Definition(file, index)] += 1
    return versions


def _is_same_code(old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    """Whether the lines differ at most in alignment, which gofmt changes in a whole block when one name is added."""
    if len(old) != len(new):
        return False
    return all(one == other or _unaligned(one) == _unaligned(other) for one, other in zip(old, new, strict=True))


def _unaligned(line: bytes) -> tuple[bytes, list[bytes], bytes]:
    """Returns a line's indentation, its words up to the first quote, and the rest."""
    indent, code, rest = _INDENT_CODE_REST.findall(line)[0]
    return indent, code.split(), rest


def _with_moves_joined(edits: list[SymbolEdit]) -> Iterator[SymbolEdit]:
    """Yields the edits, with each pair of a removed symbol and the added one that it became joined into one."""
    removed: dict[str, list[SymbolEdit]] = {}
    for edit in edits:
        if not edit.new and edit.definition.number != FILE:
            removed.setdefault(_plain_name(edit), []).append(edit)

    moves = []
    for position, added in enumerate(edits):
        candidates = [] if added.old else removed.get(_plain_name(added), [])
        if len(candidates) > _MAX_MOVE_CANDIDATES:
            candidates = [edit for edit in candidates if edit.definition.symbol.name == added.definition.symbol.name]
        for origin in candidates[:_MAX_MOVE_CANDIDATES]:
            if share := _move_similarity(origin, added):
                moves.append((share, nearness(origin.diff.path, added.diff.path), position, origin))

    origins: dict[int, SymbolEdit] = {}
    taken: set[int] = set()
    for _, _, position, origin in sorted(moves, key=lambda move: move[:2], reverse=True):
        if position not in origins and id(origin) not in taken:
            origins[position] = origin
            taken.add(id(origin))

    for position, edit in enumerate(edits):
        if position in origins:
            yield SymbolEdit(edit.diff, origins[position].old, edit.new)
        elif id(edit) not in taken:
            yield edit


def _plain_name(edit: SymbolEdit) -> str:
    """Returns a bare name without what only spells its visibility: Go's capital, or a leading `_` or `#`."""
    return edit.definition.symbol.bare.lstrip("_#").lower()


def _move_similarity(removed: SymbolEdit, added: SymbolEdit) -> float:
    """Returns how alike two symbols with one plain name are, up to 1, or 0 if the one cannot have become the other."""
    old, new = removed.latest, added.latest
    before, after = old.main, new.main
    is_in_place = SymbolEdit(added.diff, old, new).is_in_place
    if before.symbol.bare != after.symbol.bare and not (is_in_place and before.symbol.kind is after.symbol.kind):
        return 0
    if before.file.language is not after.file.language or before.test != after.test:
        return 0
    if before.symbol.name != after.symbol.name:
        if min(len(old.text), len(new.text)) < _MIN_LINES_FOR_NEW_OWNER:
            return 0
    elif before.symbol.promoted or after.symbol.promoted:
        return 1
    share = similarity(old.words, new.words)
    return share if share >= MIN_SIMILARITY else 0
