"""Finds the symbols that a change adds, alters and removes."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import dirname

from reviewd.changemap.facts import FILE
from reviewd.changemap.overloads import DefinitionEdit, cosmetic_edits, edited_definitions, lines_of, words_in
from reviewd.changemap.paths import left_inline_module
from reviewd.changemap.promotion import plain_locals
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.syntax import syntax_tree
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Mark, NodeKind
from reviewd.records.diff import FileDiff, FileStatus, Side

_SCRIPT_SETUP = re.compile(rb"<script\b[^>]*\bsetup\b")
_INDENT_CODE_REST = re.compile(rb"""(\s*)([^"'`]*)(.*)""", re.DOTALL)


@dataclass
class SymbolVersion:
    """Every definition of one name in one file, at one commit."""

    definitions: list[Definition] = field(default_factory=list)
    text: list[bytes] = field(default_factory=list)
    """Its own lines: not the blank ones, nor those of the symbols in it."""
    edited: Counter[Definition] = field(default_factory=Counter)
    """How many lines of each definition the diff touches."""
    is_touched: bool = False
    """Whether the diff touches any line from its first to its last, even one of another symbol."""
    cosmetic: set[Definition] = field(default_factory=set)
    """The overloads that count as unedited: only their comments or formatting differ, while another's code does."""

    @cached_property
    def main(self) -> Definition:
        """The definition that stands for the name: of several overloads, the last that was edited."""
        edited = [definition for definition in self.definitions if definition in self.edited]
        return (edited or self.definitions)[-1]

    @cached_property
    def words(self) -> Counter[bytes]:
        return words_in(self.text)

    @cached_property
    def full_text(self) -> list[bytes]:
        """Its own lines, and for a function also those of its inner functions."""
        if self.main.symbol.kind is not NodeKind.FUNCTION:
            return self.text
        return [line for definition in self.definitions for line in lines_of(definition)]

    @cached_property
    def _names(self) -> set[bytes]:
        return set(words_in(self.full_text))

    def has_name(self, name: str) -> bool:
        """Whether its full text has the last part of a qualified name."""
        return words_in([name.rpartition(".")[2].encode()]).keys() <= self._names


@dataclass(frozen=True)
class SymbolEdit:
    """One symbol at both commits. If it moved, `old` is in another file or has another owner."""

    diff: FileDiff
    old: SymbolVersion | None
    new: SymbolVersion | None
    is_whole_file: bool = False
    """It stands for all the symbols of a file whose edited lines do not parse."""

    @cached_property
    def mark(self) -> Mark:
        if self._differs_only_by_parse:
            return Mark.UNCHANGED
        if not self.old or not self.new:
            return Mark.ADDED if self.new else Mark.REMOVED
        same_name = has_same_name(self.old.main, self.new.main)
        return Mark.UNCHANGED if same_name and _is_same_code(self.old.text, self.new.text) else Mark.CHANGED

    @property
    def is_touched(self) -> bool:
        return any(version.is_touched for version in (self.old, self.new) if version)

    @property
    def _differs_only_by_parse(self) -> bool:
        """Whether the diff leaves its lines alone, so that any difference comes from the code around it."""
        if self.is_touched:
            return False
        # A header that is inserted into a function cuts it short, although it is no line of that function.
        return not self.old or not self.new or self.has_moved or _is_broken(self.old.main.file, self.new.main.file)

    @cached_property
    def by_definition(self) -> list[DefinitionEdit]:
        """The edits of its definitions. Overloads that stay as they are have none."""
        edits = edited_definitions(self.old.definitions if self.old else [], self.new.definitions if self.new else [])
        return [edit for edit in edits if not self.new or edit.new not in self.new.cosmetic]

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

    def other_definitions(self) -> Iterator[tuple[Side, int, int]]:
        """Yields the side and the lines of each edited definition in this file, apart from the main ones."""
        for side, version in ((Side.OLD, self.old), (Side.NEW, self.new)):
            if version and version.main.file.path == self.diff.path_on(side):
                others = (definition.symbol for definition in version.edited if definition != version.main)
                yield from ((side, symbol.line, symbol.end_line) for symbol in others)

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


def has_same_name(old: Definition, new: Definition) -> bool:
    """Whether their qualified names agree, apart from a Rust module that is inline at only one commit."""
    before, after = old.symbol.name, new.symbol.name
    if before == after:
        return True
    return left_inline_module(before, after, new.file.path) or left_inline_module(after, before, old.file.path)


def find_edits(base: Snapshot, head: Snapshot, diffs: Sequence[FileDiff]) -> list[SymbolEdit]:
    """Returns an edit for each symbol of these files, changed or not, and for each file's code outside symbols."""
    before = [None if diff.status is FileStatus.ADDED else base.files.get(diff.path_on(Side.OLD)) for diff in diffs]
    after = [None if diff.status is FileStatus.DELETED else head.files.get(diff.path) for diff in diffs]
    head.blobs.contents([file.blob for file in (*before, *after) if file])  # Reads them all with one run of git.
    at_base = [(file, _without_plain_locals(file, names)) for file, names in _names_to_promote(after, before)]
    to_promote = [*_names_to_promote(before, after), *((file, names) for file, names in at_base if names)]
    for file, names in to_promote:
        file.promote(names)
    edits = []
    for diff, old_file, new_file in zip(diffs, before, after, strict=True):
        edits += _edits_of_file(diff, old_file, new_file)
    return edits


def _edits_of_file(diff: FileDiff, old_file: SourceFile | None, new_file: SourceFile | None) -> list[SymbolEdit]:
    """A file whose edited lines do not parse at one of the commits has one edit, of the whole file."""
    old_lines, new_lines = diff.changed(Side.OLD), diff.changed(Side.NEW)
    if old_file and new_file and not _are_comparable(old_file, new_file, diff):
        return [
            SymbolEdit(diff, _whole_file(old_file, old_lines), _whole_file(new_file, new_lines), is_whole_file=True)
        ]
    old = _versions(old_file, old_lines)
    new = _versions(new_file, new_lines)
    for name in old.keys() & new.keys():
        _count_cosmetic_overloads_as_top_level(old, new, name)
    edits = [SymbolEdit(diff, old.get(name), new.get(name)) for name in new | old]
    if _is_broken(old_file, new_file):
        return [edit for edit in edits if edit.is_touched or (edit.old and edit.new)]
    return edits


def _is_broken(*files: SourceFile | None) -> bool:
    return any(file.facts.broken for file in files if file)


def _are_comparable(old_file: SourceFile, new_file: SourceFile, diff: FileDiff) -> bool:
    if _has_error_on(old_file, diff.changed(Side.OLD)) or _has_error_on(new_file, diff.changed(Side.NEW)):
        return False
    return new_file.suffix != ".vue" or _component_form(old_file) == _component_form(new_file)


def _component_form(file: SourceFile) -> tuple[bool, bool]:
    """Returns whether a Vue file has a `<script setup>`, and whether it spells out its default export.

    It is the same component in every form, but has other symbols in each.
    """
    has_setup = bool(_SCRIPT_SETUP.search(file.snapshot.blobs.content(file)))
    return has_setup, any(symbol.name == "default" for symbol in file.facts.symbols)


def _has_error_on(file: SourceFile, lines: set[int]) -> bool:
    if not file.facts.broken:
        return False
    blobs = file.snapshot.blobs
    tree = syntax_tree(file.path, blobs.content(file), blobs.trees)
    return tree is not None and not lines.isdisjoint(tree.error_lines())


def _whole_file(file: SourceFile, edited: set[int]) -> SymbolVersion:
    definition = Definition(file, FILE)
    return SymbolVersion([definition], list(file.lines), Counter({definition: len(edited)}), is_touched=True)


def _names_to_promote(
    files: Sequence[SourceFile | None], others: Sequence[SourceFile | None]
) -> Iterator[tuple[SourceFile, list[str]]]:
    """Yields the other commit's files, each with the symbols of `files` that may be fields or locals in it."""
    missing = [_functions_missing(file, other) for file, other in zip(files, others, strict=True)]
    # In Go and Rust, a method may be declared in another file than its type's fields.
    by_type: dict[tuple[str, str], set[str]] = {}
    for file, names in zip(files, missing, strict=True):
        if file and file.facts.extensions:
            for name in names:
                by_type.setdefault((dirname(file.path), name.rpartition(".")[0]), set()).add(name)

    # Such a value may have moved between files, and `require` only binds it again.
    defined = {symbol.name for other in others if other for symbol in other.facts.symbols}
    for file, other, names in zip(files, others, missing, strict=True):
        if other is None or not other.language.bindings:
            continue
        methods = {name for type_ in other.types for name in by_type.get((dirname(other.path), type_), ())}
        candidates = (names | methods) - {symbol.name for symbol in other.facts.symbols}
        candidates |= _top_level_values(file) - defined
        if mentioned := [name for name in candidates if other.mentions(name.rpartition(".")[2])]:
            yield other, mentioned


def _without_plain_locals(file: SourceFile, names: list[str]) -> list[str]:
    """A new inner function is not the next version of a local variable that only had its name."""
    functions = {symbol.name for symbol in file.facts.symbols if symbol.kind is NodeKind.FUNCTION}
    inner = [name for name in names if name.rpartition(".")[0] in functions]
    blobs = file.snapshot.blobs
    tree = syntax_tree(file.path, blobs.content(file), blobs.trees) if inner else None
    plain = set(plain_locals(file.facts, tree, file.language, inner)) if tree else set()
    return [name for name in names if name not in plain]


def _top_level_values(file: SourceFile | None) -> set[str]:
    symbols = file.facts.symbols if file else ()
    return {symbol.name for symbol in symbols if symbol.kind is NodeKind.VALUE and not symbol.owner}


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
    versions = {"": SymbolVersion([Definition(file, FILE)], is_touched=True)}
    for index, symbol in enumerate(file.facts.symbols):
        version = versions.setdefault(symbol.name, SymbolVersion())
        version.definitions.append(Definition(file, index))
        version.is_touched |= not edited.isdisjoint(range(symbol.line, symbol.end_line + 1))
    owners = file.facts.symbols_by_line(len(lines))
    for number, line in enumerate(lines, 1):
        index = owners[number]
        version = versions["" if index == FILE else file.facts.symbols[index].name]
        if line.strip():
            version.text.append(line.rstrip())
        if number in edited:
            version.edited[Definition(file, index)] += 1
    _count_reassignments_as_top_level(versions)
    return versions


def _count_reassignments_as_top_level(versions: dict[str, SymbolVersion]) -> None:
    """A variable's node has the lines of one assignment. The edits to its other ones count as the file's own."""
    top_level = versions[""]
    for version in versions.values():
        if len(version.edited) > 1 and version.main.symbol.kind is NodeKind.VALUE and not version.main.symbol.owner:
            for other in version.edited.keys() - {version.main}:
                top_level.edited[top_level.main] += version.edited.pop(other)


def _count_cosmetic_overloads_as_top_level(
    old: dict[str, SymbolVersion], new: dict[str, SymbolVersion], name: str
) -> None:
    """Where one overload's code is edited, the edits to the comments of the others count as the file's own."""
    before, after = old[name], new[name]
    is_overloaded = len(after.definitions) > 1 and after.definitions[0].symbol.kind is NodeKind.FUNCTION
    if not is_overloaded or len(before.edited) + len(after.edited) < 2:
        return
    edits = edited_definitions(before.definitions, after.definitions)
    cosmetic = cosmetic_edits(edits) if len(edits) > 1 else []
    of_code = [edit for edit in edits if edit not in cosmetic]
    if not cosmetic or not any(edit.old in before.edited or edit.new in after.edited for edit in of_code):
        return
    for version, top_level in ((before, old[""]), (after, new[""])):
        version.cosmetic = {each for each in version.definitions if any(each in edit for edit in cosmetic)}
        top_level.edited[top_level.main] += sum(version.edited.pop(each, 0) for each in version.cosmetic)
        # An overload that only loses lines has no edited line at the head, but must still be the main one.
        version.edited.update({each: 0 for each in version.definitions if any(each in edit for edit in of_code)})


def _is_same_code(old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    """Whether the lines differ at most in alignment, which gofmt changes in a whole block when one name is added."""
    if len(old) != len(new):
        return False
    return all(one == other or _unaligned(one) == _unaligned(other) for one, other in zip(old, new, strict=True))


def _unaligned(line: bytes) -> tuple[bytes, list[bytes], bytes]:
    """Returns a line's indentation, its words up to the first quote, and the rest."""
    indent, code, rest = _INDENT_CODE_REST.findall(line)[0]
    return indent, code.split(), rest
