"""Which symbols a change adds, alters and removes."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reviewd.changemap.facts import FILE
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Mark
from reviewd.records.diff import FileDiff, FileStatus, Side


@dataclass
class SymbolVersion:
    """All that goes by one name in one file, at one commit."""

    definitions: list[Definition] = field(default_factory=list)
    text: list[bytes] = field(default_factory=list)
    """Its own lines: not the blank ones, nor those of the symbols in it."""
    edited: Counter[Definition] = field(default_factory=Counter)
    """How many lines of each definition the diff touches."""

    @property
    def main(self) -> Definition:
        """Of overloads, the last that was edited."""
        return next((each for each in reversed(self.definitions) if self.edited[each]), self.definitions[-1])


@dataclass(frozen=True)
class SymbolEdit:
    diff: FileDiff
    old: SymbolVersion | None
    new: SymbolVersion | None

    @property
    def mark(self) -> Mark:
        if self.old and self.new:
            return Mark.UNCHANGED if self.old.text == self.new.text else Mark.CHANGED
        return Mark.ADDED if self.new else Mark.REMOVED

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
    """One for each symbol of these files, changed or not, and for the code of each that lies in no symbol."""
    before = [None if diff.status is FileStatus.ADDED else base.files.get(diff.path_on(Side.OLD)) for diff in diffs]
    after = [None if diff.status is FileStatus.DELETED else head.files.get(diff.path) for diff in diffs]
    head.blobs.contents([file.blob for file in (*before, *after) if file])  # Reads them all with one run of git.
    edits = []
    for diff, old_file, new_file in zip(diffs, before, after, strict=True):
        old, new = _versions(old_file, diff.changed(Side.OLD)), _versions(new_file, diff.changed(Side.NEW))
        edits += [SymbolEdit(diff, old.get(name), new.get(name)) for name in new | old]
    return list(_with_moves_joined(edits))


def _versions(file: SourceFile | None, edited: set[int]) -> dict[str, SymbolVersion]:
    if file is None:
        return {}
    lines = file.snapshot.blobs.contents([file.blob])[0].removeprefix(BOM_UTF8).split(b"\n")
    versions = {"": SymbolVersion([Definition(file, FILE)])}
    owners = [FILE] * (len(lines) + 1)
    for index, symbol in enumerate(file.facts.symbols):
        versions.setdefault(symbol.name, SymbolVersion()).definitions.append(Definition(file, index))
    for index, symbol in sorted(enumerate(file.facts.symbols), key=lambda pair: pair[1].line - pair[1].end_line):
        owners[symbol.line : symbol.end_line + 1] = [index] * (symbol.end_line + 1 - symbol.line)
    for number, line in enumerate(lines, 1):
        index = owners[number]
        version = versions["" if index == FILE else file.facts.symbols[index].name]
        if line.strip():
            version.text.append(line.rstrip())
        if number in edited:
            version.edited[Definition(file, index)] += 1
    return versions


def _with_moves_joined(edits: list[SymbolEdit]) -> Iterator[SymbolEdit]:
    """A symbol that leaves one file and turns up in another, word for word, has not changed."""
    left = {_identity(edit): edit for edit in edits if not edit.new and edit.definition.number != FILE}
    moved = {id(edit): left.pop(_identity(edit)) for edit in edits if not edit.old and _identity(edit) in left}
    origins = {id(origin) for origin in moved.values()}
    for edit in edits:
        if id(edit) in moved:
            yield SymbolEdit(edit.diff, moved[id(edit)].old, edit.new)
        elif id(edit) not in origins:
            yield edit


def _identity(edit: SymbolEdit) -> tuple[str | bytes, ...]:
    return edit.definition.symbol.name, *edit.latest.text
